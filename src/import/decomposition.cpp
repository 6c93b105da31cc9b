#include "import/decomposition.h"

#include <algorithm>

#include "host/subgraph_ends.h"
#include "host/subgraphs.h"
#include "import/shape_operands.h"

namespace litejet::import {
namespace {

/// Ends the import of a composite that calls itself.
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

}  // namespace

Decomposition::Decomposition(const Op& composite, const Site& site, const host::Node& node,
                             int index) {
  require(site.depth < kMaxNesting, "composites nest more than {} deep", kMaxNesting);
  host::Context* context = nullptr;
  require(site.context.acquire_subgraph(&site.context, index, &context) == host::Status::Ok,
          "its decomposition is missing");
  const auto release = [index](host::Context* owner) { owner->release_subgraph(owner, index); };
  const std::unique_ptr<host::Context, decltype(release)> acquired(&site.context, release);
  subgraph = context;

  const host::SubgraphEnds ends = host::subgraph_ends(site.context, node, *context);
  parameters = ends.inputs;
  Site inside{.context = *context, .depth = site.depth + 1};
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i] == host::kAbsent) continue;
    const TensorInfo& operand = composite.input(i);
    require(context->tensors[parameters[i]].type == site.context.tensors[operand.index].type,
            "input {} has another type in its decomposition", i);
    if (operand.constant) inside.constants[parameters[i]] = &operand;
  }
  ops = import_ops(inside);
  for (const int tensor : ends.outputs) {
    const size_t i = results.size();
    require(results.emplace_back(inside.tensor(tensor)).type == composite.output(i).type,
            "output {} has another type in its decomposition", i);
  }
  require_self_contained(*this);
}

void for_each_inlined(const Op& op, const std::function<void(const Op&)>& visit) {
  visit(op);
  if (op.body() == nullptr) return;
  for (const auto& inner : op.body()->ops) for_each_inlined(*inner, visit);
}

}  // namespace litejet::import
