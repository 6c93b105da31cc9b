#include "delegate/variable_homes.h"

#include <algorithm>
#include <deque>

#include "host/handles.h"
#include "host/int_array.h"
#include "host/op_names.h"
#include "host/subgraphs.h"
#include "import/variables.h"

namespace litejet {
namespace {

using Names = std::set<std::string>;

/// What some of a subgraph's nodes need, if they run on the CPU.
struct CpuNeeds {
  CpuNeeds(host::Context& context, const std::function<bool(int node)>& is_on_cpu);

  Names variables;
  std::vector<int> callees;
  std::vector<int> initialisers;  ///< Among those
  bool has_numbers = false;       ///< In place of handles. One may be any variable's
};

CpuNeeds::CpuNeeds(host::Context& context, const std::function<bool(int node)>& is_on_cpu) {
  const std::map<int, std::string> handles = host::find_handles(context);
  host::for_each_model_node(context, [&](int index, const host::Node& node, const auto& op) {
    if (!is_on_cpu(index)) return;
    for (const host::IntArray* tensors : {node.inputs, node.outputs}) {
      for (const int tensor : tensors->items()) {
        if (handles.contains(tensor)) variables.insert(handles.at(tensor));
      }
    }
    for (const int callee : host::callees(node, op)) {
      callees.push_back(callee);
      if (op.builtin_code != host::kCallOnceCode) continue;
      initialisers.push_back(callee);
      variables.insert(import::initialiser_name(callee));
    }
    if (op.builtin_code == host::kReadVariableCode ||
        op.builtin_code == host::kAssignVariableCode) {
      const int handle = node.inputs->size > 0 ? node.inputs->items()[0] : host::kAbsent;
      has_numbers |= handle >= 0 && context.tensors[handle].type != host::DataType::Resource;
    }
  });
}

CpuNeeds needs_of_all(host::Context& context) {
  return {context, [](int) { return true; }};
}

/// Those that the subgraph returns a handle of. Only a partition's outputs tell what it returns.
Names returned_variables(host::Context& context) {
  const std::map<int, std::string> handles = host::find_handles(context);
  if (handles.empty()) return {};
  std::vector<int> nodes;
  host::for_each_node(context,
                      [&](int index, const auto&, const auto&) { nodes.push_back(index); });
  std::set<int> returned;
  for (const host::DelegateParams& partition : host::preview_partitions(context, nodes)) {
    returned.insert(partition.outputs->items().begin(), partition.outputs->items().end());
    for (const int input : partition.inputs->items()) returned.erase(input);
  }
  Names names;
  for (const auto& [tensor, name] : handles) {
    if (returned.contains(tensor)) names.insert(name);
  }
  return names;
}

/// The host prepares an initialiser as it calls it, and that gives its handles a size.
bool has_been_called(host::Context& initialiser) {
  return std::ranges::any_of(host::find_handles(initialiser), [&](const auto& handle) {
    return initialiser.tensors[handle.first].bytes > 0;
  });
}

/// Those that no claim could take from the CPU.
Names variables_out_of_reach(const host::Subgraphs& subgraphs) {
  Names all;
  Names names;
  bool has_numbers = false;
  for (host::Context* const subgraph : subgraphs.contexts()) {
    CpuNeeds needs = needs_of_all(*subgraph);
    has_numbers |= needs.has_numbers;
    all.merge(needs.variables);
    names.merge(returned_variables(*subgraph));
    for (const int index : needs.initialisers) {
      host::Context* const initialiser = subgraphs.find(index);
      if (initialiser == nullptr || !has_been_called(*initialiser)) continue;
      names.insert(import::initialiser_name(index));
      names.merge(needs_of_all(*initialiser).variables);
    }
  }
  return has_numbers ? all : names;
}

/// Adds what the claims leave to the CPU when they follow `homes`.
void try_claims(const host::Subgraphs& subgraphs, const Options& options, Device& device,
                VariableHomes& homes) {
  std::map<const host::Context*, Claim> claims;
  std::set<const host::Context*> inlined;
  for (host::Context* const subgraph : subgraphs.contexts()) {
    inlined.merge(claims.emplace(subgraph, Claim::make(*subgraph, options, device, homes))
                      .first->second.inlined());
  }
  std::deque<host::Context*> pending;
  std::ranges::copy_if(subgraphs.contexts(), std::back_inserter(pending),
                       [&](const host::Context* one) { return !inlined.contains(one); });
  homes.called.clear();
  for (; !pending.empty(); pending.pop_front()) {
    host::Context* const subgraph = pending.front();
    if (subgraph == nullptr || !homes.called.insert(subgraph).second) continue;
    const Claim& claim = claims.at(subgraph);
    // One that is also inlined is taken whole or not at all.
    const bool is_left = inlined.contains(subgraph) && !claim.declined().empty();
    CpuNeeds needs(*subgraph, [&](int node) { return is_left || !claim.takes(node); });
    homes.on_cpu.merge(needs.variables);
    for (const int callee : needs.callees) pending.push_back(subgraphs.find(callee));
  }
}

}  // namespace

bool has_variables(host::Context& context, const Claim& claim) {
  return !needs_of_all(context).variables.empty() ||
         import::uses_variables(claim.ops_for(claim.nodes()));
}

VariableHomes choose_homes(host::Context& context, const Options& options, Device& device) {
  const host::Subgraphs subgraphs(context);
  VariableHomes homes{.on_cpu = variables_out_of_reach(subgraphs)};
  while (!homes.is_settled) {
    const size_t before = homes.on_cpu.size();
    try_claims(subgraphs, options, device, homes);
    homes.is_settled = homes.on_cpu.size() == before;
  }
  return homes;
}

void require_homes_kept(host::Context& context, const Claim& claim, const VariableHomes& homes) {
  if (!homes.called.contains(&context)) return;
  std::set<int> declined;
  for (const DeclinedOp& op : claim.declined()) declined.insert(op.node);
  const CpuNeeds needs(context, [&](int node) { return declined.contains(node); });
  for (const std::string& name : needs.variables) {
    require(homes.on_cpu.contains(name),
            "the device keeps {}, and with these shapes the CPU would need it", name);
  }
}

}  // namespace litejet
