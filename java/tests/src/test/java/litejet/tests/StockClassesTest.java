package litejet.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Arrays;
import javax.tools.ToolProvider;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.CompatibilityList;
import org.tensorflow.lite.gpu.GpuDelegate;
import org.tensorflow.lite.gpu.GpuDelegateFactory;

/** Google's own classes, in an app where one file has been replaced by Litejet's JNI library. */
public class StockClassesTest {
  private static final String LIBRARY = "libtensorflowlite_gpu_jni.so";

  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  private File libraries;
  private File cache;

  /** The app. Its argument is the cache's folder. */
  public static void main(String[] arguments) throws Exception {
    for (Class<?> type : Arrays.asList(CompatibilityList.class, GpuDelegate.class)) {
      System.out.println(type.getProtectionDomain().getCodeSource().getLocation());
    }
    try (CompatibilityList list = new CompatibilityList()) {
      if (!list.isDelegateSupportedOnThisDevice()) {
        System.out.println("unsupported");
        return;
      }
      GpuDelegateFactory.Options options = list.getBestOptionsForThisDevice();
      try (GpuDelegate delegate =
              new GpuDelegate(options.setSerializationParams(arguments[0], "net"));
          Interpreter interpreter = Data.open(Data.mobileNet(), delegate)) {
        assertTrue(Data.showsUniform(Data.classify(interpreter)));
      }
    }
  }

  @Before
  public void copyTheOneFile() throws Exception {
    Data.mobileNet(); // so that a missing model is a skip
    libraries = folder.newFolder();
    cache = new File(folder.getRoot(), "cache");
    String resource = "/litejet/linux-" + System.getProperty("os.arch") + "/" + LIBRARY;
    try (InputStream bytes = GpuDelegate.class.getResourceAsStream(resource)) {
      Files.copy(bytes, new File(libraries, LIBRARY).toPath());
    }
  }

  /** The stock classes have no report, so the log tells what the delegate did. */
  private NewJvm jvmWith(String keys, File... classes) {
    return new NewJvm()
        .before(classes)
        .flag("-Djava.library.path=" + libraries)
        .variable("LITEJET_OPTIONS", System.getenv().getOrDefault("LITEJET_OPTIONS", "") + keys);
  }

  private String runApp(String keys) throws Exception {
    File classes = Data.official("tensorflow-lite-gpu");
    String output =
        jvmWith(keys, classes, Data.official("tensorflow-lite-gpu-api"))
            .run(StockClassesTest.class.getName(), cache.getPath());
    assertEquals(output, 2, output.split(classes.getName(), -1).length - 1);
    return output;
  }

  @Test
  public void classifyWithSerialization() throws Exception {
    String cold = runApp(";log=info");
    Expect.contains(cold, "built a plan");
    assertFalse(cold, cold.contains("stays on the CPU"));
    assertTrue(cache.list().length > 0);
    String warm = runApp(";log=info");
    Expect.contains(warm, "loaded a plan");
    assertFalse(warm, warm.contains("built a plan"));
  }

  @Test
  public void withNoDeviceTheListSaysNo() throws Exception {
    Expect.contains(runApp(";device=none"), "unsupported");
  }

  /** Runs a GpuDelegate that declares its native method as an earlier release did. */
  private String runEarlierClass(String parameters, String arguments) throws Exception {
    File source = new File(folder.newFolder(), "GpuDelegate.java");
    String text =
        String.join(
            "\n",
            "package org.tensorflow.lite.gpu;",
            "import org.tensorflow.lite.Interpreter;",
            "public class GpuDelegate {",
            "  static native long createDelegate(" + parameters + ");",
            "  public static void main(String[] words) {",
            "    System.loadLibrary(\"tensorflowlite_gpu_jni\");",
            "    long handle = createDelegate(" + arguments + ");",
            "    Interpreter.Options options = new Interpreter.Options().addDelegate(() -> handle);",
            "    new Interpreter(new java.io.File(words[0]), options).close();",
            "  }",
            "}");
    Files.write(source.toPath(), text.getBytes(UTF_8));
    String[] command = {"-d", source.getParent(), source.getPath()};
    assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, command));
    return jvmWith(";log=info", source.getParentFile())
        .run(GpuDelegate.class.getName(), Data.generated("two_types").getPath(), cache.getPath());
  }

  @Test
  public void earlierReleasesPassFewerArguments() throws Exception {
    String three = "boolean loss, boolean quantized, int preference";
    String output = runEarlierClass(three, "false, false, 0");
    Expect.contains(output, "in f32");
    Expect.contains(output, "ADD (node 1) stays on the CPU");
    output = runEarlierClass(three + ", String folder, String token", "true, true, 0, words[1], \"t\"");
    Expect.contains(output, "in f16");
    assertTrue(cache.list().length > 0);
  }
}
