// What lets one plan serve inputs of many lengths.
#pragma once

#include "graph/padded.h"

namespace litejet::import {

/// The axes of a partition's inputs that are padded. Their lengths are the graph's last input.
struct Capacities {
  struct Length {
    int64_t least = 0;
    int64_t most = 0;
  };
  struct Axis {
    size_t input = 0;
    size_t axis = 0;
    size_t length = 0;  ///< Axes may share one
  };

  std::vector<Length> lengths;
  std::vector<Axis> axes;
};

/// The part of a graph that follows from those lengths alone. The host works it out before a run.
class LengthRules {
 public:
  /// Nothing for an output whose shape depends on more than the lengths.
  using Shapes = std::vector<std::optional<Shape>>;

  /// `lengths` is the graph's input, and `guards` are what the graph takes for granted of it.
  LengthRules(graph::Tensor lengths, const graph::Tensors& guards,
              const std::vector<graph::Padded>& outputs);

  bool gives_shape(size_t output) const { return ranks_[output].has_value(); }
  /// Nothing if a guard is false.
  std::optional<Shapes> shapes_for(const std::vector<int32_t>& lengths) const;

 private:
  size_t input_;
  graph::Graph graph_;  ///< Its last node is a vector: whether the guards hold, then the shapes
  std::vector<std::optional<size_t>> ranks_;
};

/// Whether a tensor depends on no input but `lengths`.
bool follows_from(graph::Tensor lengths, graph::Tensor tensor);

}  // namespace litejet::import
