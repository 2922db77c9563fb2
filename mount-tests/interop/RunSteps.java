import java.io.*;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.io.hfile.*;
import org.apache.hadoop.hbase.regionserver.*;
import org.apache.hadoop.hbase.regionserver.compactions.*;
import org.apache.hadoop.hbase.regionserver.storefiletracker.*;
import org.apache.hadoop.hbase.regionserver.throttle.NoLimitThroughputController;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.*;
import org.apache.hadoop.hbase.wal.*;

/**
 * RunSteps DIR: runs the lines of steps.rs on real regions, which need no server, under a clock that the steps set.
 * After each empty line of its input, it prints an answer for each step before it.
 */
public class RunSteps {
  static final TableName NAME = TableName.valueOf("t");
  static final Configuration settings = HBaseConfiguration.create();
  static final BlockCache cache = new LruBlockCache(64 << 20, 1 << 10, false);
  /** By start key. */
  static final TreeMap<String, HRegion> regions = new TreeMap<>();
  static volatile long clock;
  static volatile String running;
  static long lastRegionId;
  static Path root;
  static WAL log;
  static TableDescriptor table;

  /** Without its native library, Hadoop would start chmod for each file. */
  public static class Disk extends LocalFileSystem {
    public Disk() {
      super(new RawLocalFileSystem() {
        @Override public void setPermission(Path path, FsPermission permission) {}
      });
    }
  }

  public static void main(String[] arguments) throws Exception {
    settings.setClassLoader(Disk.class.getClassLoader());
    settings.set("fs.file.impl", Disk.class.getName());
    settings.setBoolean("hbase.hregion.memstore.mslab.enabled", false);
    settings.setBoolean("hbase.regionserver.hlog.enabled", false);
    root = new Path("file://" + arguments[0]);
    CommonFSUtils.setRootDir(settings, root);
    root.getFileSystem(settings).setWriteChecksum(false);
    log = new WALFactory(settings, "steps").getWAL(null);
    EnvironmentEdgeManager.injectEdge(() -> clock);
    Thread main = Thread.currentThread();
    new Thread(() -> watch(main)).start();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    StringBuilder answers = new StringBuilder();
    for (String line; (line = in.readLine()) != null;) {
      if (line.isEmpty()) {
        System.out.write(answers.toString().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
        answers.setLength(0);
        running = null;
        continue;
      }
      running = line;
      try {
        answers.append(run(line.split("\t", -1))).append('\n');
      } catch (Exception failure) {
        answers.append("threw:" + (failure + Arrays.toString(Arrays.copyOf(failure.getStackTrace(), 6))).replaceAll("\\s", "_") + "\n");
      }
    }
    System.exit(0);
  }

  /** Some reads make HBase loop for ever. */
  static void watch(Thread main) {
    String seen;
    do {
      seen = running;
      Threads.sleep(30_000);
    } while (seen == null || seen != running);
    System.err.println("HBase hangs on: " + seen + "\nin " + table + "\nat " + Arrays.toString(main.getStackTrace()));
    Runtime.getRuntime().halt(1);
  }

  static String run(String[] fields) throws Exception {
    List<String> rest = Arrays.asList(fields).subList(1, fields.length);
    switch (fields[0]) {
      case "write": return write(fields);
      case "get", "scan": return read(fields);
      case "create": create(rest); break;
      case "flush": for (HRegion region : regions.values()) region.flush(true); break;
      case "major": for (HRegion region : regions.values()) compactAll(region); break;
      case "minor": for (String files : rest) compact(files.split(" ", -1)); break;
      case "split": split(fields[1]); break;
      default: throw new IllegalArgumentException(fields[0]);
    }
    return "";
  }

  /** Each is a name and its options. The last table goes. */
  static void create(List<String> families) throws IOException {
    for (HRegion region : regions.values()) region.close();
    regions.clear();
    FileUtil.fullyDelete(new File(root.toUri()));
    TableDescriptorBuilder builder = TableDescriptorBuilder.newBuilder(NAME);
    for (String line : families) {
      String[] words = line.split("[ =]");
      ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(words[0]));
      for (int at = 1; at < words.length; at += 2) family.setValue(words[at], words[at + 1]);
      builder.setColumnFamily(family.build());
    }
    table = builder.build();
    clock = 0;
    open(bounds(new byte[0], new byte[0]));
  }

  @SuppressWarnings("deprecation")
  static void open(RegionInfo info) throws IOException {
    HRegion region = HRegion.createHRegion(info, root, settings, table, log, false);
    region.setBlockCache(cache);
    region.initialize();
    regions.put(Bytes.toString(info.getStartKey()), region);
  }

