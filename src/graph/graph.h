#pragma once

#include <deque>

#include "graph/primitives.h"

namespace litejet::graph {

/// A node's position in its graph. A node comes after its inputs and makes one tensor.
using NodeId = size_t;

struct Node {
  Primitive primitive;
  std::vector<NodeId> inputs;
  Type type = Type::Float32;
  Shape shape;
  int origin = -1;  ///< The model's op that it is part of

  template <typename... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(primitive) || ...);
  }
  template <typename Kind>
  const Kind& as() const {
    return std::get<Kind>(primitive);
  }
  int64_t size() const { return element_count(shape); }
  /// Whether it needs a schedule of its own. All other nodes can be computed wherever they are
  /// read.
  bool is_anchor() const { return is<Reduce>() || is_layer() || is_ordering(); }
  bool is_layer() const { return is<Window, Convolution, MatMul>(); }
  bool is_ordering() const { return is<Scan, Sort, Scatter, Suppress>(); }
  /// Whether no kernel of its graph computes it, and nothing is known of its values.
  bool is_given() const { return is<Input, Loop, Carried>(); }
  bool is_weighted_sum() const { return is_layer() && inputs.size() == 2; }
};

/// A handle on a node, for building graphs with the functions of ops.h.
class Tensor {
 public:
  Tensor() = default;
  Tensor(Graph* graph, NodeId id) : graph_(graph), id_(id) {}

  Graph& graph() const { return *graph_; }
  NodeId id() const { return id_; }
  const Node& node() const;
  Type type() const { return node().type; }
  const Shape& shape() const { return node().shape; }
  size_t rank() const { return shape().size(); }
  int64_t size() const { return node().size(); }
  int64_t size(size_t axis) const { return shape().at(axis); }
  bool is_float() const { return scalar_type(type()) == ScalarType::Float; }

 private:
  Graph* graph_ = nullptr;
  NodeId id_ = 0;
};

using Tensors = std::vector<Tensor>;

class Graph {
 public:
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  const std::vector<NodeId>& inputs() const { return inputs_; }
  const std::vector<NodeId>& outputs() const { return outputs_; }
  const std::vector<std::string>& checks() const { return checks_; }

  Tensor add_input(Type type, Shape shape);
  Tensor add_constant(Type type, Shape shape, SharedBytes data);
  /// Folds the node to a constant where its inputs are constant and the result is not much larger.
  Tensor add(Primitive primitive, const Tensors& inputs, Type type, Shape shape);
  void add_output(Tensor tensor);
  /// An output, after all the others, of one boolean. A run fails with `message` if it is false.
  void add_check(Tensor condition, std::string message) {
    add_output(condition);
    checks_.push_back(std::move(message));
  }

  /// Appends a node as it is.
  Tensor append(Node node);
  /// The origin of the nodes added from now on.
  void set_origin(int origin) { origin_ = origin; }

 private:
  std::deque<Node> nodes_;  ///< A deque, so that references survive appending
  std::vector<NodeId> inputs_;
  std::vector<NodeId> outputs_;
  std::vector<std::string> checks_;
  int origin_ = -1;
};

inline const Node& Tensor::node() const { return (*graph_)[id_]; }

}  // namespace litejet::graph
