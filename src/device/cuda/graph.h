#pragma once

#include <set>

#include "device/cleanups.h"
#include "device/cuda/recording.h"

namespace litejet::cuda {

/// A kernel's parameters, and the values that they point to.
struct Launch {
  /// `addresses` has one for each block.
  Launch(const Dispatch& dispatch, const Programs& programs, std::span<const Pointer> addresses,
         std::span<const Region> prefetched = {});
  Launch(const Program& program, std::vector<uint64_t> given);

  KernelNodeParams parameters;
  std::vector<uint64_t> values;
  std::vector<TensorMap> maps;
  std::vector<void*> arguments;
};

/// The kernel that tells a graph's loop whether to take another step.
std::shared_ptr<Program> load_steering(const Session& session);

/// Each list waits for all of the one before.
struct Journey {
  const std::vector<Dispatch>& uploads;
  const std::vector<Dispatch>& dispatches;
  const std::vector<Dispatch>& downloads;
};

/// Dispatches as a CUDA graph, ready to launch. Its context must be current while it is used.
class KernelGraph {
 public:
  /// If there are loops, the last program is their steering. The lists must outlive the graph.
  KernelGraph(const Session& session, const Journey& journey, const Programs& programs,
              std::vector<Pointer> addresses);

  const std::vector<Pointer>& addresses() const { return addresses_; }
  /// Not for a graph with loops.
  void move_to(const std::vector<Pointer>& addresses);
  void launch(Stream stream) const;

 private:
  using Nodes = std::vector<GraphNode>;

  /// Gives the nodes that no other waits for.
  Nodes add_all(Graph graph, const std::vector<Dispatch>& dispatches, const Nodes& opening,
                bool may_prefetch);
  GraphNode add_kernel(Graph graph, const Launch& launch, const Nodes& before) const;
  GraphNode add_loop(Graph graph, const Dispatch& loop, const Nodes& before);

  const Session& session_;
  const Api& api_;
  const Programs& programs_;
  std::vector<Pointer> addresses_;  ///< Zeros where its kernels' parameters are not known
  std::vector<std::tuple<GraphNode, const Dispatch*, std::vector<Region>>> kernels_;
  std::set<GraphNode> loops_;
  GraphExec executable_ = nullptr;
  Cleanups cleanups_;
};

}  // namespace litejet::cuda
