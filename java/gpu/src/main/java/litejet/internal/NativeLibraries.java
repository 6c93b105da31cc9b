package litejet.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native libraries of Litejet's jars. It is not part of the public API. */
public final class NativeLibraries {
  private static final String PLATFORM =
      (System.getProperty("os.name") + "-" + System.getProperty("os.arch"))
          .toLowerCase(Locale.ROOT);

  private NativeLibraries() {}

  /**
   * Loads a library from {@code java.library.path} or the APK, or else from the jar.
   *
   * @param name the library's name, without "lib" and ".so"
   * @throws UnsatisfiedLinkError with the cause, if it cannot be loaded
   */
  public static void load(String name) {
    try {
      System.loadLibrary(name);
    } catch (UnsatisfiedLinkError notInstalled) {
      if (NativeLibraries.class.getResource(resource(name)) == null) {
        throw new UnsatisfiedLinkError(
            "the jar has no " + name + " for " + PLATFORM + ", and " + notInstalled.getMessage());
      }
      try {
        loadFromJar(name);
      } catch (IOException | UnsatisfiedLinkError cause) {
        throw new UnsatisfiedLinkError(
            "could not load " + name + " from a copy in java.io.tmpdir: " + cause);
      }
    }
  }

  private static void loadFromJar(String name) throws IOException {
    // Litejet looks for NVRTC beside its own folder, so the parent must be private too.
    Path parent = Files.createTempDirectory("litejet").toAbsolutePath();
    parent.toFile().deleteOnExit();
    Path folder = Files.createDirectory(parent.resolve("lib"));
    folder.toFile().deleteOnExit();
    Path file = folder.resolve(System.mapLibraryName(name));
    file.toFile().deleteOnExit();
    try (InputStream bytes = NativeLibraries.class.getResourceAsStream(resource(name))) {
      Files.copy(bytes, file);
    }
    System.load(file.toString());
  }

  private static String resource(String name) {
    return "/litejet/" + PLATFORM + "/" + System.mapLibraryName(name);
  }
}
