package litejet.tests;

import static org.junit.Assert.assertThrows;

import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.tensorflow.lite.gpu.CompatibilityList;
import org.tensorflow.lite.gpu.GpuDelegate;

public class CompatibilityListTest {
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  /** Prints the answer, the best options and the reason. */
  public static void main(String[] arguments) {
    try (CompatibilityList list = new CompatibilityList()) {
      GpuDelegate.Options best = list.getBestOptionsForThisDevice();
      System.out.printf(
          "%b %s %s%n",
          list.isDelegateSupportedOnThisDevice(), best.getForceBackend(), list.getReason());
    }
    // The JVM makes these from signals, whose handlers a driver may have taken.
    assertThrows(ArithmeticException.class, () -> System.out.println(1 / arguments.length));
  }

  private static String ask(NewJvm jvm) throws Exception {
    return jvm.run(CompatibilityListTest.class.getName());
  }

  @Test
  public void closedListThrows() {
    CompatibilityList list = new CompatibilityList();
    list.close();
    list.close();
    Expect.closed(list::isDelegateSupportedOnThisDevice);
    Expect.closed(list::getReason);
  }

  @Test
  public void withNoDriverTheAnswerIsFalse() throws Exception {
    String empty = folder.getRoot().getPath();
    NewJvm jvm =
        new NewJvm()
            .variable("LITEJET_OPTIONS", "allow_software=1")
            .variable("CUDA_VISIBLE_DEVICES", "")
            .variable("OCL_ICD_VENDORS", empty)
            .variable("OCL_ICD_FILENAMES", empty + "/nothing")
            .variable("VK_DRIVER_FILES", empty + "/nothing")
            .variable("VK_ICD_FILENAMES", empty + "/nothing")
            .variable("__EGL_VENDOR_LIBRARY_FILENAMES", empty + "/nothing");
    String answer = ask(jvm);
    Expect.contains(answer, "false UNSET no usable GPU");
    Expect.contains(answer, "has no ICD file");
  }

  @Test
  public void withNoNativeLibraryTheAnswerIsFalse() throws Exception {
    Expect.contains(ask(new NewJvm().flag("-Dos.arch=vax")), "false UNSET the jar has no");
  }

  @Test
  public void bestOptionsNameTheBackendThatWasFound() throws Exception {
    // PoCL's compiler takes signals that the JVM does without, but warns of.
    NewJvm jvm = new NewJvm().flag("-XX:+AllowUserSignalHandlers");
    jvm.variable("LITEJET_OPTIONS", "backend=opencl;allow_software=1");
    Expect.contains(ask(jvm), "true OPENCL");
  }
}