  static RegionInfo bounds(byte[] start, byte[] stop) {
    return RegionInfoBuilder.newBuilder(NAME).setStartKey(start).setEndKey(stop).setRegionId(++lastRegionId).build();
  }

  /** As the master does it: the daughters open on references to the closed parent's files. */
  static void split(String row) throws IOException {
    HRegion parent = regions.floorEntry(row).getValue();
    byte[] key = Bytes.toBytes(row);
    Map<byte[], List<HStoreFile>> files = parent.close();
    for (boolean top : new boolean[] {false, true}) {
      RegionInfo whole = parent.getRegionInfo(), half = top ? bounds(key, whole.getEndKey()) : bounds(whole.getStartKey(), key);
      for (byte[] family : files.keySet()) {
        HRegionFileSystem disk = parent.getRegionFileSystem();
        StoreFileTracker tracker = StoreFileTrackerFactory.create(settings, table, table.getColumnFamily(family), disk);
        for (HStoreFile file : files.get(family)) disk.splitStoreFile(half, Bytes.toString(family), file, key, top, null, tracker);
      }
      open(half);
    }
  }

  /** As a user's request, since any other takes ten files at most. */
  static void compactAll(HRegion region) throws IOException {
    for (HStore store : region.getStores()) {
      store.triggerMajorCompaction();
      Optional<CompactionContext> compaction = store.requestCompaction(Store.PRIORITY_USER, CompactionLifeCycleTracker.DUMMY, null);
      if (compaction.isPresent()) region.compact(compaction.get(), store, NoLimitThroughputController.INSTANCE);
    }
  }

  /** A region's start key, a family, and how many of the oldest and of the newest files to leave out. */
  @SuppressWarnings("unchecked")
  static void compact(String[] words) throws Exception {
    HRegion region = regions.get(words[0]);
    HStore store = region.getStore(Bytes.toBytes(words[1]));
    List<HStoreFile> all = new ArrayList<>(store.getStorefiles());
    List<HStoreFile> files = all.subList(Integer.parseInt(words[2]), all.size() - Integer.parseInt(words[3]));
    if (files.isEmpty()) return;
    CompactionRequestImpl request = new CompactionRequestImpl(files);
    request.setIsMajor(false, files.size() == all.size());
    CompactionContext compaction = store.getStoreEngine().createCompaction();
    compaction.forceSelect(request);
    // The store notes here what its own policy chose, and compacts nothing else.
    Field chosen = HStore.class.getDeclaredField("filesCompacting");
    chosen.setAccessible(true);
    ((List<HStoreFile>) chosen.get(store)).addAll(files);
    region.compact(compaction, store, NoLimitThroughputController.INSTANCE);
  }

  /** write, clock, row, changes. */
  static String write(String[] fields) throws IOException {
    clock = Long.parseLong(fields[1]);
    byte[] row = Bytes.toBytes(fields[2]);
    HRegion region = regions.floorEntry(fields[2]).getValue();
    CheckAndMutate.Builder check = null;
    List<Mutation> mutations = new ArrayList<>();
    for (String change : Arrays.asList(fields).subList(3, fields.length)) {
      String[] words = change.split("[ :]", -1);
      byte[] family = Bytes.toBytes(words[1]), qualifier = Bytes.toBytes(words[2]);
      byte[] value = Bytes.toBytesBinary(words[4].replace("%", "\\x"));
      if (words[0].equals("Check")) {
        CompareOperator operator = CompareOperator.valueOf(words[3].replaceAll("\\B[A-Z]", "_$0").toUpperCase());
        check = CheckAndMutate.newBuilder(row).ifMatches(family, qualifier, operator, value);
        continue;
      }
      long time = words[3].equals("now") ? HConstants.LATEST_TIMESTAMP : Long.parseLong(words[3]);
      mutations.add(switch (words[0]) {
        case "Put" -> new Put(row).addColumn(family, qualifier, time, value);
        case "Append" -> new Append(row).addColumn(family, qualifier, value);
        case "Increment" -> new Increment(row).addColumn(family, qualifier, Bytes.toLong(value));
        case "DeleteVersion" -> new Delete(row).addColumn(family, qualifier, time);
        case "DeleteColumn" -> new Delete(row).addColumns(family, qualifier, time);
        case "DeleteFamilyVersion" -> new Delete(row).addFamilyVersion(family, time);
        case "DeleteFamily" -> new Delete(row).addFamily(family, time);
        case "DeleteRow" -> new Delete(row, time);
        default -> throw new IllegalArgumentException(change);
      });
    }
    // Said of the table instead, this would leave the cells without sequence ids.
    for (Mutation mutation : mutations) mutation.setDurability(Durability.SKIP_WAL);
    Result result;
    try {
      if (check == null) {
        result = region.mutateRow(RowMutations.of(mutations));
      } else {
        CheckAndMutateResult outcome = region.checkAndMutate(check.build(RowMutations.of(mutations)));
        if (!outcome.isSuccess()) return "unmet";
        result = outcome.getResult();
      }
    } catch (DoNotRetryIOException refusal) {
      return "refused";
    }
    StringBuilder values = new StringBuilder();
    if (result != null && !result.isEmpty()) for (Cell cell : result.rawCells()) values.append(value(cell));
    return values.toString();
  }

