import java.io.IOException;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Runs the lists of tools/bench/compare/ycsb/, with a thread for each client and one connection for all.
 *
 * <p>A line is an operation: client; key; "none", "row" or the rows to scan; then each field to write and its value.
 */
class Ycsb {
  static final int FIELDS = 10;
  static final int VALUE_BYTES = 100;
  static final long WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(15);

  /** With no write, the put is empty. */
  record Operation(byte[] key, boolean getsRow, int scanRows, Put put) {
    static Operation parse(String[] words) {
      byte[] key = Bytes.toBytes(words[1]);
      Put put = new Put(key);
      for (int i = 3; i < words.length; i += 2) put.addColumn(Store.FAMILY, Bytes.toBytes(words[i]), Bytes.toBytes(words[i + 1]));
      boolean scans = Character.isDigit(words[2].charAt(0));
      return new Operation(key, words[2].equals("row"), scans ? Integer.parseInt(words[2]) : 0, put);
    }
  }

  record Timings(long[] latencyNanos, long elapsedNanos) {}

  final Store store;
  /** They must not keep the JVM alive after a failure. */
  final ExecutorService threads = Executors.newCachedThreadPool(work -> {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    return thread;
  });

  /** Loads the records, and warms both JVMs on the mixes that are to run. */
  Ycsb(Connection connection, Path inputs, List<String> mixes) throws Exception {
    store = new Store(connection, "usertable");
    store.load(Store.Records.read(inputs.resolve("records.tsv")));
    long start = System.nanoTime();
    do {
      for (String mix : mixes) run(read(inputs.resolve(mix + "-warm-up")));
    } while (System.nanoTime() - start < WARM_UP_NANOS);
  }

  double rate(Path file) throws Exception {
    var lists = read(file);
    Timings timings = run(lists);
    expectStored(lists);
    return timings.latencyNanos.length * 1e9 / timings.elapsedNanos;
  }

  /** The 99th percentile, in seconds. */
  double tailWhileCompacting(Path file) throws Exception {
    var lists = read(file);
    AtomicBoolean done = new AtomicBoolean();
    Future<?> compactor = threads.submit(() -> {
      while (!done.get()) store.flushAndMajorCompact();
      return null;
    });
    long[] latencies = run(lists).latencyNanos;
    done.set(true);
    compactor.get();
    expectStored(lists);
    Arrays.sort(latencies);
    return latencies[latencies.length * 99 / 100] / 1e9;
  }

  Timings run(Collection<List<Operation>> lists) throws Exception {
    List<Callable<long[]>> clients = lists.stream().<Callable<long[]>>map(list -> () -> runClient(list)).toList();
    long start = System.nanoTime();
    List<Future<long[]>> finished = threads.invokeAll(clients);
    long elapsed = System.nanoTime() - start;
    LongStream latencies = LongStream.empty();
    for (Future<long[]> client : finished) latencies = LongStream.concat(latencies, LongStream.of(client.get()));
    return new Timings(latencies.toArray(), elapsed);
  }

  long[] runClient(List<Operation> list) throws IOException {
    long[] latencies = new long[list.size()];
    try (Table table = store.open()) {
      for (int i = 0; i < latencies.length; i++) {
        Operation operation = list.get(i);
        long start = System.nanoTime();
        if (operation.getsRow) expectWhole(table.get(new Get(operation.key)));
        if (operation.scanRows > 0) scan(table, operation.key, operation.scanRows);
        if (!operation.put.isEmpty()) table.put(operation.put);
        latencies[i] = System.nanoTime() - start;
      }
    }
    return latencies;
  }

  static void scan(Table table, byte[] key, int rows) throws IOException {
    int found = 0;
    try (ResultScanner scanner = table.getScanner(Bench.shortScan(key, rows))) {
      for (Result row : scanner) {
        if (found++ == 0 && !Arrays.equals(row.getRow(), key)) throw new AssertionError("wrong first row: " + row);
        expectWhole(row);
      }
    }
    if (found != rows) throw new AssertionError(found + " rows, not " + rows);
  }

  /** Each value starts with its key and its field's number. */
  static void expectWhole(Result row) {
    if (row.size() != FIELDS) throw new AssertionError("not a whole row: " + row);
    byte[] key = row.getRow();
    for (int field = 0; field < FIELDS; field++) {
      Cell cell = row.rawCells()[field];
      byte[] bytes = cell.getValueArray();
      int start = cell.getValueOffset();
      boolean belongs = cell.getValueLength() == VALUE_BYTES
          && Bytes.equals(bytes, start, key.length, key, 0, key.length)
          && bytes[start + key.length] == '0' + field;
      if (!belongs) throw new AssertionError("wrong value: " + cell);
    }
  }

  void expectStored(Collection<List<Operation>> lists) throws IOException {
    List<Put> puts = lists.stream().flatMap(List::stream).map(Operation::put).filter(put -> !put.isEmpty()).toList();
    try (Table table = store.open()) {
      Result[] rows = table.get(puts.stream().map(put -> new Get(put.getRow())).toList());
      for (int i = 0; i < rows.length; i++) {
        for (Cell cell : puts.get(i).getFamilyCellMap().get(Store.FAMILY)) {
          byte[] stored = rows[i].getValue(Store.FAMILY, CellUtil.cloneQualifier(cell));
          if (!Arrays.equals(stored, CellUtil.cloneValue(cell))) throw new AssertionError("a write is lost: " + cell);
        }
      }
    }
  }

  static Collection<List<Operation>> read(Path file) throws IOException {
    Map<String, List<Operation>> byClient = new HashMap<>();
    for (String line : Files.readAllLines(file)) {
      String[] words = line.split("\t");
      byClient.computeIfAbsent(words[0], client -> new ArrayList<>()).add(Operation.parse(words));
    }
    return byClient.values();
  }
}
