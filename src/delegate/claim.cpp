#include "delegate/claim.h"

#include <algorithm>
#include <cmath>

#include "delegate/tensor_limits.h"
#include "delegate/work_saved.h"
#include "host/int_array.h"
#include "host/op_names.h"
#include "host/subgraphs.h"
#include "import/decomposition.h"

namespace litejet {
namespace {

using import::Op;
using import::TensorInfo;

void check_tensors(const Op& op, const Options& options, const Capabilities& device,
                   bool frees_scores) {
  for (const TensorInfo* tensor : tensors_of(op)) {
    require(options.takes_quantized || !tensor->is(import::kQuantized),
            "it is quantized, and ENABLE_QUANT is off");
    if (!frees_scores || !tensor->is_scores) require_room(*tensor, device);
  }
}

}  // namespace

Claim Claim::make(host::Context& context, const Options& options, Device& device,
                  const VariableHomes& homes) {
  Claim claim(context, options, device.capabilities(), homes, true);
  for (const host::DelegateParams& partition : host::preview_partitions(context, claim.nodes_)) {
    if (!can_plan_oversized(claim.ops_for(partition.nodes->items()), partition.outputs->items(),
                            options, device))
      return {context, options, device.capabilities(), homes, false};
  }
  return claim;
}

Claim::Claim(host::Context& context, const Options& options, const Capabilities& device,
             const VariableHomes& homes, bool frees_scores)
    : context_(context) {
  const import::Site site{context, options.max_loop_steps};
  host::for_each_node(context, [&](int index, const host::Node& node, const auto& registration) {
    if (registration.builtin_code == host::kDelegateCode) return;
    try {
      const auto op = std::make_shared<const Op>(site, index, node, registration);
      import::for_each_inlined(
          *op, [&](const Op& part) { check_tensors(part, options, device, frees_scores); });
      admit_variables(*op, homes);
      admit(op);
    } catch (const Error& error) {
      declined_[index] = {index, import::op_name(node, registration), error.what()};
    }
  });
  choose_partitions(options.max_partitions, homes.is_settled);
}

void Claim::admit(const std::shared_ptr<const Op>& op) {
  shape_operands_.admit(*op);
  const bool unpacks = (op->name() == "DEQUANTIZE" || op->name() == "DENSIFY") &&
                       (op->input(0).constant || unpacker_of_.contains(op->input(0).index));
  if (unpacks) unpacker_of_[op->output().index] = op->index();
  ops_[op->index()] = op;
}

void Claim::admit_variables(const Op& op, const VariableHomes& homes) {
  using Access = import::VariableUse::Access;
  const std::vector<import::VariableUse> uses = import::variable_uses(op);
  for (const import::VariableUse& use : uses) {
    require(!homes.on_cpu.contains(use.name), "the CPU keeps {}, since it also uses that",
            use.name);
    // An initialiser runs before the rest of its partition.
    require(uses.front().access != Access::Initialises || !variable_types_.contains(use.name),
            "{} is used before it is initialised", use.name);
  }
  for (const import::VariableUse& use : uses) {
    if (use.access != Access::Reads && use.access != Access::Writes) continue;
    require(variable_types_.try_emplace(use.name, use.type).first->second == use.type,
            "{} changes its type", use.name);
  }
}

std::set<const host::Context*> Claim::inlined() const {
  std::set<const host::Context*> subgraphs;
  for (const auto& [index, taken] : ops_) {
    import::for_each_inlined(*taken, [&](const Op& op) {
      if (op.attribute_subgraph() != nullptr) subgraphs.insert(op.attribute_subgraph());
      for (const auto& body : op.bodies()) subgraphs.insert(body->subgraph);
    });
  }
  return subgraphs;
}

std::vector<std::vector<int>> Claim::preview(const std::vector<int>& nodes) const {
  std::vector<std::vector<int>> lists;
  for (const host::DelegateParams& partition : host::preview_partitions(context_, nodes))
    lists.push_back(host::to_vector(partition.nodes));
  return lists;
}

std::vector<int> Claim::unpackers_for(std::span<const int> nodes) const {
  std::vector<int> unpackers;
  std::set<int> seen;
  const std::function<void(int)> visit = [&](int node) {
    for (const std::optional<TensorInfo>& input : ops_.at(node)->inputs()) {
      if (!input || !unpacker_of_.contains(input->index) || !seen.insert(input->index).second)
        continue;
      visit(unpacker_of_.at(input->index));
      unpackers.push_back(unpacker_of_.at(input->index));
    }
  };
  for (const int node : nodes) visit(node);
  return unpackers;
}

bool Claim::try_nodes(const std::vector<int>& nodes, size_t most) {
  const size_t count = preview(nodes).size();
  if (count > most) return false;
  nodes_ = nodes;
  partitions_ = static_cast<int64_t>(count);
  return true;
}

void Claim::choose_partitions(size_t most, bool keeps_variables) {
  std::vector<int> supported;
  for (const auto& [index, op] : ops_) supported.push_back(index);
  if (try_nodes(supported, most)) return;

  // Weights are unpacked in every partition that reads them, so those nodes belong to none.
  std::vector<std::pair<double, std::vector<int>>> candidates;
  for (std::vector<int>& nodes : preview(supported)) {
    std::erase_if(nodes, [&](int node) {
      const Op& op = *ops_.at(node);
      return !op.outputs().empty() && unpacker_of_.contains(op.output().index);
    });
    if (nodes.empty()) continue;
    const import::Ops ops = ops_for(nodes);
    const bool is_kept = keeps_variables && import::uses_variables(ops);
    candidates.emplace_back(is_kept ? HUGE_VAL : work_saved(ops), std::move(nodes));
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& candidate) { return candidate.first; });

  // The host forms partitions anew from the nodes that it is given, so each choice is previewed.
  std::vector<int> unpackers;
  for (size_t count = std::min(most, candidates.size()); count > 0 && nodes_.empty(); --count) {
    std::vector<int> chosen;
    for (const auto& [work, nodes] : std::span(candidates).first(count))
      chosen.insert(chosen.end(), nodes.begin(), nodes.end());
    unpackers = unpackers_for(chosen);
    std::vector<int> with_unpackers = unpackers;
    with_unpackers.insert(with_unpackers.end(), chosen.begin(), chosen.end());
    if (!try_nodes(with_unpackers, most) && !try_nodes(chosen, most)) unpackers.clear();
  }

  std::set<int> kept(nodes_.begin(), nodes_.end());
  kept.insert(unpackers.begin(), unpackers.end());
  for (const int index : supported) {
    if (kept.contains(index)) continue;
    declined_[index] = {
        index, ops_.at(index)->name(),
        text("other partitions save more work, and max_delegated_partitions is {}", most)};
    ops_.erase(index);
  }
}

std::vector<DeclinedOp> Claim::declined() const {
  std::vector<DeclinedOp> list;
  for (const auto& [index, op] : declined_) list.push_back(op);
  return list;
}

import::Ops Claim::ops_for(std::span<const int> nodes) const {
  std::vector<int> all = unpackers_for(nodes);
  const std::set<int> unpackers(all.begin(), all.end());
  std::ranges::copy_if(nodes, std::back_inserter(all),
                       [&](int node) { return !unpackers.contains(node); });
  import::Ops ops(all.size());
  std::ranges::transform(all, ops.begin(), [&](int node) { return ops_.at(node); });
  return ops;
}

}  // namespace litejet
