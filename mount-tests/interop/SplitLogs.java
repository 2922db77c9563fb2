import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.wal.*;

/** SplitLogs ROOT edits|hfiles: has HBase split the logs of a dead cluster into recovered.edits or recovered.hfiles. */
public class SplitLogs {
  public static void main(String[] args) throws Exception {
    Configuration settings = HBaseConfiguration.create();
    Path root = new Path("file://" + args[0]);
    settings.set("hbase.rootdir", root.toString());
    settings.setBoolean("hbase.wal.split.to.hfile", args[1].equals("hfiles"));
    FileSystem files = root.getFileSystem(settings);
    for (FileStatus server : files.listStatus(new Path(root, "WALs")))
      WALSplitter.split(root, server.getPath(), new Path(root, "oldWALs"), files, settings, WALFactory.getInstance(settings));
    System.exit(0);
  }
}
