#include "plan/small_loops.h"

#include <algorithm>
#include <set>

#include "plan/copies.h"

namespace litejet {
namespace {

using graph::NodeId;
using shader::BufferKind;

constexpr size_t kMaxNodes = 2000;
constexpr int kMaxThreads = 512;
constexpr double kLeastKernelCycles = 1500;
/// What a cluster's barriers add to a step.
constexpr double kClusterCycles = 1000;
/// Keeps a dispatch far shorter than a display's watchdog allows.
constexpr double kMaxKernelCycles = 2e7;
/// Steps past the end of a conditional loop still pass their barriers.
constexpr int64_t kMaxConditionalSteps = 32;

bool is_same(const kernels::Argument& a, const kernels::Argument& b) {
  if (a.index() != b.index()) return false;
  if (const auto* tensor = std::get_if<NodeId>(&a)) return *tensor == std::get<NodeId>(b);
  const auto* weights = std::get_if<kernels::Weights>(&a);
  return weights == nullptr || weights->key == std::get<kernels::Weights>(b).key;
}

/// A bound from below, by which most bodies are spared being planned twice.
bool may_be_small(const graph::Graph& body) {
  constexpr int64_t kMaxElements = 1 << 22;
  for (NodeId id = 0; id < body.size(); ++id) {
    const graph::Node& node = body[id];
    if (node.is<graph::Loop>()) return false;
    if (node.is_anchor() && body[node.inputs.back()].size() + node.size() > kMaxElements)
      return false;
  }
  return body.size() <= kMaxNodes;
}

}  // namespace

std::unique_ptr<SmallLoop> SmallLoop::make(const graph::Loop& loop, const Capabilities& device,
                                           PlanSettings settings, ProgramPool& pool,
                                           const Log& log) {
  if (loop.steps == 1 || !may_be_small(*loop.body)) return nullptr;
  settings.tuning = Tuning::None;
  std::unique_ptr<SmallLoop> best;
  for (const int groups : std::set{1, device.cluster_groups}) {
    Capabilities part = device;
    part.compute_units = groups;
    part.dispatch_cycles = 0;
    part.shares_tensors = true;
    part.async_copy = part.tensor_tiles = false;
    auto small = std::make_unique<SmallLoop>(select_kernels(*loop.body, part, settings, pool, log),
                                             loop.is_conditional, groups, device);
    // Apart, a step has a copy and a turn of the loop too, and each kernel waits for memory.
    const double apart = static_cast<double>(small->body_.kernels.size() + 3) *
                         (device.dispatch_cycles + kLeastKernelCycles);
    if (small->step_cycles_ < (best ? best->step_cycles_ : apart) && small->fits(device))
      best = std::move(small);
  }
  return best;
}

SmallLoop::SmallLoop(Selection body, bool is_conditional, int groups, const Capabilities& device)
    : body_(std::move(body)),
      repetition_{.groups = groups},
      step_cycles_(groups > 1 ? kClusterCycles : 0) {
  if (is_conditional) repetition_.goes_on = in_shared_memory(body_.graph.inputs()[0]);
  for (const SelectedKernel& part : body_.kernels) {
    const shader::Kernel& kernel = part.built.kernel;
    const int64_t useful = std::min<int64_t>(kernel.threads * kernel.groups,
                                             std::min(device.max_threads, kMaxThreads));
    repetition_.threads = std::max(
        {repetition_.threads, kernel.threads, device.runs_on_cpu ? 1 : static_cast<int>(useful)});
    repetition_.step.push_back(stage_for(part.built));
    step_cycles_ += part.estimated_cycles;
  }
  if (device.matrix_tiles)
    repetition_.threads = static_cast<int>(round_up(repetition_.threads, device.subgroup_size));
  add_carrying(device);
  most_steps_ = std::min({device.max_loop_iterations / loop_iterations(repeat(repetition_, 1)),
                          static_cast<int64_t>(kMaxKernelCycles / (step_cycles_ + 1)),
                          is_conditional ? kMaxConditionalSteps : INT32_MAX});
}

bool SmallLoop::fits(const Capabilities& device) const {
  const auto can_play = [&](const shader::Stage& stage) {
    return can_be_stage(stage.kernel, repetition_.groups > 1);
  };
  return std::ranges::all_of(repetition_.step, can_play) && most_steps_ > 1 &&
         std::ssize(arguments_) <= device.max_buffers &&
         repeat(repetition_, 1).shared_bytes() <= device.max_shared_bytes;
}

SelectedKernel SmallLoop::kernel(int64_t steps) const {
  SelectedKernel whole{.built = {repeat(repetition_, steps), arguments_},
                       .estimated_cycles = step_cycles_ * static_cast<double>(steps)};
  for (const SelectedKernel& part : body_.kernels) add_step(whole.step, part.step, ", then ");
  whole.step.schedule = text("loop of {} steps in {}x{} threads: {}", steps, repetition_.groups,
                             repetition_.threads, whole.step.schedule);
  return whole;
}

int64_t SmallLoop::bytes_of(NodeId tensor) const {
  return round_up(byte_count(body_.fusion.storage[tensor], body_.graph[tensor].size()),
                  shader::kWidestAccess);
}

int SmallLoop::in_shared_memory(NodeId tensor) {
  const auto [entry, is_new] = shared_.try_emplace(tensor, repetition_.buffers.size());
  if (is_new) repetition_.buffers.push_back({BufferKind::Shared, bytes_of(tensor)});
  return entry->second;
}

int SmallLoop::as_argument(const kernels::Argument& argument, shader::Buffer buffer) {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (is_same(arguments_[i], argument)) return argument_buffers_[i];
  }
  arguments_.push_back(argument);
  argument_buffers_.push_back(static_cast<int>(repetition_.buffers.size()));
  repetition_.buffers.push_back(buffer);
  return argument_buffers_.back();
}

