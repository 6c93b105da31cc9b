package org.tensorflow.lite;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A model's names for the inputs and outputs of one subgraph. Native code fills it in. */
final class Signature {
  final String key;
  final int subgraph;
  private final Map<String, Integer> inputs = new TreeMap<>();
  private final Map<String, Integer> outputs = new TreeMap<>();

  Signature(String key, int subgraph) {
    this.key = key;
    this.subgraph = subgraph;
  }

  void add(boolean isOutput, String name, int position) {
    (isOutput ? outputs : inputs).put(name, position);
  }

  /** A null key names a model's only signature. */
  static Signature find(List<Signature> all, String key) {
    List<String> keys = new ArrayList<>();
    for (Signature signature : all) {
      if (key == null ? all.size() == 1 : key.equals(signature.key)) {
        return signature;
      }
      keys.add(signature.key);
    }
    throw new IllegalArgumentException(
        (key == null ? "a signature must be named" : "signature '" + key + "' is not")
            + " among "
            + keys);
  }

  /** In alphabetical order. */
  String[] names(boolean isOutput) {
    return (isOutput ? outputs : inputs).keySet().toArray(new String[0]);
  }

  Place place(boolean isOutput, String name) {
    Integer position = name == null ? null : (isOutput ? outputs : inputs).get(name);
    if (position == null) {
      throw new IllegalArgumentException(
          String.format(
              "signature '%s' has no %s '%s' among %s",
              key, isOutput ? "output" : "input", name, Arrays.toString(names(isOutput))));
    }
    return new Place(subgraph, isOutput, position);
  }
}
