#include "validation/first_difference.h"

#include <algorithm>
#include <set>

#include "runtime/model_editor.h"

namespace litejet::validation {
namespace {

using runtime::items;

/// The numbers that the first `count` ops compute from the inputs, and hand on to the rest.
std::vector<int> tensors_crossing(const Model& model, size_t count) {
  const schema::SubGraph& graph = runtime::subgraph(model);
  const auto ops = items(graph.operators());
  const std::vector<int> inputs = items(graph.inputs());
  std::vector<int> needed = items(graph.outputs());
  std::set<int> varying(inputs.begin(), inputs.end());
  for (size_t i = 0; i < ops.size(); ++i) {
    const std::vector<int> reads = items(ops[i]->inputs());
    if (i >= count) {
      needed.insert(needed.end(), reads.begin(), reads.end());
    } else if (std::ranges::any_of(reads, [&](int tensor) { return varying.contains(tensor); })) {
      for (const int tensor : items(ops[i]->outputs())) varying.insert(tensor);
    }
  }
  varying.erase(host::kAbsent);
  for (const int tensor : inputs) varying.erase(tensor);
  std::vector<int> crossing;
  std::ranges::copy_if(varying, std::back_inserter(crossing),
                       [&](int tensor) { return std::ranges::count(needed, tensor) > 0; });
  return crossing;
}

/// A tensor that is wrong after the first `count` ops, if there is one.
std::optional<OutputVerdict> difference_after(const Model& model, const Setup& setup,
                                              const Samples& samples, size_t count) {
  const std::vector<int> crossing = tensors_crossing(model, count);
  if (crossing.empty()) return std::nullopt;
  auto ops = items(runtime::subgraph(model).operators());
  ops.resize(count);
  const Model start = runtime::excerpt(model, runtime::subgraph(model), ops, crossing);
  Runner runner(start, setup);
  const Samples actual = runner.run_all(samples);
  const Answers answers = Reference(start).answer(samples);
  const Rounding rounding{runner.allows_16_bits(), has_quantized_tensors(model)};
  for (size_t k = 0; k < crossing.size(); ++k) {
    const OutputVerdict verdict = judge(actual, answers, k, rounding);
    if (verdict.differs) return verdict;
  }
  return std::nullopt;
}

}  // namespace

std::optional<OpVerdict> find_first_difference(const Model& model, const Setup& setup,
                                               const Samples& samples,
                                               const std::function<void(size_t)>& on_step) {
  if (auto alone = check_layers(model, setup, samples).first_wrong) return alone;
  const auto ops = items(runtime::subgraph(model).operators());
  const auto try_first = [&](size_t count) {
    on_step(count);
    return difference_after(model, setup, samples, count);
  };
  size_t good = 0;
  size_t bad = ops.size();
  std::optional<OutputVerdict> wrong = try_first(bad);
  if (!wrong) return std::nullopt;
  while (bad - good > 1) {
    const size_t middle = (good + bad) / 2;
    const std::optional<OutputVerdict> found = try_first(middle);
    (found ? bad : good) = middle;
    if (found) wrong = found;
  }
  return OpVerdict{good, runtime::op_name(model, *ops[good]), *wrong};
}

}  // namespace litejet::validation
