import io.airlift.compress.lzo.LzoCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** RecodeLzo IN PLAIN OUT: decodes a Hadoop LZO stream to PLAIN, and encodes that again to OUT. */
public class RecodeLzo {
  public static void main(String[] files) throws IOException {
    LzoCodec codec = new LzoCodec();
    try (var in = codec.createInputStream(Files.newInputStream(Path.of(files[0])))) {
      Files.copy(in, Path.of(files[1]));
    }
    try (var out = codec.createOutputStream(Files.newOutputStream(Path.of(files[2])))) {
      Files.copy(Path.of(files[1]), out);
    }
  }
}
