import java.io.File;
import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/** BulkLoad DIR CELLS: loads DIR/family/file into a running HBase, gets each line of a cells.tsv, and counts. */
public class BulkLoad {
  public static void main(String[] arguments) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    TableName name = TableName.valueOf("loaded");
    try (Connection connection = ConnectionFactory.createConnection(conf)) {
      TableDescriptorBuilder descriptor = TableDescriptorBuilder.newBuilder(name);
      for (String family : new File(arguments[0]).list()) {
        descriptor.setColumnFamily(ColumnFamilyDescriptorBuilder.of(family));
      }
      connection.getAdmin().createTable(descriptor.build());
      BulkLoadHFiles.create(conf).bulkLoad(name, new Path("file://" + arguments[0]));

      Table table = connection.getTable(name);
      List<String[]> cells = Files.lines(new File(arguments[1]).toPath()).map(line -> line.split("[\t:]")).toList();
      // A get of one column goes through either kind of Bloom filter.
      Result[] results = table.get(cells.stream()
          .map(cell -> new Get(Bytes.toBytes(cell[0])).addColumn(Bytes.toBytes(cell[1]), Bytes.toBytes(cell[2])))
          .toList());
      int found = 0, scanned = 0;
      for (int i = 0; i < results.length; i++) {
        if (cells.get(i)[4].equals(Bytes.toString(results[i].value()))) found++;
      }
      for (Result row : table.getScanner(new Scan())) scanned += row.size();
      System.out.println(found + " " + scanned);
    }
    System.exit(0);
  }
}
