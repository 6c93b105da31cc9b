// WHILE. Its body is planned once, unless its shapes change from step to step: then the host must
// be able to count the steps, and each is lowered on its own.
#include <algorithm>

#include "graph/loop.h"
#include "import/control_flow.h"
#include "import/limits.h"
#include "import/shape_operands.h"

namespace litejet::import {
namespace {

using Values = std::vector<Padded>;

struct While {
  const Decomposition& condition;
  const Decomposition& body;
  int64_t max_steps = 0;

  bool carries(size_t i) const {
    return body.results[i].index != body.parameters[i] && !body.results[i].is(kHandle);
  }

  Tensor goes_on(const Scope& scope, const Values& values) const {
    return folded(reshape(scope.lower_inline(condition, values).front(), {}));
  }
};

std::optional<bool> known_truth(Tensor condition) {
  const auto known = known_values(condition);
  return known ? std::optional(known->front().bits != 0) : std::nullopt;
}

/// The CPU takes a scalar and a vector of one for the same.
bool keeps_shape(const Shape& before, const Shape& after) {
  return before == after || (element_count(after) == 1 && before.size() + after.size() == 1 &&
                             element_count(before) == 1);
}

class Roller {
 public:
  Roller(const Scope& scope, const While& loop)
      : scope_(scope), while_(loop), lowered_(scope.lowered()), checks_(lowered_) {}

  /// Nothing if a step changes a shape.
  std::optional<Values> run(Values values, Tensor starts) {
    const std::map<std::string, Tensor> variables = lowered_.variables;
    std::map<std::string, Tensor> carried_variables;
    for (const std::string& name : assigned_variables(scope_.op()))
      carried_variables[name] = lowered_.variables[name] = loop_.carry(variables.at(name));
    for (size_t i = 0; i < values.size(); ++i) {
      if (while_.carries(i)) values[i] = {loop_.carry(values[i]), values[i].lengths()};
    }
    const int open_loops = lowered_.open_loops;
    const Values next = scope_.lower_inline(while_.body, values);
    const Tensor goes_on = while_.goes_on(scope_, next);
    for (size_t i = 0; i < values.size(); ++i) {
      if (while_.carries(i) && !try_advance(values[i], next[i])) return undo(variables);
    }
    for (const auto& [name, current] : carried_variables) {
      if (!try_advance(current, lowered_.variables.at(name))) return undo(variables);
    }
    close(starts, goes_on, lowered_.open_loops > open_loops);
    for (const auto& [name, current] : carried_variables)
      lowered_.variables[name] = loop_.result(current);
    for (size_t i = 0; i < values.size(); ++i) {
      if (!while_.carries(i)) continue;
      const Padded result(loop_.result(values[i]), values[i].lengths());
      values[i] = result.is_full() ? Padded(reshape(result, next[i].shape())) : result;
    }
    return values;
  }

  /// Of a loop whose steps could not be counted.
  std::optional<Tensor> is_unfinished() const { return is_unfinished_; }

 private:
  std::nullopt_t undo(const std::map<std::string, Tensor>& variables) const {
    lowered_.variables = variables;
    return std::nullopt;
  }

  bool try_advance(const Padded& current, const Padded& next) {
    if (!current.is_full()) {
      const auto agree = [&](const Size& a, const Size& b) { return scope_.assumes_equal(a, b); };
      if (!std::ranges::equal(current.lengths(), next.lengths(), agree)) return false;
      loop_.advance(current, fit(next, current.shape()));
      return true;
    }
    if (!next.is_full() || !keeps_shape(current.shape(), next.shape())) return false;
    loop_.advance(current, reshape(next, current.shape()));
    return true;
  }

  std::optional<int64_t> count_steps(Tensor starts, Tensor goes_on) const {
    const std::optional<int64_t> more =
        known_truth(starts) ? loop_.steps_that_keep(goes_on, while_.max_steps) : std::nullopt;
    return more && *more < while_.max_steps ? std::optional(*more + 1) : std::nullopt;
  }

  void close(Tensor starts, Tensor goes_on, bool holds_open_loops) {
    const std::optional<int64_t> steps = count_steps(starts, goes_on);
    std::erase_if(lowered_.checks, [&](const auto& check) {
      return steps && loop_.steps_that_keep(check.first, *steps) == steps;
    });
    std::optional<Tensor> failure;
    if (const Tensor fresh = checks_.take_failure(); !checks_.is_empty()) {
      failure = loop_.carry(scalar_like(fresh, 0));
      const Tensor first = select(equal(*failure, 0), fresh, *failure);
      loop_.advance(*failure, first);
      goes_on = goes_on & equal(first, 0);
    }
    // An endless loop inside is waited for once, and not at every step.
    std::optional<Tensor> flag;
    if (!steps || holds_open_loops) loop_.advance(flag.emplace(loop_.carry(starts)), goes_on);
    loop_.close(steps.value_or(while_.max_steps), flag);
    if (failure) checks_.report(loop_.result(*failure));
    if (steps) return;
    is_unfinished_ = loop_.result(flag.value());
    ++lowered_.open_loops;
  }

