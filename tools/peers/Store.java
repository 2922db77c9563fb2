import java.io.IOException;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** A new table of one family, with every default. */
class Store {
  static final byte[] FAMILY = Bytes.toBytes("info");
  static final long COMPACTION_TIMEOUT_MS = 120_000;

  /** A TSV file whose first column is the key. */
  record Records(List<String> header, List<String> lines) {
    static Records read(Path file) throws IOException {
      List<String> lines = Files.readAllLines(file);
      return new Records(List.of(lines.get(0).split("\t")), lines.subList(1, lines.size()));
    }

    int count() {
      return lines.size();
    }

    Stream<String> column(String name) {
      int place = header.indexOf(name);
      return lines.stream().map(line -> line.split("\t")[place]);
    }

    Put put(String line) {
      String[] fields = line.split("\t");
      Put put = new Put(Bytes.toBytes(fields[0]));
      for (int i = 1; i < fields.length; i++) put.addColumn(FAMILY, Bytes.toBytes(header.get(i)), Bytes.toBytes(fields[i]));
      return put;
    }
  }

  final Connection connection;
  final Admin admin;
  final TableName name;

  Store(Connection connection, String table, byte[]... splits) throws IOException {
    this.connection = connection;
    admin = connection.getAdmin();
    name = TableName.valueOf(table);
    TableDescriptor schema = TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY)).build();
    if (splits.length == 0) admin.createTable(schema);
    else admin.createTable(schema, splits);
  }

  /** For one thread. */
  Table open() throws IOException {
    return connection.getTable(name);
  }

  /** Leaves one file a store and no work in the background, as an import into cellfs does. */
  void load(Records records) throws IOException, InterruptedException {
    try (BufferedMutator mutator = connection.getBufferedMutator(name)) {
      for (String line : records.lines()) mutator.mutate(records.put(line));
    }
    admin.flush(name);
    for (int quietSeconds = 0; quietSeconds < 3; Thread.sleep(1000)) {
      boolean idle = admin.getCompactionState(name) == CompactionState.NONE;
      boolean compact = regions().stream().allMatch(region -> region.getStoreFileCount() == 1);
      if (idle && !compact) admin.majorCompact(name);
      quietSeconds = idle && compact ? quietSeconds + 1 : 0;
    }
  }

  /** Returns when every region has been rewritten, which the request itself does not wait for. */
  void flushAndMajorCompact() throws IOException, InterruptedException {
    admin.flush(name);
    long start = System.currentTimeMillis();
    while (regions().stream().anyMatch(region -> region.getLastMajorCompactionTimestamp() < start)) {
      if (System.currentTimeMillis() - start > COMPACTION_TIMEOUT_MS) throw new AssertionError("no major compaction ran");
      // A request is dropped or made minor if it meets another compaction, so it is repeated.
      if (admin.getCompactionState(name) == CompactionState.NONE) admin.majorCompact(name);
      Thread.sleep(100);
    }
  }

  List<RegionMetrics> regions() throws IOException {
    return admin.getRegionMetrics(admin.getRegionServers().iterator().next(), name);
  }
}
