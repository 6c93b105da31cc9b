// Which of a subgraph's nodes the delegate takes.
#pragma once

#include <map>

#include "delegate/options.h"
#include "delegate/report.h"
#include "delegate/variables.h"
#include "import/partition.h"
#include "import/shape_operands.h"

namespace litejet {

class Claim {
 public:
  static Claim make(host::Context& context, const Options& options, Device& device,
                    const VariableHomes& homes);

  /// The nodes to replace, in the host's order.
  const std::vector<int>& nodes() const { return nodes_; }
  bool takes(int node) const { return ops_.contains(node); }
  int64_t partitions() const { return partitions_; }
  int64_t ops_taken() const { return std::ssize(ops_); }
  std::vector<DeclinedOp> declined() const;
  /// The decompositions of the composites that it takes, at any depth.
  std::set<const host::Context*> inlined() const;

  /// The ops of one partition, after those that unpack its weights, wherever those ended up.
  import::Ops ops_for(std::span<const int> nodes) const;

 private:
  /// With `frees_scores`, those of attention may be of any size.
  Claim(host::Context& context, const Options& options, const Capabilities& device,
        const VariableHomes& homes, bool frees_scores);

  void admit(const std::shared_ptr<const import::Op>& op);
  void admit_variables(const import::Op& op, const VariableHomes& homes);
  /// With `keeps_variables`, those that use any come first, whatever they save.
  void choose_partitions(size_t most, bool keeps_variables);
  /// The nodes that unpack the weights of `nodes`, in the order that they run in.
  std::vector<int> unpackers_for(std::span<const int> nodes) const;
  std::vector<std::vector<int>> preview(const std::vector<int>& nodes) const;
  bool try_nodes(const std::vector<int>& nodes, size_t most);

  host::Context& context_;
  std::map<int, std::shared_ptr<const import::Op>> ops_;
  std::map<int, DeclinedOp> declined_;
  std::map<int, int> unpacker_of_;  ///< The node that makes a tensor of weights from a constant
  import::ShapeOperandCheck shape_operands_;
  std::map<std::string, Type> variable_types_;  ///< Of those that the ops so far read or write
  std::vector<int> nodes_;
  int64_t partitions_ = 0;
};

}  // namespace litejet
