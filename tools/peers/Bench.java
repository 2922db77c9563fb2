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
 * <p>Arguments: ORDERS INPUTS ROUNDS STREAMED_ROWS CUSTOMER WORKLOAD... The file INPUTS/WORKLOAD-ROUND gives
 * the rows that a round visits, a line each: key, amount, and how many rows a short scan from that key finds.
 * {@link Ycsb} has lists of its own there.
 */
public class Bench {
  static final byte[] FAMILY = Store.FAMILY;
  static final byte[] AMOUNT = Bytes.toBytes("amount");
  static final byte[] CUSTOMER = Bytes.toBytes("customer");
  static final int SHORT_SCAN_ROWS = 50;
  static final int FULL_SCAN_CACHING = 10_000;

  record Pick(byte[] key, byte[] amount, int shortScanRows) {}

  interface Work { void run() throws IOException; }

  final Connection connection;
  final Store.Records records;
  final Store store;
  final Table orders;

  public static void main(String[] args) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection()) {
      Path inputs = Path.of(args[1]);
      List<String> workloads = List.of(args).subList(5, args.length);
      List<String> mixes = workloads.stream().filter(workload -> workload.startsWith("ycsb")).toList();
      Ycsb ycsb = mixes.isEmpty() ? null : new Ycsb(connection, inputs, mixes);
      Bench bench = null;
      for (String workload : workloads) {
        boolean onOrders = !mixes.contains(workload) && !workload.equals("hbck");
        if (onOrders && bench == null) bench = new Bench(connection, Path.of(args[0]));
        for (int round = 0; round < Integer.parseInt(args[2]); round++) {
          Path picks = inputs.resolve(workload + "-" + round);
          double figure = switch (workload) {
            case "disk" -> bench.diskBytes();
            case "scan" -> bench.fullScan(new Scan(), bench.records.count());
            case "count" -> bench.fullScan(keysOnly(), bench.records.count());
            case "sum" -> bench.sum();
            case "where" -> bench.ordersOf(args[4]);
            case "read-cell" -> bench.get(readPicks(picks));
            case "scan-50" -> bench.shortScans(readPicks(picks));
            case "write-cell" -> bench.put(readPicks(picks));
            case "put-stream" -> bench.batchedPut("streamed" + round, Integer.parseInt(args[3]));
            case "hbck" -> checkManyRegions(connection);
            default -> {
              if (onOrders) throw new IllegalArgumentException("unknown workload " + workload);
              yield workload.startsWith("ycsb-tail") ? ycsb.tailWhileCompacting(picks) : ycsb.rate(picks);
            }
          };
          System.out.println(workload + " " + figure);
        }
      }
    }
  }

  Bench(Connection connection, Path file) throws IOException, InterruptedException {
    this.connection = connection;
    records = Store.Records.read(file);
    store = new Store(connection, "orders");
    store.load(records);
    orders = store.open();
  }

  /** By the server's account, since its directories keep replaced files for minutes. */
  double diskBytes() throws IOException {
    return store.regions().stream().mapToDouble(region -> region.getStoreFileSize().get(Size.Unit.BYTE)).sum();
  }

  double fullScan(Scan scan, int matches) throws IOException {
    return rate(records.count(), () -> expectRows(orders, scan.setCaching(FULL_SCAN_CACHING), matches));
  }

  double ordersOf(String customer) throws IOException {
    var filter = new SingleColumnValueFilter(FAMILY, CUSTOMER, CompareOperator.EQUAL, Bytes.toBytes(customer));
    filter.setFilterIfMissing(true);
    return fullScan(new Scan().setFilter(filter), (int) records.column("customer").filter(customer::equals).count());
  }

  /** The client adds, since a server with its defaults has no coprocessor that could. */
  double sum() throws IOException {
    long expected = records.column("amount").mapToLong(amount -> cents(Bytes.toBytes(amount))).sum();
    return rate(records.count(), () -> {
      long sum = 0;
      try (ResultScanner scanner = orders.getScanner(new Scan().addColumn(FAMILY, AMOUNT).setCaching(FULL_SCAN_CACHING))) {
        for (Result row : scanner) sum += cents(row.value());
      }
      if (sum != expected) throw new AssertionError(sum + " cents, not " + expected);
    });
  }

  /** Every amount has two decimals. */
  static long cents(byte[] amount) {
    long cents = 0;
    for (byte digit : amount) if (digit != '.') cents = cents * 10 + digit - '0';
    return cents;
  }

  double get(List<Pick> picks) throws IOException {
    return rate(picks.size(), () -> {
      for (Pick pick : picks) expectAmount(orders.get(amountOf(pick)), pick);
    });
  }

  double shortScans(List<Pick> picks) throws IOException {
    return rate(picks.size(), () -> {
      for (Pick pick : picks) expectRows(orders, shortScan(pick.key, SHORT_SCAN_ROWS), pick.shortScanRows);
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
    Table table = new Store(connection, name).open();
    List<Put> puts = records.lines().subList(0, rows).stream().map(records::put).toList();
    double rate = rate(rows, () -> {
      try (BufferedMutator mutator = connection.getBufferedMutator(table.getName())) {
        for (Put put : puts) mutator.mutate(put);
      }
    });
    expectRows(table, keysOnly(), rows);
    return rate;
  }

  /** Each region has a store file of one row. Returns seconds. */
  static double checkManyRegions(Connection connection) throws Exception {
    Admin admin = connection.getAdmin();
    TableName name = TableName.valueOf("regions");
    if (!admin.tableExists(name)) {
      byte[][] keys = new byte[1000][];
      Arrays.setAll(keys, key -> Bytes.toBytes("%03d".formatted(key)));
      Table table = new Store(connection, "regions", Arrays.copyOfRange(keys, 1, keys.length)).open();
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

  static Scan shortScan(byte[] key, int rows) {
    return new Scan().withStartRow(key).setLimit(rows).setCaching(rows).setReadType(Scan.ReadType.PREAD);
  }

  /** Has the server send one key a row, and no values. */
  static Scan keysOnly() {
    return new Scan().setFilter(new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter()));
  }

  static List<Pick> readPicks(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .map(line -> line.split("\t"))
        .map(fields -> new Pick(Bytes.toBytes(fields[0]), Bytes.toBytes(fields[1]), Integer.parseInt(fields[2])))
        .toList();
  }
}
