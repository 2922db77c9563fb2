import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.ArrayBackedTag;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellComparatorImpl;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.MetaCellComparator;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.ChecksumType;

/**
 * WriteHFiles FILE...: writes each file as a flush does, in the form that its name gives.
 *
 * <p>A name is ENCODING-CODEC-BLOOM-BLOCKSIZE-CHECKSUM-TAGS-ORDER, where TAGS is untagged, tagged or dictionary,
 * and ORDER is plain or meta. The cells come from ORDER.cells, beside the file.
 */
public class WriteHFiles {
  public static void main(String[] files) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    // A few thousand cells then make an index of many levels and a filter of many chunks.
    conf.setInt("hfile.index.block.max.size", 1000);
    conf.setInt("io.storefile.bloom.block.size", 256);
    conf.setInt("RowPrefixBloomFilter.prefix_length", 4);
    for (String file : files) write(conf, Paths.get(file));
  }

  static void write(Configuration conf, java.nio.file.Path file) throws IOException {
    String[] form = file.getFileName().toString().split("-");
    boolean tagged = !form[5].equals("untagged");
    CellComparator order = form[6].equals("meta") ? MetaCellComparator.META_COMPARATOR : CellComparatorImpl.COMPARATOR;
    var context = new HFileContextBuilder()
        .withDataBlockEncoding(DataBlockEncoding.valueOf(form[0]))
        .withCompression(Compression.Algorithm.valueOf(form[1]))
        .withBlockSize(Integer.parseInt(form[3]))
        .withChecksumType(ChecksumType.valueOf(form[4]))
        .withIncludesTags(tagged)
        .withCompressTags(form[5].equals("dictionary"))
        .withIncludesMvcc(true)
        .withCellComparator(order);
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, FileSystem.getLocal(conf).getRaw())
        .withFilePath(new Path(file.toUri()))
        .withBloomType(BloomType.valueOf(form[2]))
        .withFileContext(context.build())
        .withCellComparator(order)
        .build();

    ByteBuffer cells = ByteBuffer.wrap(Files.readAllBytes(file.resolveSibling(form[6] + ".cells")));
    Random random = new Random(1);
    while (cells.hasRemaining()) {
      byte[] bytes = new byte[8 + cells.getInt(cells.position()) + cells.getInt(cells.position() + 4)];
      cells.get(bytes);
      Cell cell = new KeyValue(bytes);
      if (tagged) cell = PrivateCellUtil.createCell(cell, randomTags(random));
      PrivateCellUtil.setSequenceId(cell, cells.getLong());
      writer.append(cell);
    }
    writer.appendMetadata(1L << 60, false);
    writer.close();
  }

  /** Of more kinds than a block's dictionary holds, and of many lengths, so that a wrong eviction shows. */
  static List<Tag> randomTags(Random random) {
    List<Tag> tags = new ArrayList<>();
    for (int count = random.nextInt(4); count > 0; count--) {
      int kind = random.nextInt(200);
      tags.add(new ArrayBackedTag((byte) 70, Bytes.add(Bytes.toBytes(kind), new byte[kind % 23])));
    }
    return tags;
  }
}
