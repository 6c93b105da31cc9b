// A kernel under construction, with the load and store functions that fusion hands a schedule.
#pragma once

#include <map>

#include "kernels/elements.h"
#include "kernels/schedule.h"

namespace litejet::kernels {

/// The elements from one pixel of a root to the next in shared memory.
int64_t shared_pixel_stride(const Task& task);

Coordinates digits_of(const Index& position, const graph::Runs& runs);

class FusedKernel {
 public:
  FusedKernel(const Task& task, std::string name, const Work& work);

  shader::Builder& builder() { return builder_; }
  const Task& task() const { return *task_; }

  /// Turns to one link of a chain, whose patch starts at the pixel `origin`. Unless it is the last,
  /// its root goes to shared memory, where later links find it. `task` must outlive the link.
  void begin_link(const Task& task, Coordinates origin, bool is_last);
  /// To one of several whole tasks, none of whose roots goes to shared memory.
  FusedKernel& turn_to(const Task& task) {
    begin_link(task, {0, 0, 0}, true);
    return *this;
  }
  const Coordinates& origin() const { return origin_; }

  struct Pixel {
    Index index;  ///< Among all the root's pixels. The nearest one, if this does not exist
    Value exists;
  };
  /// Counting within the patch, or else within all `count` pixels.
  Pixel pixel(const Index& position, int64_t count);

  /// One element of any node, computed from stored tensors and bound anchors. Where `guard` is
  /// false the coordinates may be anything, and the value means nothing.
  Value read(graph::NodeId id, const Coordinates& at, Value guard);
  Value read(graph::NodeId id, const Coordinates& at) {
    return read(id, at, builder_.boolean(true));
  }

  /// Of a stored tensor that lies in no other.
  shader::BufferId input(graph::NodeId tensor) {
    return buffer_for(tensor, shader::BufferKind::Input);
  }

  /// The value that reads of an anchor give from now on.
  void bind(graph::NodeId anchor, Value value) { anchors_[anchor] = value; }

  /// The element of the root at a position in row-major order.
  Value root_at(const Index& position, Value guard);
  /// Consecutive elements of the root, from the group's one anchor's values at the same positions.
  Values apply_tail(const Index& first, const Values& anchor_values);
  void store(const Index& first, const Values& values);
  /// Combines a value into an element of an Int32 root, by Add, Min or Max.
  void combine(ScalarOp op, const Index& position, Value value);
  /// An element of an Int64 root, which this thread has stored.
  Value read_back(const Index& position);
  /// Has the kernel raise the alarm if a 16-bit float has overflowed. `store` watches its own.
  void raise_alarm_if(Value has_overflowed);

  struct Placed {
    WeightLayout layout;
    shader::BufferId buffer = 0;
    int64_t first = 0;
  };
  /// Large constants get a buffer of their own while there is one to spare, so that other kernels
  /// and plans can share it. The rest lie together.
  Placed place(const graph::Node& constant, const WeightLayout& layout);
  static Value read(const Placed& constant, const Index& position, Value guard);
  /// Sets buffers aside for tensors that later links of a chain read.
  void reserve_buffers(int64_t count) { spare_buffers_ -= count; }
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

  struct SharedPatch {
    shader::BufferId buffer;
    Patch patch;
    Coordinates origin;
    Shape shape;  ///< The frame and the channels
    int64_t pixel_stride;
  };

  /// An element's position in a shared patch, and whether it lies in the patch.
  std::pair<Index, Value> locate(const SharedPatch& shared, const Coordinates& at);
  shader::BufferId add_argument(const auto& argument, shader::BufferKind kind, int64_t bytes) {
    built_.arguments.emplace_back(argument);
    return builder_.add_buffer(kind, bytes);
  }
  shader::BufferId buffer_for(graph::NodeId tensor, shader::BufferKind kind);
  /// The tensor whose buffer holds an element of a stored one, and its position there.
  std::pair<graph::NodeId, Index> locate(graph::NodeId id, const Index& position) const;
  Value evaluate(graph::NodeId id, const Coordinates& at, Value guard);
  Value compute(graph::NodeId id, const Coordinates& at, Value guard);
  Value read_constant(graph::NodeId id, const Coordinates& at, Value guard);
  Value read_padded(const graph::Node& node, Coordinates at, Value guard);
  Value read_joined(const graph::Node& node, Coordinates at, Value guard);

  const Task* task_;
  Coordinates origin_{0, 0, 0};
  std::map<graph::NodeId, SharedPatch> shared_;
  shader::Builder builder_;
  shader::Variable has_overflowed_;
  bool has_alarm_ = false;
  BuiltKernel built_;
  std::map<std::pair<graph::NodeId, shader::BufferKind>, shader::BufferId> buffers_;
  int64_t spare_buffers_;
  Bytes small_constants_;
  std::optional<std::pair<shader::BufferId, size_t>> small_constants_place_;  ///< And its argument
  std::map<graph::NodeId, Placed> placed_;
  std::map<graph::NodeId, Value> anchors_;
  std::multimap<graph::NodeId, Remembered> remembered_;  ///< Within one read
};

}  // namespace litejet::kernels
