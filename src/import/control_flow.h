// What the ops that call subgraphs share.
#pragma once

#include <set>

#include "import/decomposition.h"
#include "import/scope.h"

namespace litejet::import {

Lowering import_while(Op& op);

/// Has the op's inputs set shapes where the parameters that stand for them do.
void pass_on_shape_operands(Op& op, const Decomposition& body, const std::set<int>& on_device = {});

/// The shapes of the results, for the host's shapes of the operands, which may be stale. Nothing if
/// those do not tell.
std::optional<std::vector<Shape>> likely_shapes(const Op& op, const Decomposition& body);

/// The names of those that anything inside the op assigns.
std::vector<std::string> assigned_variables(const Op& op);

/// Takes the checks that are made while it lives. Their conditions are computed inside a loop or a
/// branch, so they come out as one number: that of the first to fail, or zero.
class InnerChecks {
 public:
  explicit InnerChecks(Lowered& lowered);
  InnerChecks(const InnerChecks&) = delete;
  InnerChecks& operator=(const InnerChecks&) = delete;
  ~InnerChecks();

  /// The number, for the checks since the last call.
  Tensor take_failure();
  /// Makes them checks of the graph around.
  void report(Tensor failure);
  bool is_empty() const { return messages_.empty(); }

 private:
  Lowered& lowered_;
  decltype(Lowered::checks) outer_;
  decltype(Lowered::cache_checks) outer_cache_checks_;
  std::vector<std::string> messages_;
};

}  // namespace litejet::import
