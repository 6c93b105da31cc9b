#include "import/carried_state.h"

#include "import/decomposition.h"

namespace litejet::import {
namespace {

/// For each output, the positions of the inputs whose elements it may keep.
std::vector<std::vector<size_t>> kept_inputs(const Op& op) {
  if (op.bodies().size() != 1) {
    if (op.name() == "DYNAMIC_UPDATE_SLICE" || op.name() == "RESHAPE") return {{0}};
    // A ring buffer is written through a mask.
    if (op.name() == "SELECT" || op.name() == "SELECT_V2") return {{1, 2}};
    return {};
  }
  const Decomposition* const body = op.bodies().front().get();
  std::map<int, std::set<int>> inside = carried_state(body->ops);
  std::vector<std::vector<size_t>> kept;
  for (const TensorInfo& result : body->results) {
    std::vector<size_t>& positions = kept.emplace_back();
    for (size_t i = 0; i < body->parameters.size(); ++i) {
      const int parameter = body->parameters[i];
      if (parameter == result.index || inside[result.index].contains(parameter))
        positions.push_back(i);
    }
  }
  return kept;
}

}  // namespace

std::map<int, std::set<int>> carried_state(const Ops& ops) {
  std::map<int, std::set<int>> sources;
  for (const auto& op : ops) {
    const std::vector<std::vector<size_t>> kept = kept_inputs(*op);
    for (size_t i = 0; i < op->outputs().size(); ++i) {
      std::set<int> own;
      for (const size_t position : i < kept.size() ? kept[i] : std::vector<size_t>()) {
        if (!op->has_input(position) || op->input(position).constant) continue;
        const int input = op->input(position).index;
        const auto made = sources.find(input);
        own.merge(made != sources.end() ? std::set(made->second) : std::set{input});
      }
      sources[op->output(i).index] = std::move(own);
    }
  }
  return sources;
}

}  // namespace litejet::import