shader::Stage SmallLoop::stage_for(const kernels::BuiltKernel& built) {
  const graph::Graph& graph = body_.graph;
  // What no step changes, and what no step reads, stays in the device's memory.
  const auto stays_outside = [&](NodeId tensor) {
    if (graph[tensor].is<graph::Input>())
      return graph[tensor].as<graph::Input>().index >= graph.outputs().size();
    const auto carried =
        static_cast<size_t>(std::ranges::find(graph.outputs(), tensor) - graph.outputs().begin());
    return carried < graph.outputs().size() && is_carried_in_place(body_, carried) &&
           !shared_.contains(graph.inputs()[carried]) && !is_read(body_, tensor);
  };
  shader::Stage stage{built.kernel};
  auto argument = built.arguments.begin();
  for (const shader::Buffer& buffer : built.kernel.buffers) {
    if (buffer.kind == BufferKind::Shared) continue;
    const auto* const tensor = std::get_if<NodeId>(&*argument);
    stage.buffers.push_back(tensor != nullptr && !stays_outside(*tensor)
                                ? in_shared_memory(*tensor)
                                : as_argument(*argument, buffer));
    ++argument;
  }
  return stage;
}

void SmallLoop::add_carrying(const Capabilities& device) {
  Capabilities unbounded = device;
  unbounded.max_buffers = INT32_MAX;
  unbounded.max_threads = repetition_.threads;
  std::vector<int64_t> sizes;
  std::vector<int64_t> copied_sizes;
  shader::Stage load;
  shader::Stage store;
  shader::Stage carry;
  for (size_t i = 0; i < body_.graph.outputs().size(); ++i) {
    const NodeId input = body_.graph.inputs()[i];
    const NodeId output = body_.graph.outputs()[i];
    if (!shared_.contains(output)) continue;
    const bool is_in_place = is_carried_in_place(body_, i) && !shared_.contains(input);
    const int inside = in_shared_memory(is_in_place ? output : input);
    const int outside = as_argument(input, {BufferKind::Output, bytes_of(input)});
    sizes.push_back(bytes_of(input));
    load.buffers.insert(load.buffers.end(), {outside, inside});
    store.buffers.insert(store.buffers.end(), {inside, outside});
    if (is_in_place) continue;
    copied_sizes.push_back(bytes_of(input));
    carry.buffers.insert(carry.buffers.end(), {in_shared_memory(output), inside});
  }
  if (sizes.empty()) return;
  load.kernel = store.kernel = copy_kernel(sizes, unbounded);
  repetition_.before.push_back(std::move(load));
  repetition_.after.push_back(std::move(store));
  if (copied_sizes.empty()) return;
  carry.kernel = copy_kernel(copied_sizes, unbounded);
  repetition_.step.push_back(std::move(carry));
}

}  // namespace litejet
