#include "host/subgraphs.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "host/int_array.h"
#include "host/op_names.h"
#include "host/op_params.h"

namespace litejet::host {
namespace {

std::vector<int> execution_plan(Context& context) {
  const IntArray* plan = nullptr;
  require(context.get_execution_plan(&context, &plan) == Status::Ok,
          "the host gave no execution plan");
  return to_vector(plan);
}

std::pair<Node&, const Registration&> node_at(Context& context, int index) {
  Node* node = nullptr;
  Registration* registration = nullptr;
  require(context.get_node(&context, index, &node, &registration) == Status::Ok,
          "the host has no node {}", index);
  return {*node, *registration};
}

void ignore_error(Context* /*context*/, const char* /*format*/, ...) {}

}  // namespace

void for_each_node(Context& context, const NodeVisitor& visit) {
  for (const int index : execution_plan(context)) {
    const auto [node, registration] = node_at(context, index);
    visit(index, node, registration);
  }
}

void for_each_model_node(Context& context, const NodeVisitor& visit) {
  const std::vector<int> plan = execution_plan(context);
  const int last = plan.empty() ? -1 : std::ranges::max(plan);
  // They keep their indices, below those of any delegate.
  for (int index = 0; index <= last; ++index) {
    const auto [node, registration] = node_at(context, index);
    if (registration.builtin_code == kDelegateCode) break;
    visit(index, node, registration);
  }
}

std::span<const DelegateParams> preview_partitions(Context& context,
                                                   const std::vector<int>& nodes) {
  DelegateParams* partitions = nullptr;
  int count = 0;
  const Status status =
      context.preview_partitions(&context, make_int_array(nodes).get(), &partitions, &count);
  require(status == Status::Ok, "the host could not partition the graph");
  return {partitions, static_cast<size_t>(count)};
}

std::vector<int> callees(const Node& node, const Registration& registration) {
  if (node.builtin_data == nullptr) return {};
  if (registration.builtin_code == kCompositeCode)
    return {static_cast<const CompositeParams*>(node.builtin_data)->subgraph};
  const std::string name = builtin_name(registration.builtin_code);
  const int* const numbers = static_cast<const int*>(node.builtin_data);
  if (name == "CALL_ONCE") return {numbers[0]};
  if (name == "IF" || name == "WHILE" || name == "STABLEHLO_WHILE") return {numbers[0], numbers[1]};
  if (name != "STABLEHLO_CASE") return {};
  const auto& cases = *static_cast<const CaseParams*>(node.builtin_data);
  return {cases.subgraphs.begin(), cases.subgraphs.begin() + cases.count};
}

Context* sibling(Context& context, int index) {
  Context* found = nullptr;
  require(context.acquire_subgraph(&context, index, &found) == Status::Ok,
          "the host has no subgraph {}", index);
  // Its own too: the host counts, and frees what it made for the delegate only at zero.
  context.release_subgraph(&context, index);
  return found;
}

Subgraphs::Subgraphs(Context& context) : context_(context) {
  // No call counts them, and asking for one too many is reported as an error.
  const auto report = std::exchange(context.report_error, ignore_error);
  Context* next = nullptr;
  while (context.acquire_subgraph(&context, static_cast<int>(contexts_.size()), &next) ==
         Status::Ok)
    contexts_.push_back(next);
  context.report_error = report;
}

Subgraphs::~Subgraphs() {
  for (size_t i = 0; i < contexts_.size(); ++i) {
    context_.release_subgraph(&context_, static_cast<int>(i));
  }
}

Context* Subgraphs::find(int index) const {
  return index >= 0 && index < std::ssize(contexts_) ? contexts_[static_cast<size_t>(index)]
                                                     : nullptr;
}

}  // namespace litejet::host
