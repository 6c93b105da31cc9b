// A kernel under construction, with the load and store functions that fusion hands a schedule.
#pragma once

#include <map>

#include "kernels/elements.h"
#include "kernels/schedule.h"

namespace litejet::kernels {

class FusedKernel {
 public:
  FusedKernel(const Task& task, std::string name, int64_t threads, int64_t groups);

  shader::Builder& builder() { return builder_; }

  /// One element of any node, computed from stored tensors and bound anchors. Where `guard` is
  /// false the coordinates may be anything, and the value means nothing.
  Value read(graph::NodeId id, const Coordinates& at, Value guard);
  Value read(graph::NodeId id, const Coordinates& at) {
    return read(id, at, builder_.boolean(true));
  }

  /// The value that reads of an anchor give from now on.
  void bind(graph::NodeId anchor, Value value) { anchors_[anchor] = value; }

  /// The element of the root at a position in row-major order.
  Value root_at(const Index& position, Value guard);
  /// Consecutive elements of the root, from the group's one anchor's values at the same positions.
  Values apply_tail(const Index& first, const Values& anchor_values);
  void store(const Index& first, const Values& values);

  /// Constants that a schedule has laid out itself.
  struct Placed {
    Type type = Type::Float32;
    int64_t first = 0;
  };
  Placed place(Type type, ByteView data);
  Value read(const Placed& constant, const Index& position, Value guard);
  /// The type to hold constant weights in: halves where those are allowed, or lose nothing.
  Type weight_type(graph::NodeId id) const;
  /// Has later reads of a constant find it in its `weight_type`.
  void place_as_weights(graph::NodeId id);

  BuiltKernel finish();

 private:
  struct Remembered {
    Coordinates at;
    Value guard;
    Value value;
  };

  shader::BufferId buffer_for(std::optional<graph::NodeId> tensor, shader::BufferKind kind);
  /// The tensor whose buffer holds an element of a stored one, and its position there.
  std::pair<graph::NodeId, Index> locate(graph::NodeId id, const Index& position) const;
  Value evaluate(graph::NodeId id, const Coordinates& at, Value guard);
  Value compute(graph::NodeId id, const Coordinates& at, Value guard);
  Value read_constant(graph::NodeId id, const Coordinates& at, Value guard);
  Value read_padded(const graph::Node& node, Coordinates at, Value guard);
  Value read_joined(const graph::Node& node, Coordinates at, Value guard);

  Task task_;
  shader::Builder builder_;
  BuiltKernel built_;
  std::map<std::pair<std::optional<graph::NodeId>, shader::BufferKind>, shader::BufferId> buffers_;
  std::map<graph::NodeId, Placed> placed_;
  std::map<graph::NodeId, Value> anchors_;
  std::multimap<graph::NodeId, Remembered> remembered_;  ///< Within one read
};

}  // namespace litejet::kernels
