// Building loops. A step is written in the graph around it, and moves to a graph of its own when
// the loop is closed. What depends on no carried value stays outside, and is computed once.
#pragma once

#include <functional>

#include "graph/ops.h"

namespace litejet::graph {

/// A value that passes from each step to the next.
struct Carry {
  Tensor initial;
  Tensor current;  ///< Stands for it at the start of a step
  Tensor next;
};

class OpenLoop {
 public:
  /// Gives the `current` of a new carried value. It stays the same unless it is advanced.
  Tensor carry(Tensor initial);
  void advance(Tensor current, Tensor next);

  /// For how many steps from the first a boolean is true, up to `most`. Nothing unless it follows
  /// from counters and constants alone.
  std::optional<int64_t> steps_that_keep(Tensor condition, int64_t most) const;

  /// The loop takes `steps` steps, or ends sooner if the carried boolean `goes_on` is false.
  void close(int64_t steps, std::optional<Tensor> goes_on = {});
  /// Of a closed loop.
  Tensor result(Tensor current) const;

 private:
  std::vector<Carry> carries_;
  Tensors results_;
};

/// The values after `steps` steps. `step` is given the number of the step, as an Int32 scalar.
Tensors repeat(int64_t steps, const Tensors& initial,
               const std::function<Tensors(Tensor step, const Tensors& values)>& advance);

/// The nodes from `first` to `end`, which are to run only if a boolean scalar is true.
struct Branch {
  Tensor is_taken;
  NodeId first = 0;
  NodeId end = 0;
  Tensors results;
};

/// The results of the one branch that is taken. All give the same types and shapes.
Tensors choose(const std::vector<Branch>& branches);

}  // namespace litejet::graph