  /** get or scan, start, stop, flags, versions, since, until, limit, columns, filter. */
  static String read(String[] fields) throws IOException {
    Scan scan = new Scan().setReversed(fields[3].contains("reverse")).setRaw(fields[3].contains("raw"))
        .readVersions(Integer.parseInt(fields[4])).setTimeRange(Long.parseLong(fields[5]), Long.parseLong(fields[6]) + 1);
    for (String column : fields[8].split(",")) {
      byte[][] parts = CellUtil.parseColumn(Bytes.toBytes(column));
      if (parts.length == 1) scan.addFamily(parts[0]); else scan.addColumn(parts[0], parts[1]);
    }
    try {
      if (!fields[9].equals("-")) scan.setFilter(new ParseFilter().parseFilterString(fields[9]));
    } catch (IllegalArgumentException refusal) {
      return "refused";
    }
    StringBuilder out = new StringBuilder();
    String start = fields[1], stop = fields[2];
    if (fields[0].equals("get")) {
      Get get = new Get(Bytes.toBytes(start)).readVersions(scan.getMaxVersions()).setFilter(scan.getFilter())
          .setTimeRange(scan.getTimeRange().getMin(), scan.getTimeRange().getMax());
      get.getFamilyMap().putAll(scan.getFamilyMap());
      print(out, regions.floorEntry(start).getValue().get(ProtobufUtil.toGet(ProtobufUtil.toGet(get)), false));
      return out.toString();
    }
    // As a client does, ask each region for its share, and count the rows.
    long rowsLeft = Long.parseLong(fields[7]);
    for (HRegion region : (scan.isReversed() ? regions.descendingMap() : regions).values()) {
      String low = Bytes.toString(region.getRegionInfo().getStartKey()), high = Bytes.toString(region.getRegionInfo().getEndKey());
      if (start.compareTo(low) > 0) low = start;
      if (high.isEmpty() || (!stop.isEmpty() && stop.compareTo(high) < 0)) high = stop;
      if (!high.isEmpty() && low.compareTo(high) >= 0) continue;
      if (scan.isReversed()) scan.withStartRow(Bytes.toBytes(high), high.isEmpty()).withStopRow(Bytes.toBytes(low), true);
      else scan.withStartRow(Bytes.toBytes(low)).withStopRow(Bytes.toBytes(high));
      // As a server would have it, with a filter of its own. It refuses to load on demand in reverse.
      scan.setLoadColumnFamiliesOnDemand(region.isLoadingCfsOnDemandDefault() && !scan.isReversed());
      try (RegionScanner scanner = region.getScanner(ProtobufUtil.toScan(ProtobufUtil.toScan(scan)))) {
        for (boolean more = true; more && rowsLeft > 0;) {
          List<Cell> row = new ArrayList<>();
          more = scanner.next(row);
          if (!row.isEmpty()) rowsLeft--;
          print(out, row);
        }
      }
    }
    return out.toString();
  }

  static void print(StringBuilder out, List<Cell> cells) {
    for (Cell cell : cells) {
      out.append(Bytes.toString(CellUtil.cloneRow(cell)) + "/" + Bytes.toString(CellUtil.cloneFamily(cell)) + ":"
          + Bytes.toString(CellUtil.cloneQualifier(cell)) + "/" + cell.getTimestamp() + "/" + cell.getType() + value(cell));
    }
  }

  static String value(Cell cell) {
    int length = cell.getValueLength();
    return "=" + length + "," + Bytes.toHex(cell.getValueArray(), cell.getValueOffset(), Math.min(32, length)) + " ";
  }
}
