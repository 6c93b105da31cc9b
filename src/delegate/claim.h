// Which of a subgraph's nodes the delegate takes.
#pragma once

#include <map>

#include "delegate/options.h"
#include "delegate/report.h"
#include "import/partition.h"
#include "import/shape_operands.h"

namespace litejet {

class Claim {
 public:
  Claim(host::Context& context, const Options& options, const Capabilities& device);

  /// The nodes to replace, in the host's order.
  const std::vector<int>& nodes() const { return nodes_; }
  int64_t partitions() const { return partitions_; }
  int64_t ops_taken() const { return std::ssize(ops_); }
  std::vector<DeclinedOp> declined() const;
  /// The decompositions of the composites that it takes, at any depth.
  std::set<const host::Context*> inlined() const;

  /// The ops of one partition, after those that unpack its weights, wherever those ended up.
  import::Ops ops_for(std::span<const int> nodes) const;

 private:
  void consider(int index, const Options& options, const Capabilities& device);
  void choose_partitions(size_t most);
  /// The nodes that unpack the weights of `nodes`, in the order that they run in.
  std::vector<int> unpackers_for(std::span<const int> nodes) const;
  std::vector<std::vector<int>> preview(const std::vector<int>& nodes) const;
  bool try_nodes(const std::vector<int>& nodes, size_t most);

  host::Context& context_;
  std::map<int, std::shared_ptr<const import::Op>> ops_;
  std::map<int, DeclinedOp> declined_;
  std::map<int, int> unpacker_of_;  ///< The node that makes a tensor of weights from a constant
  import::ShapeOperandCheck shape_operands_;
  std::vector<int> nodes_;
  int64_t partitions_ = 0;
};

}  // namespace litejet
