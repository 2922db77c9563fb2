import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** ScanSnapshot ROOT SCRATCH NAME...: prints each snapshot as cells.tsv would. Needs no server, and changes ROOT. */
public class ScanSnapshot {
  public static void main(String[] arguments) throws Exception {
    Path root = new Path("file://" + arguments[0]), scratch = new Path("file://" + arguments[1]);
    Configuration settings = HBaseConfiguration.create();
    settings.set("hbase.rootdir", root.toString());
    for (int i = 2; i < arguments.length; i++) {
      Scan scan = new Scan().readAllVersions();
      for (Result row : new TableSnapshotScanner(settings, root, scratch, arguments[i], scan)) {
        for (Cell cell : row.rawCells()) {
          System.out.println(Bytes.toString(row.getRow()) + "\t" + Bytes.toString(CellUtil.cloneFamily(cell)) + ":"
              + Bytes.toString(CellUtil.cloneQualifier(cell)) + "\t" + cell.getTimestamp() + "\t"
              + Bytes.toString(CellUtil.cloneValue(cell)).replace("\n", "\\n"));
        }
      }
    }
    System.exit(0);
  }
}
