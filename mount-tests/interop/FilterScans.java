import java.io.*;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.regionserver.*;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * FilterScans DIR SCRIPT: runs the script's tab-separated lines on one region, which needs no server, and prints a
 * line for each scan. Families come first, then puts, then scans.
 */
public class FilterScans {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = HBaseConfiguration.create();
    settings.setBoolean("hbase.hregion.memstore.mslab.enabled", false);
    TableName name = TableName.valueOf("t");
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name).setDurability(Durability.SKIP_WAL);
    HRegion region = null;
    StringBuilder out = new StringBuilder();
    for (String line : Files.readAllLines(new File(arguments[1]).toPath())) {
      String[] fields = line.split("\t", -1);
      if (fields[0].equals("family")) {
        table.setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(fields[1]))
            .setMaxVersions(Integer.parseInt(fields[2])).setNewVersionBehavior(Boolean.parseBoolean(fields[3])).build());
      } else if (fields[0].equals("put")) {
        if (region == null) {
          RegionInfo info = RegionInfoBuilder.newBuilder(name).build();
          region = HRegion.createHRegion(info, new Path("file://" + arguments[0]), settings, table.build(), null);
        }
        region.put(new Put(Bytes.toBytes(fields[1])).addColumn(
            Bytes.toBytes(fields[2]), Bytes.toBytes(fields[3]), Long.parseLong(fields[4]), Bytes.toBytes(fields[5])));
      } else {
        out.append(scan(region, fields)).append('\n');
      }
    }
    System.out.print(out);
    System.exit(0);
  }

  /** scan, reversed, versions, since, until, columns, filter. */
  static String scan(HRegion region, String[] fields) throws Exception {
    Scan scan = new Scan().setReversed(Boolean.parseBoolean(fields[1])).readVersions(Integer.parseInt(fields[2]))
        .setTimeRange(Long.parseLong(fields[3]), Long.parseLong(fields[4]) + 1);
    for (String column : fields[5].split(",")) {
      byte[][] parts = CellUtil.parseColumn(Bytes.toBytes(column));
      if (parts.length == 1) scan.addFamily(parts[0]); else scan.addColumn(parts[0], parts[1]);
    }
    try {
      // As it would reach a server.
      scan.setFilter(ProtobufUtil.toFilter(ProtobufUtil.toFilter(new ParseFilter().parseFilterString(fields[6]))));
    } catch (IllegalArgumentException refusal) {
      return "refused";
    }
    StringBuilder out = new StringBuilder();
    try (RegionScanner scanner = region.getScanner(scan)) {
      for (boolean more = true; more;) {
        List<Cell> row = new ArrayList<>();
        more = scanner.next(row);
        for (Cell cell : row) {
          out.append(Bytes.toString(CellUtil.cloneRow(cell)) + "/" + Bytes.toString(CellUtil.cloneFamily(cell)) + ":"
              + Bytes.toString(CellUtil.cloneQualifier(cell)) + "@" + cell.getTimestamp() + "=" + cell.getValueLength()
              + "," + Bytes.toHex(cell.getValueArray(), cell.getValueOffset(), Math.min(4, cell.getValueLength())) + " ");
        }
      }
    }
    return out.toString();
  }
}
