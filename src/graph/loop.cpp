#include "graph/loop.h"

#include <algorithm>

#include "base/error.h"
#include "graph/counters.h"
#include "graph/loop_body.h"

namespace litejet::graph {
namespace {

Tensor stand_in(Tensor initial) {
  return initial.graph().add(Carried{}, {}, initial.type(), initial.shape());
}

auto find_carry(auto& carries, Tensor current) {
  return std::ranges::find(carries, current.id(),
                           [](const Carry& one) { return one.current.id(); });
}

/// Whether computing it in vain costs less than passing over it.
bool is_cheap(const Branch& branch) {
  constexpr int64_t kMostWork = 1 << 20;
  const Graph& graph = branch.is_taken.graph();
  int64_t work = 0;
  for (NodeId id = branch.first; id < branch.end; ++id) {
    const Node& node = graph[id];
    if (node.is<Loop>()) return false;
    if (node.is<Constant, Reshape, Strided>()) continue;
    const int64_t depth =
        node.is_weighted_sum() ? graph[node.inputs[1]].size() / node.shape.back() : 1;
    work += node.size() * depth;
  }
  return work <= kMostWork;
}

/// A branch is a loop of at most one step.
Tensors run_if_taken(const Branch& branch, Tensors results) {
  std::vector<Carry> carries{{branch.is_taken, stand_in(branch.is_taken), branch.is_taken}};
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].size() > 0)
      carries.push_back({results[i], stand_in(results[i]), branch.results[i]});
  }
  carries[0].next = scalar_like(branch.is_taken, 0);
  std::vector<bool> inside(branch.is_taken.graph().size());
  for (NodeId id = branch.first; id < branch.end; ++id) inside[id] = true;
  const Tensors after = add_loop({.steps = 1, .is_conditional = true}, carries, inside);
  auto next = after.begin();
  for (Tensor& result : results) {
    if (result.size() > 0) result = *++next;
  }
  return results;
}

}  // namespace

Tensor OpenLoop::carry(Tensor initial) {
  const Tensor current = stand_in(initial);
  if (initial.size() > 0) carries_.push_back({initial, current, current});
  return current;
}

void OpenLoop::advance(Tensor current, Tensor next) {
  require(next.type() == current.type() && next.shape() == current.shape(),
          "a step turns a value of shape {} into one of shape {}", describe(current.shape()),
          describe(next.shape()));
  if (current.size() > 0) find_carry(carries_, current)->next = next;
}

std::optional<int64_t> OpenLoop::steps_that_keep(Tensor condition, int64_t most) const {
  return count_steps_that_keep(carries_, condition, most);
}

void OpenLoop::close(int64_t steps, std::optional<Tensor> goes_on) {
  if (carries_.empty()) return;
  if (goes_on) std::iter_swap(carries_.begin(), find_carry(carries_, *goes_on));
  results_ = add_loop({.steps = steps, .is_conditional = goes_on.has_value()}, carries_,
                      find_varying(carries_));
}

Tensor OpenLoop::result(Tensor current) const {
  if (current.size() == 0) return current;
  return results_.at(static_cast<size_t>(find_carry(carries_, current) - carries_.begin()));
}

Tensors repeat(int64_t steps, const Tensors& initial,
               const std::function<Tensors(Tensor step, const Tensors& values)>& advance) {
  const Tensor zero = scalar(initial.front().graph(), Type::Int32, {});
  if (steps <= 1) return steps == 1 ? advance(zero, initial) : initial;
  OpenLoop loop;
  const Tensor step = loop.carry(zero);
  Tensors values;
  for (const Tensor value : initial) values.push_back(loop.carry(value));
  const Tensors next = advance(step, values);
  loop.advance(step, step + 1);
  for (size_t i = 0; i < values.size(); ++i) loop.advance(values[i], next[i]);
  loop.close(steps);
  for (Tensor& value : values) value = loop.result(value);
  return values;
}

Tensors choose(const std::vector<Branch>& branches) {
  Tensors results;
  for (const Branch& branch : branches) {
    if (!is_cheap(branch)) continue;
    if (results.empty()) {
      results = branch.results;
      continue;
    }
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = select(branch.is_taken, branch.results[i], results[i]);
  }
  for (size_t i = results.size(); i < branches.front().results.size(); ++i) {
    const Tensor model = branches.front().results[i];
    results.push_back(broadcast(scalar_like(model, 0), model.shape()));
  }
  for (const Branch& branch : branches) {
    if (!is_cheap(branch)) results = run_if_taken(branch, std::move(results));
  }
  return results;
}

}  // namespace litejet::graph
