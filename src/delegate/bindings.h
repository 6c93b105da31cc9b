// The caller's buffers that stand in for tensors, and the checks that they must pass.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "import/partition.h"
#include "plan/plan.h"

namespace litejet {

struct Binding {
  Buffer buffer;
  std::optional<host::DataType> type;  ///< What the caller says that it holds
  std::optional<Shape> shape;
};

/// An entry for each input, then for each output.
using BoundBuffers = std::vector<std::optional<Buffer>>;

struct TensorId {
  int subgraph = 0;
  int index = 0;
};

/// Tensors are those of the first interpreter that the delegate is applied to. Bindings outlast its
/// kernels, which a resize may replace.
class Bindings {
 public:
  /// Call before `taken` are replaced.
  void note_claim(host::Context& context, const std::vector<int>& taken, Device& device);
  void add_partition(const host::Context& context, const import::Partition& partition);
  void remove_partition(const import::Partition& partition);

  /// Throws unless it is of a subgraph with ops on the delegate.
  TensorId identify(const host::Tensor* tensor) const;
  /// Throws, with nothing changed, if `tensor` cannot be bound to that.
  void bind(TensorId tensor, const Binding& binding);
  void unbind(TensorId tensor);

  /// Zero until something is bound. It grows with every change.
  uint64_t version() const { return version_; }
  /// Checked against the sizes that the tensors have now.
  BoundBuffers buffers_for(const host::Context& context, const import::Partition& partition,
                           std::span<const Plan::Update> updates) const;

 private:
  struct Subgraph {
    const host::Context* context = nullptr;  ///< Alive while there are partitions
    std::set<const import::Partition*> partitions;
    std::map<int, std::string> outside_users;  ///< An op on the CPU, for each of its tensors
    std::map<int, Binding> bound;

    /// Whether a partition writes it. Throws if it must stay in host memory.
    bool check_bindable(int tensor) const;
    /// Only the buffer of `updated`, if one partition alone reads that, may be the output's too.
    void check_unshared(int output, std::optional<int> updated) const;
  };

  mutable std::mutex mutex_;
  const host::Context* main_ = nullptr;
  Device* device_ = nullptr;
  std::map<int, Subgraph> subgraphs_;
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace litejet
