#include "plan/probe.h"

#include <algorithm>
#include <array>

#include "graph/ops.h"
#include "plan/known_answers.h"
#include "shader/print.h"

namespace litejet {
namespace {

Region add_slot(Plan& plan, Slot::Kind kind, const shader::Buffer& buffer) {
  plan.slots.push_back({kind, buffer.bytes});
  return {plan.slots.size() - 1, 0, buffer.bytes};
}

/// It computes 2x + 1, and has one more input and output for each of `answers`.
CompiledPlan make_probe_plan(const std::vector<KnownAnswer>& answers, ProgramPool& pool) {
  const Capabilities& device = pool.device().capabilities();
  graph::Graph graph;
  graph.add_output(graph.add_input(Type::Float32, {4}) * 2 + 1);
  Plan plan = make_plan(graph, {}, pool, Log());
  for (const KnownAnswer& answer : answers) {
    const shader::Kernel kernel = answer.kernel(device);
    const Region given = add_slot(plan, Slot::Kind::Input, kernel.buffers[0]);
    const Region results = add_slot(plan, Slot::Kind::Output, kernel.buffers[1]);
    plan.inputs.emplace_back(given.block);
    plan.outputs.push_back({.shape = {results.bytes / 4}, .slot = results.block});
    plan.dispatches.push_back(
        {.program = plan.sources.size(), .arguments = {given, results}, .written = {1}});
    plan.steps.push_back({answer.name});
    plan.sources.push_back(shader::print(kernel, device));
  }
  Programs programs = pool.compile(plan.sources);
  return {std::move(plan), std::move(programs)};
}

/// Gives those of `answers` that came out wrong.
std::vector<KnownAnswer> run_probe(Executable& probe, const std::vector<KnownAnswer>& answers,
                                   const Capabilities& device) {
  std::array<float, 4> input{1, 2, 3, 4};
  std::array<float, 4> output{};
  KnownAnswer::Words given = KnownAnswer::given(device);
  std::vector<Place> places(1 + answers.size(), {given.data()});
  places[0] = {input.data()};
  places.push_back({output.data()});
  std::vector<KnownAnswer::Words> results(answers.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    results[i].resize(answers[i].expected(given, device).size());
    places.push_back({results[i].data()});
  }
  Traffic traffic;
  require(probe.run(places, Wait::Block, traffic) && output == std::array<float, 4>{3, 5, 7, 9},
          "a test kernel gave a wrong answer");
  std::vector<KnownAnswer> wrong;
  for (size_t i = 0; i < answers.size(); ++i) {
    if (results[i] != answers[i].expected(given, device)) wrong.push_back(answers[i]);
  }
  return wrong;
}

std::string describe(const Capabilities& device) {
  std::string all =
      text("{} units, {} threads in subgroups of {}, {} bytes shared, {} buffers of {} bytes",
           device.compute_units, device.max_threads, device.subgroup_size, device.max_shared_bytes,
           device.max_buffers, device.max_buffer_bytes);
  for (const KnownAnswer& answer : known_answers_for(device)) all += text(", {}", answer.name);
  return all;
}

}  // namespace

void probe_device(ProgramPool& pool, const Obtain& obtain, const Log& log) {
  Device& device = pool.device();
  const auto switch_off = [&](const KnownAnswer& answer, std::string_view cause) {
    log(LogLevel::Info, "{} is switched off: {}", answer.name, cause);
    Capabilities lowered = device.capabilities();
    answer.switch_off(lowered);
    device.lower_capabilities(lowered);
  };
  while (true) {
    const std::vector<KnownAnswer> answers = known_answers_for(device.capabilities());
    try {
      const auto probe = obtain([&] { return make_probe_plan(answers, pool); });
      const auto wrong = run_probe(*probe, answers, device.capabilities());
      if (wrong.empty()) return log(LogLevel::Debug, "{}", describe(device.capabilities()));
      for (const KnownAnswer& one : wrong) switch_off(one, "its test kernel gave a wrong answer");
    } catch (const RefusedKernel& refusal) {
      const auto refused = std::ranges::find(answers, refusal.kernel(), &KnownAnswer::name);
      if (refused == answers.end()) throw;
      switch_off(*refused, refusal.what());
    }
  }
}

}  // namespace litejet
