package org.tensorflow.lite;

/** Which input or output of which subgraph. */
final class Place {
  static final int FIRST_SUBGRAPH = 0;

  final int subgraph;
  final boolean isOutput;
  final int position;

  Place(int subgraph, boolean isOutput, int position) {
    this.subgraph = subgraph;
    this.isOutput = isOutput;
    this.position = position;
  }
}
