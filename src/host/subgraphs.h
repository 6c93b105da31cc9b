// Questions about a subgraph, which the host answers only while a delegate is being applied to it.
#pragma once

#include <functional>
#include <vector>

#include "host/abi.h"

namespace litejet::host {

using NodeVisitor = std::function<void(int index, Node&, const Registration&)>;

/// In the order of the execution plan.
void for_each_node(Context& context, const NodeVisitor& visit);
/// The model's own nodes, whether or not a delegate has replaced them.
void for_each_model_node(Context& context, const NodeVisitor& visit);

/// What the host would make of these nodes. Valid until the next preview.
std::span<const DelegateParams> preview_partitions(Context& context, const std::vector<int>& nodes);

/// The numbers of the subgraphs that a node runs.
std::vector<int> callees(const Node& node, const Registration& registration);

/// The context of subgraph number `index` of the same interpreter.
Context* sibling(Context& context, int index);

/// All the subgraphs of an interpreter, which answer these questions while it lives.
class Subgraphs {
 public:
  explicit Subgraphs(Context& context);
  Subgraphs(const Subgraphs&) = delete;
  Subgraphs& operator=(const Subgraphs&) = delete;
  ~Subgraphs();

  const std::vector<Context*>& contexts() const { return contexts_; }
  /// Null if there is none of that number.
  Context* find(int index) const;

 private:
  Context& context_;
  std::vector<Context*> contexts_;
};

}  // namespace litejet::host
