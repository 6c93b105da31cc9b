package litejet.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** Runs a class's main method in another process, under -Xcheck:jni. */
final class NewJvm {
  private final ProcessBuilder builder =
      new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xcheck:jni")
          .redirectErrorStream(true);

  NewJvm() {
    flag("-XX:TieredStopAtLevel=1").flag("--enable-native-access=ALL-UNNAMED");
    variable("CLASSPATH", System.getProperty("java.class.path"));
  }

  NewJvm flag(String flag) {
    builder.command().add(flag);
    return this;
  }

  /** Puts jars or folders at the start of the class path. */
  NewJvm before(File... entries) {
    String path = builder.environment().get("CLASSPATH");
    for (File entry : entries) {
      path = entry + File.pathSeparator + path;
    }
    return variable("CLASSPATH", path);
  }

  NewJvm variable(String name, String value) {
    builder.environment().put(name, value);
    return this;
  }

  /** What it printed. It must succeed, and the JVM must warn of nothing. */
  String run(String mainClass, String... arguments) throws Exception {
    builder.command().add(mainClass);
    builder.command().addAll(Arrays.asList(arguments));
    Process child = builder.start();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(child.getInputStream(), UTF_8))) {
      String output = lines.lines().collect(Collectors.joining("\n"));
      assertEquals(output, 0, child.waitFor());
      assertFalse(output, output.toLowerCase(Locale.ROOT).contains("warning"));
      return output;
    }
  }
}
