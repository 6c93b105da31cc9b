package litejet.tests;

import static org.junit.Assume.assumeTrue;

import org.junit.Test;
import org.junit.runner.JUnitCore;

/** The interpreter's tests again, on the other runtimes that scripts/setup installs. */
public class RuntimesTest {
  private static void assertPassOn(String runtime) throws Exception {
    Data.mobileNet(); // so that a missing model is a skip
    String output =
        new NewJvm()
            .variable("LITEJET_RUNTIME", runtime)
            .run(
                JUnitCore.class.getName(),
                ControlTest.class.getName(),
                InterpreterOptionsTest.class.getName(),
                SignaturesTest.class.getName(),
                StringsTest.class.getName());
    Expect.contains(output, "OK (");
  }

  @Test
  public void newestLiteRt() throws Exception {
    assertPassOn("build/hosts/ai-edge-litert/ai_edge_litert/libLiteRt.so");
  }

  /** LiteRT-LM's library exports TensorFlow Lite's C API. */
  @Test
  public void classicApi() throws Exception {
    assumeTrue("amd64".equals(System.getProperty("os.arch")));
    assertPassOn("build/hosts/litert-lm/litert_lm/liblitert-lm.so");
  }
}