  const Scope& scope_;
  const While& while_;
  Lowered& lowered_;
  InnerChecks checks_;
  graph::OpenLoop loop_;
  std::optional<Tensor> is_unfinished_;
};

std::optional<Values> roll(const Scope& scope, const While& loop, const Values& values,
                           Tensor starts) {
  std::optional<Roller> roller(std::in_place, scope, loop);
  std::optional<Values> results = roller->run(values, starts);
  const std::optional<Tensor> is_unfinished = roller->is_unfinished();
  roller.reset();
  if (is_unfinished) {
    scope.check(!*is_unfinished,
                text("it has not ended after {} steps, which is max_loop_steps", loop.max_steps));
  }
  return results;
}

Values unroll(const Scope& scope, const While& loop, Values values, Tensor goes_on) {
  for (int64_t step = 0; known_truth(goes_on) != false; ++step) {
    require(known_truth(goes_on).has_value(),
            "its shapes change from step to step, and the number of steps depends on data");
    require(step < loop.max_steps && scope.graph().size() <= kMaxPrimitives,
            "its shapes change from step to step, and it has not ended after {} steps", step);
    values = scope.lower_inline(loop.body, values);
    goes_on = loop.goes_on(scope, values);
  }
  return values;
}

std::set<int> carried_parameters(const While& loop, const Decomposition& part) {
  std::set<int> carried;
  for (size_t i = 0; i < part.parameters.size(); ++i) {
    if (loop.carries(i)) carried.insert(part.parameters[i]);
  }
  return carried;
}

/// Whether one plan can serve every step.
bool can_roll(const Op& op, const While& loop) {
  for (const Decomposition* part : {&loop.body, &loop.condition}) {
    ShapeOperandCheck check(carried_parameters(loop, *part));
    try {
      for (const auto& inner : part->ops) check.admit(*inner);
    } catch (const Error&) {
      return false;
    }
    const auto is_live = [&](const TensorInfo& result) { return check.is_live(result.index); };
    if (std::ranges::any_of(part->results, is_live)) return false;
  }
  const std::optional<std::vector<Shape>> shapes = likely_shapes(op, loop.body);
  for (size_t i = 0; shapes && i < shapes->size(); ++i) {
    if (loop.carries(i) && !keeps_shape(op.input(i).shape, shapes->at(i))) return false;
  }
  return true;
}

/// Adds the positions of the parameters from which the host can work out `needed`, and all shapes.
void add_sources(const Decomposition& part, std::set<int> needed, std::set<size_t>& positions) {
  needed.merge(tensors_that_decide_shapes(part.ops));
  for (size_t i = part.ops.size(); i-- > 0;) {
    const Op& op = *part.ops[i];
    const auto is_needed = [&](const TensorInfo& output) { return needed.contains(output.index); };
    if (!op.reads_elements() || std::ranges::none_of(op.outputs(), is_needed)) continue;
    require(op.can_fold(), "its shapes change from step to step, and {} decides them", op.name());
    for (const std::optional<TensorInfo>& input : op.inputs()) {
      if (input) needed.insert(input->index);
    }
  }
  for (size_t i = 0; i < part.parameters.size(); ++i) {
    if (needed.contains(part.parameters[i])) positions.insert(i);
  }
}

void expect_countable(Op& op, const While& loop) {
  std::set<size_t> counters;
  add_sources(loop.condition, {loop.condition.results.front().index}, counters);
  for (size_t known = SIZE_MAX; known != counters.size();) {
    known = counters.size();
    std::set<int> needed;
    for (const size_t i : counters) needed.insert(loop.body.results[i].index);
    add_sources(loop.body, needed, counters);
  }
  for (const size_t i : counters) {
    require(op.input(i).constant || op.input(i).is(kInteger | kBool),
            "its shapes change from step to step, and the number of steps depends on data");
    op.sets_shape(i, kAnyKind);
  }
}

}  // namespace

Lowering import_while(Op& op) {
  require(op.callees().size() == 2, "its attributes are missing");
  const While loop{op.decompose(op.callees()[0], Role::Condition),
                   op.decompose(op.callees()[1], Role::Step), op.max_loop_steps()};
  for (size_t i = 0; i < op.inputs().size(); ++i)
    require(op.input(i).variable == loop.body.results[i].variable,
            "its steps exchange variables' handles");
  const bool rolls = can_roll(op, loop);
  if (!rolls) expect_countable(op, loop);
  for (const Decomposition* part : {&loop.condition, &loop.body})
    pass_on_shape_operands(op, *part, rolls ? carried_parameters(loop, *part) : std::set<int>());
  return [loop, rolls](Scope& scope) {
    const Values operands = scope.stored_inputs();
    const Tensor starts = loop.goes_on(scope, operands);
    std::optional<Values> results;
    if (rolls && known_truth(starts) != false) results = roll(scope, loop, operands, starts);
    if (!results) results = unroll(scope, loop, operands, starts);
    const std::vector<size_t>& positions = scope.op().output_positions();
    for (size_t i = 0; i < positions.size(); ++i) scope.set(results->at(positions[i]), i);
  };
}

}  // namespace litejet::import
