package litejet.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertTrue;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.Test;

public class ExampleTest {
  private static final Pattern FACE = Pattern.compile("(\\d+) x (\\d+) face at .(\\d+), (\\d+)");
  private static final String WHOLE = "\"ops_declined\":[],\"partitions\":1";

  private static double[] face(NewJvm jvm, String report) throws Exception {
    String model = Data.model("blazeface_short_range_f16").getPath();
    String output = jvm.run("FindFace", model, Data.file("images/grace_hopper.jpg").getPath());
    Expect.contains(output, report);
    Matcher box = FACE.matcher(output);
    assertTrue(output, box.find());
    return IntStream.rangeClosed(1, 4).mapToDouble(i -> Integer.parseInt(box.group(i))).toArray();
  }

  @Test
  public void exampleFindsTheSameFaceWithAndWithoutADevice() throws Exception {
    assertArrayEquals(
        face(new NewJvm().variable("LITEJET_OPTIONS", "backend=opengl;device=none"), "on the CPU"),
        face(new NewJvm(), WHOLE),
        2);
  }

  @Test
  public void exampleFindsTheSameFaceOnTheNewestRuntime() throws Exception {
    String newest = "build/hosts/ai-edge-litert/ai_edge_litert/libLiteRt.so";
    assertArrayEquals(
        face(new NewJvm(), WHOLE),
        face(new NewJvm().variable("LITEJET_RUNTIME", newest), WHOLE),
        0);
  }
}
