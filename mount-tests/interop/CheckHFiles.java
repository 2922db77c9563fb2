import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.fs.HFileSystem;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileInfo;
import org.apache.hadoop.hbase.regionserver.StoreFileReader;

/**
 * CheckHFiles OUT FILE...: opens each file as a region server does, and prints "ok" or its first fault.
 *
 * <p>Checks the checksums, the order and number of cells, the first and last keys, the time range, the Bloom
 * filter for every cell, and seeks in both directions for a sample. Writes the cells of file number N to
 * OUT/N.cells, and its split row, if any, to OUT/N.mid.
 */
public class CheckHFiles {
  static final int SEEKS = 500;

  static class Fault extends Exception {
    Fault(String reason) {
      super(reason);
    }
  }

  public static void main(String[] arguments) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    // On a plain file system, HBase leaves checksums to Hadoop and does not test its own.
    FileSystem fs = new HFileSystem(conf, true);
    for (int number = 0; number + 1 < arguments.length; number++) {
      Path path = new Path(Paths.get(arguments[number + 1]).toUri());
      try {
        var info = new StoreFileInfo(conf, fs, 0, path, fs.getFileStatus(path).getLen(), null, null, true);
        HStoreFile file = new HStoreFile(info, BloomType.ROW, CacheConfig.DISABLED);
        HFile.getAndResetChecksumFailuresCount();
        file.initReader();
        check(file, arguments[0] + "/" + number);
        file.closeStoreFile(false);
        require(HFile.getAndResetChecksumFailuresCount() == 0, "a checksum is wrong");
        System.out.println("ok");
      } catch (Fault fault) {
        System.out.println(fault.getMessage());
      } catch (IOException | RuntimeException failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) cause = cause.getCause();
        System.out.println((cause + " at " + cause.getStackTrace()[0]).replace('\n', ' '));
      }
    }
  }

  static void check(HStoreFile file, String out) throws IOException, Fault {
    StoreFileReader reader = file.getReader();
    boolean namesFilter = file.getMetadataValue(HStoreFile.BLOOM_FILTER_TYPE_KEY) != null;
    require(namesFilter == (reader.getGeneralBloomFilter() != null), "the Bloom filter does not load");
    HFileScanner scanner = reader.getScanner(false, true), seeker = reader.getScanner(false, true);
    long count = 0, seekEvery = reader.getEntries() / SEEKS + 1;
    KeyValue last = null;
    try (var cells = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(Paths.get(out + ".cells"))))) {
      for (boolean more = scanner.seekTo(); more; more = scanner.next(), count++) {
        KeyValue cell = KeyValueUtil.copyToNewKeyValue(scanner.getCell());
        cells.writeInt(cell.getKeyLength());
        cells.writeInt(cell.getValueLength());
        cells.write(cell.getKey());
        cells.write(CellUtil.cloneValue(cell));
        cells.writeLong(cell.getSequenceId());
        // Index keys have no sequence id, and a cell that has one sorts before its own key.
        cell.setSequenceId(0);

        int order = last == null ? -1 : reader.getComparator().compare(last, cell);
        require(order <= 0, "the cells are out of order");
        require(last != null || CellUtil.equals(cell, reader.getFirstKey().orElseThrow()), "the first key is wrong");
        require(file.getMinimumTimestamp().orElse(0) <= cell.getTimestamp()
            && cell.getTimestamp() <= file.getMaximumTimestamp().orElse(Long.MAX_VALUE), "the time range is wrong");
        require(passesFilters(reader, cell), "a Bloom filter hides a cell");
        if (order < 0 && count % seekEvery == 0) {
          require(seeker.seekTo(cell) == 0 && CellUtil.equals(cell, seeker.getCell()), "a seek misses its cell");
          // As a reverse scan does. Within a row, ROW_INDEX_V1 steps back wrongly in HBase's own files too.
          if (last != null && !CellUtil.matchingRows(last, cell)) {
            boolean found = seeker.seekBefore(PrivateCellUtil.createFirstOnRow(cell));
            require(found && CellUtil.matchingRows(last, seeker.getCell()), "a step back misses the previous row");
          }
        }
        last = cell;
      }
    }
    require(count == reader.getEntries(), "the cell count is wrong");
    require(last == null || CellUtil.equals(last, reader.getLastKey().orElseThrow()), "the last key is wrong");
    Files.write(Paths.get(out + ".mid"), last == null ? new byte[0] : splitRow(reader));
  }

  static boolean passesFilters(StoreFileReader reader, Cell cell) {
    byte[] row = CellUtil.cloneRow(cell);
    if (PrivateCellUtil.isDeleteFamily(cell) && !reader.passesDeleteFamilyBloomFilter(row, 0, row.length)) {
      return false;
    }
    return switch (reader.getBloomFilterType()) {
      case ROW -> reader.getGeneralBloomFilter().contains(row, 0, row.length, null);
      case ROWCOL -> reader.passesGeneralRowColBloomFilter(cell);
      default -> true;
    };
  }

  static byte[] splitRow(StoreFileReader reader) throws IOException {
    Cell middle = reader.midKey().orElseThrow();
    boolean atEdge = CellUtil.matchingRows(middle, reader.getFirstKey().orElseThrow())
        || CellUtil.matchingRows(middle, reader.getLastKey().orElseThrow());
    return atEdge ? new byte[0] : CellUtil.cloneRow(middle);
  }

  static void require(boolean holds, String fault) throws Fault {
    if (!holds) throw new Fault(fault);
  }
}
