import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * FillRoot OUT SEED [shutdown]: gives a running HBase a random history that ends in unflushed edits, and writes
 * its own scan of each table to OUT/default.TABLE.tsv, and of each snapshot to OUT/snapshot.NAME.tsv.
 */
public class FillRoot {
  static final byte[][] FAMILIES = {Bytes.toBytes("a"), Bytes.toBytes("b")};
  static final long DAY = 86_400_000L, START = System.currentTimeMillis() - 10 * DAY;
  static Connection connection;
  static Random random;

  public static void main(String[] args) throws Exception {
    Path out = Files.createDirectories(Path.of(args[0]));
    random = new Random(Long.parseLong(args[1]));
    connection = ConnectionFactory.createConnection();
    Admin admin = connection.getAdmin();
    admin.catalogJanitorSwitch(false);
    admin.compactionSwitch(false, List.of());
    for (String kind : List.of("plain", "listed", "mob", "wide")) {
      TableName name = TableName.valueOf(kind);
      TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
      if (kind.equals("listed")) table.setValue("hbase.store.file-tracker.impl", "FILE");
      for (byte[] family : FAMILIES) {
        ColumnFamilyDescriptorBuilder options = ColumnFamilyDescriptorBuilder.newBuilder(family).setMaxVersions(1000);
        options.setScope(random.nextInt(2)).setBloomFilterType(BloomType.ROWPREFIX_FIXED_LENGTH)
            .setConfiguration("RowPrefixBloomFilter.prefix_length", "2");
        table.setColumnFamily(options.setMobEnabled(kind.equals("mob")).setMobThreshold(10).build());
      }
      admin.createTable(table.build(), new byte[][] {Bytes.toBytes("r3")});
      write(name, 500);
      admin.flush(name);
      write(name, 500);
      admin.flush(name, FAMILIES[0]);
      for (ServerName server : admin.getRegionServers()) admin.rollWALWriter(server);
      if (kind.equals("plain")) admin.splitRegionAsync(admin.getRegions(name).get(1).getRegionName(), Bytes.toBytes("r6")).get();
      if (kind.equals("listed"))
        admin.mergeRegionsAsync(admin.getRegions(name).stream().map(RegionInfo::getRegionName).toArray(byte[][]::new), false).get();
      if (kind.equals("plain") || kind.equals("mob")) {
        admin.snapshot(kind, name);
        scan(name, out.resolve("snapshot." + kind + ".tsv"));
      }
      // More rows and qualifiers than a compressed log's dictionaries hold.
      write(name, kind.equals("wide") ? 48_000 : 500);
      scan(name, out.resolve("default." + kind + ".tsv"));
    }
    if (args.length > 2) admin.shutdown();
    connection.close();
  }

  static void write(TableName name, int count) throws Exception {
    List<Put> puts = new ArrayList<>();
    List<Delete> deletes = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      byte[] row = Bytes.toBytes("r" + random.nextInt(count) + "\0".repeat(random.nextInt(2)));
      byte[] family = FAMILIES[random.nextInt(2)], qualifier = Bytes.toBytes("q" + random.nextInt(count / 200));
      long time = START + random.nextInt(1 << 28);
      switch (random.nextInt(40)) {
        case 0 -> deletes.add(new Delete(row).addFamily(family, time));
        case 1 -> deletes.add(new Delete(row).addColumns(family, qualifier, time));
        default -> {
          boolean expires = random.nextInt(8) == 0;
          Put put = new Put(row).addColumn(family, expires ? Bytes.toBytes("ttl") : qualifier, time, Bytes.toBytes(("v" + i).repeat(random.nextInt(5))));
          puts.add(expires ? put.setTTL(random.nextBoolean() ? DAY : 1000 * DAY) : put);
        }
      }
    }
    try (Table table = connection.getTable(name)) {
      table.put(puts);
      table.delete(deletes);
    }
  }

  static void scan(TableName name, Path to) throws Exception {
    StringBuilder text = new StringBuilder();
    try (Table table = connection.getTable(name)) {
      for (Result row : table.getScanner(new Scan().readAllVersions()))
        for (Cell cell : row.rawCells())
          text.append(String.format("%s\t%s:%s\t%d\t%s\n", Bytes.toStringBinary(row.getRow()), Bytes.toString(CellUtil.cloneFamily(cell)),
              Bytes.toString(CellUtil.cloneQualifier(cell)), cell.getTimestamp(), Bytes.toString(CellUtil.cloneValue(cell))));
    }
    Files.writeString(to, text);
  }
}
