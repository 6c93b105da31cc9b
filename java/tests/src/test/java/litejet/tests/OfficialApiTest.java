package litejet.tests;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.Test;

/** Compares Litejet's public classes with the official ones, member by member. */
public class OfficialApiTest {
  private static final String[] ARTIFACTS = {
    "tensorflow-lite", "tensorflow-lite-api", "tensorflow-lite-gpu", "tensorflow-lite-gpu-api"
  };

  /** A line for each thing that source or bytecode can rely on in a class. */
  private static Set<String> promises(Class<?> type) throws Exception {
    Set<String> lines = new TreeSet<>();
    if (!Modifier.isPublic(type.getModifiers())) {
      return lines;
    }
    if (!Modifier.isFinal(type.getModifiers())) {
      lines.add("can be extended");
    }
    lines.add("is public");
    addSupertypes(type, lines);
    for (Executable constructor : type.getConstructors()) {
      lines.add("new" + signature(constructor));
    }
    for (Method method : type.getMethods()) {
      String kind = Modifier.isStatic(method.getModifiers()) ? "static " : "";
      String call = method.getName() + signature(method);
      lines.add(kind + method.getReturnType().getName() + " " + call);
      if (!method.isBridge()) {
        lines.add(method.getName() + Arrays.toString(method.getGenericParameterTypes()));
      }
    }
    for (Field field : type.getFields()) {
      Object value = field.getType().isPrimitive() ? field.get(null) : "";
      lines.add(field.getType().getName() + " " + field.getName() + " = " + value);
    }
    Set<String> named = new TreeSet<>();
    lines.forEach(line -> named.add(type.getName() + ": " + line));
    return named;
  }

  private static void addSupertypes(Class<?> type, Set<String> lines) {
    if (type == null) {
      return;
    }
    if (Modifier.isPublic(type.getModifiers())) {
      lines.add("is a " + type.getName());
    }
    addSupertypes(type.getSuperclass(), lines);
    for (Class<?> implemented : type.getInterfaces()) {
      addSupertypes(implemented, lines);
    }
  }

  private static String signature(Executable member) {
    return Arrays.toString(member.getParameterTypes())
        + " throws "
        + Arrays.toString(member.getExceptionTypes());
  }

  /** What the loader's classes promise, of those that have an official class's name. */
  private static Set<String> promisesOf(ClassLoader loader) throws Exception {
    Set<String> lines = new TreeSet<>();
    for (String artifact : ARTIFACTS) {
      try (JarFile jar = new JarFile(Data.official(artifact))) {
        for (JarEntry entry : Collections.list(jar.entries())) {
          String name = entry.getName();
          if (name.endsWith(".class") && loader.getResource(name) != null) {
            String dotted = name.substring(0, name.lastIndexOf('.')).replace('/', '.');
            lines.addAll(promises(Class.forName(dotted, false, loader)));
          }
        }
      }
    }
    return lines;
  }

  private static Set<String> officialPromises() throws Exception {
    URL[] jars = new URL[ARTIFACTS.length];
    for (int i = 0; i < jars.length; i++) {
      jars[i] = Data.official(ARTIFACTS[i]).toURI().toURL();
    }
    try (URLClassLoader loader = new URLClassLoader(jars, null)) {
      return promisesOf(loader);
    }
  }

  @Test
  public void nothingIsMissing() throws Exception {
    Set<String> missing = officialPromises();
    System.out.println("Compared " + missing.size() + " facts of the official classes");
    missing.removeAll(promisesOf(getClass().getClassLoader()));
    assertEquals("", String.join("\n", missing));
  }

  @Test
  public void comparisonSeesMethodsAndTheirReturnTypes() throws Exception {
    Set<String> official = officialPromises();
    String options = "org.tensorflow.lite.Interpreter$Options";
    assertTrue(official.contains(options + ": " + options + " setCancellable[boolean] throws []"));
    // The official classes are not Litejet's own, seen twice.
    assertTrue(official.stream().noneMatch(line -> line.contains("getReport")));
  }
}
