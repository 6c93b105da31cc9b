#include "plan/probe.h"

#include <array>

#include "base/error.h"
#include "graph/ops.h"
#include "plan/planner.h"

namespace litejet {

Plan make_probe_plan(ProgramPool& pool) {
  graph::Graph graph;
  graph.add_output(graph.add_input(Type::Float32, {4}) * 2 + 1);
  return make_plan(graph, {}, pool, Log());
}

void run_probe(Executable& probe) {
  std::array<float, 4> input{1, 2, 3, 4};
  std::array<float, 4> output{};
  Traffic traffic;
  const bool has_run =
      probe.run(std::array{Place{input.data()}, Place{output.data()}}, Wait::Block, traffic);
  require(has_run && output == std::array<float, 4>{3, 5, 7, 9},
          "a test kernel gave a wrong answer");
}

}  // namespace litejet
