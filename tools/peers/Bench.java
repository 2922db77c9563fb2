import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.HBaseFsck;

/**
 * The benchmark's workloads through HBase's own client. Prints a "workload figure" line for each round.
 *
 * <p>Arguments: ORDERS PICKS ROUNDS STREAMED_ROWS WORKLOAD... The file PICKS/WORKLOAD-ROUND gives the rows
 * that a round visits, a line each: key, amount, and how many rows a short scan from that key finds.
 */
public class Bench {
  static final byte[] FAMILY = Bytes.toBytes("info");
  static final byte[] AMOUNT = Bytes.toBytes("amount");
  static final int SHORT_SCAN_ROWS = 50;

  record Pick(byte[] key, byte[] amount, int shortScanRows) {}

  interface Work { void run() throws IOException; }

  final Connection connection;
  final Admin admin;
  final String[] header;
  final List<String> records;
  final Table orders;

  public static void main(String[] args) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection()) {
      Bench bench = new Bench(connection, Files.readAllLines(Path.of(args[0])));
      if (!args[4].equals("hbck")) bench.load();
      for (String workload : List.of(args).subList(4, args.length)) {
        for (int round = 0; round < Integer.parseInt(args[2]); round++) {
          Path picks = Path.of(args[1], workload + "-" + round);
          double figure = switch (workload) {
            case "disk" -> bench.diskBytes();
            case "scan" -> bench.fullScan(new Scan());
            case "count" -> bench.fullScan(keysOnly());
            case "read-cell" -> bench.get(readPicks(picks));
            case "scan-50", "stream-50" -> bench.shortScans(readPicks(picks));
            case "write-cell", "put-line" -> bench.put(readPicks(picks));
            case "put-stream" -> bench.batchedPut("streamed" + round, Integer.parseInt(args[3]));
            case "hbck" -> bench.checkManyRegions();
            default -> throw new IllegalArgumentException("unknown workload " + workload);
          };
          System.out.println(workload + " " + figure);
        }
      }
    }
  }

  Bench(Connection connection, List<String> lines) throws IOException {
    this.connection = connection;
    admin = connection.getAdmin();
    header = lines.get(0).split("\t");
    records = lines.subList(1, lines.size());
    orders = createTable("orders");
  }

  /** Leaves one file a store and no work in the background, as an import into cellfs does. */
  void load() throws IOException, InterruptedException {
    TableName name = orders.getName();
    try (BufferedMutator mutator = connection.getBufferedMutator(name)) {
      for (String record : records) mutator.mutate(wholeRow(record));
    }
    admin.flush(name);
    for (int quietSeconds = 0; quietSeconds < 3; Thread.sleep(1000)) {
      boolean idle = admin.getCompactionState(name) == CompactionState.NONE;
      boolean compact = regions().stream().allMatch(region -> region.getStoreFileCount() == 1);
      if (idle && !compact) admin.majorCompact(name);
      quietSeconds = idle && compact ? quietSeconds + 1 : 0;
    }
  }

  /** By the server's account, since its directories keep replaced files for minutes. */
  double diskBytes() throws IOException {
    return regions().stream().mapToDouble(region -> region.getStoreFileSize().get(Size.Unit.BYTE)).sum();
  }

  double fullScan(Scan scan) throws IOException {
    return rate(records.size(), () -> expectRows(orders, scan.setCaching(10_000), records.size()));
  }

  double get(List<Pick> picks) throws IOException {
    return rate(picks.size(), () -> {
      for (Pick pick : picks) expectAmount(orders.get(amountOf(pick)), pick);
    });
  }

  double shortScans(List<Pick> picks) throws IOException {
    return rate(picks.size(), () -> {
      for (Pick pick : picks) {
        Scan scan = new Scan().withStartRow(pick.key).setLimit(SHORT_SCAN_ROWS).setCaching(SHORT_SCAN_ROWS);
        expectRows(orders, scan.setReadType(Scan.ReadType.PREAD), pick.shortScanRows);
      }
    });
  }

  double put(List<Pick> picks) throws IOException {
    double rate = rate(picks.size(), () -> {
      for (Pick pick : picks) orders.put(new Put(pick.key).addColumn(FAMILY, AMOUNT, pick.amount));
    });
    Result[] stored = orders.get(picks.stream().map(Bench::amountOf).toList());
    for (int i = 0; i < stored.length; i++) expectAmount(stored[i], picks.get(i));
    return rate;
  }

  double batchedPut(String name, int rows) throws IOException {
    Table table = createTable(name);
    List<Put> puts = records.subList(0, rows).stream().map(this::wholeRow).toList();
    double rate = rate(rows, () -> {
      try (BufferedMutator mutator = connection.getBufferedMutator(table.getName())) {
        for (Put put : puts) mutator.mutate(put);
      }
    });
    expectRows(table, keysOnly(), rows);
    return rate;
  }

  /** Each region has a store file of one row. Returns seconds. */
  double checkManyRegions() throws Exception {
    TableName name = TableName.valueOf("regions");
    if (!admin.tableExists(name)) {
      byte[][] keys = new byte[1000][];
      Arrays.setAll(keys, key -> Bytes.toBytes("%03d".formatted(key)));
      Table table = createTable("regions", Arrays.copyOfRange(keys, 1, keys.length));
      table.put(Arrays.stream(keys).map(key -> new Put(key).addColumn(FAMILY, AMOUNT, key)).toList());
      admin.flush(name);
    }
    PrintStream figures = System.out;
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    long start = System.nanoTime();
    try (HBaseFsck check = new HBaseFsck(connection.getConfiguration())) {
      check.connect();
      if (check.onlineHbck() != 0) throw new AssertionError("hbck found " + check.getErrors().getErrorList());
      return (System.nanoTime() - start) / 1e9;
    } finally {
      System.setOut(figures);
    }
  }

  static double rate(int items, Work work) throws IOException {
    long start = System.nanoTime();
    work.run();
    return items * 1e9 / (System.nanoTime() - start);
  }

  static void expectAmount(Result result, Pick pick) {
    if (!Arrays.equals(result.value(), pick.amount)) throw new AssertionError("wrong amount: " + result);
  }

  static void expectRows(Table table, Scan scan, int expected) throws IOException {
    int rows = 0;
    try (ResultScanner scanner = table.getScanner(scan)) {
      while (scanner.next() != null) rows++;
    }
    if (rows != expected) throw new AssertionError(rows + " rows, not " + expected);
  }

  static Get amountOf(Pick pick) {
    return new Get(pick.key).addColumn(FAMILY, AMOUNT);
  }

  /** Has the server send one key a row, and no values. */
  static Scan keysOnly() {
    return new Scan().setFilter(new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter()));
  }

  Put wholeRow(String record) {
    String[] fields = record.split("\t");
    Put put = new Put(Bytes.toBytes(fields[0]));
    for (int i = 1; i < fields.length; i++) put.addColumn(FAMILY, Bytes.toBytes(header[i]), Bytes.toBytes(fields[i]));
    return put;
  }

  Table createTable(String name, byte[]... splits) throws IOException {
    TableName table = TableName.valueOf(name);
    TableDescriptor schema = TableDescriptorBuilder.newBuilder(table).setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY)).build();
    if (splits.length == 0) admin.createTable(schema);
    else admin.createTable(schema, splits);
    return connection.getTable(table);
  }

  List<RegionMetrics> regions() throws IOException {
    return admin.getRegionMetrics(admin.getRegionServers().iterator().next(), orders.getName());
  }

  static List<Pick> readPicks(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .map(line -> line.split("\t"))
        .map(fields -> new Pick(Bytes.toBytes(fields[0]), Bytes.toBytes(fields[1]), Integer.parseInt(fields[2])))
        .toList();
  }
}
