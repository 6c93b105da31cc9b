#include "import/decomposition.h"

#include <algorithm>

#include "host/subgraph_ends.h"
#include "host/subgraphs.h"
#include "import/shape_operands.h"

namespace litejet::import {
namespace {

/// Ends the import of a subgraph that calls itself.
constexpr int kMaxNesting = 16;

Ops import_ops(const Site& site) {
  Ops ops;
  ShapeOperandCheck shape_operands;
  host::for_each_model_node(
      site.context, [&](int index, const auto& node, const auto& registration) {
        try {
          ops.push_back(std::make_shared<const Op>(site, index, node, registration));
          shape_operands.admit(*ops.back());
        } catch (const Error& error) {
          fail("{} in its decomposition: {}", op_name(node, registration), error.what());
        }
      });
  return ops;
}

void require_self_contained(const Decomposition& body) {
  std::set<int> known(body.parameters.begin(), body.parameters.end());
  const auto require_known = [&](const TensorInfo& tensor) {
    require(tensor.constant || known.contains(tensor.index),
            "its decomposition keeps state in tensor {}", tensor.index);
  };
  for (const auto& op : body.ops) {
    require(op->updated().empty(), "{} in its decomposition keeps state", op->name());
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (input) require_known(*input);
    }
    for (const TensorInfo& output : op->outputs()) known.insert(output.index);
  }
  std::ranges::for_each(body.results, require_known);
}

void require_result_types(const Op& caller, const Decomposition& body, Role role) {
  if (role == Role::Condition) {
    require(body.results.front().is(kBool), "its condition is not a boolean");
    return;
  }
  for (size_t i = 0; i < caller.outputs().size(); ++i) {
    require(body.results[caller.output_positions()[i]].type == caller.output(i).type,
            "output {} has another type in its decomposition", i);
  }
  for (size_t i = 0; role == Role::Step && i < body.results.size(); ++i)
    require(body.results[i].type == caller.input(i).type, "a step changes the type of input {}", i);
}

}  // namespace

Decomposition::Decomposition(const Op& caller, const Site& site, const host::Node& node, int index,
                             Role role) {
  require(site.depth < kMaxNesting, "subgraphs nest more than {} deep", kMaxNesting);
  host::Context* context = nullptr;
  require(site.context.acquire_subgraph(&site.context, index, &context) == host::Status::Ok,
          "its decomposition is missing");
  const auto release = [index](host::Context* owner) { owner->release_subgraph(owner, index); };
  const std::unique_ptr<host::Context, decltype(release)> acquired(&site.context, release);
  subgraph = context;

  const size_t skipped = role == Role::Branch ? 1 : 0;
  const host::SubgraphEnds ends =
      host::subgraph_ends(site.context, *context, node.inputs->items().size() - skipped,
                          role == Role::Condition ? 1 : node.outputs->items().size());
  parameters.assign(skipped, host::kAbsent);
  parameters.insert(parameters.end(), ends.inputs.begin(), ends.inputs.end());
  require(role != Role::Step || ends.outputs.size() == parameters.size(),
          "it has other numbers of inputs and outputs");
  std::map<int, const TensorInfo*> constants;
  std::map<int, std::string> handles;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i] == host::kAbsent) continue;
    const TensorInfo& operand = caller.input(i);
    require(context->tensors[parameters[i]].type == site.context.tensors[operand.index].type,
            "input {} has another type in its decomposition", i);
    const bool may_change =
        role == Role::Condition || (role == Role::Step && ends.outputs[i] != parameters[i]);
    if (operand.is(kHandle)) {
      handles[parameters[i]] = operand.variable;
    } else if (operand.constant && !may_change) {
      constants[parameters[i]] = &operand;
    }
  }
  const Site inside{*context, site.max_loop_steps, site.depth + 1, std::move(constants),
                    host::find_handles(*context, std::move(handles))};
  ops = import_ops(inside);
  for (const int tensor : ends.outputs) results.push_back(inside.tensor(tensor));
  require_result_types(caller, *this, role);
  require_self_contained(*this);
}

void for_each_inlined(const Op& op, const std::function<void(const Op&)>& visit) {
  visit(op);
  for (const auto& body : op.bodies()) {
    for (const auto& inner : body->ops) for_each_inlined(*inner, visit);
  }
}

}  // namespace litejet::import
