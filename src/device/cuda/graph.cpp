#include "device/cuda/graph.h"

#include <algorithm>

#include "base/integers.h"
#include "device/cuda/prefetch.h"
#include "device/dependencies.h"
#include "shader/print.h"

namespace litejet::cuda {
namespace {

/// Counts down from `steps`, or from where it was if that is zero. `goes_on` may be null. It is
/// PTX, so that a start from the cache needs no NVRTC.
constexpr std::string_view kSteering = R"(.version 7.0
.target sm_50
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry steer(.param .u64 loop, .param .u64 counter, .param .u64 goes_on,
                      .param .u64 steps) {
  .reg .u64 %loop, %counter, %flag, %left;
  .reg .u32 %value;
  .reg .pred %p;
  ld.param.u64 %loop, [loop];
  ld.param.u64 %counter, [counter];
  ld.param.u64 %flag, [goes_on];
  ld.param.u64 %left, [steps];
  mov.u32 %value, 1;
  setp.ne.u64 %p, %flag, 0;
  @%p ld.u8 %value, [%flag];
  setp.eq.u64 %p, %left, 0;
  @%p ld.u64 %left, [%counter];
  @%p sub.u64 %left, %left, 1;
  st.u64 [%counter], %left;
  setp.eq.u64 %p, %left, 0;
  @%p mov.u32 %value, 0;
  {
    .param .b64 handle;
    .param .b32 value;
    st.param.b64 [handle], %loop;
    st.param.b32 [value], %value;
    call.uni cudaGraphSetConditional, (handle, value);
  }
  ret;
}
)";

Pointer address_of(const Region& region, std::span<const Pointer> addresses) {
  return addresses[region.block] + static_cast<Pointer>(region.offset);
}

std::vector<uint64_t> pointers_of(const Dispatch& dispatch, std::span<const Pointer> addresses,
                                  std::span<const Region> prefetched) {
  std::vector<uint64_t> pointers;
  for (const Region& argument : dispatch.arguments)
    pointers.push_back(address_of(argument, addresses));
  for (const Region& region : prefetched) {
    const auto start = static_cast<int64_t>(address_of(region, addresses));
    const int64_t first = round_up(start, shader::kPrefetchedPage);
    pointers.push_back(
        static_cast<uint64_t>(first + (start + region.bytes - first) / shader::kPrefetchedPage));
  }
  pointers.resize(dispatch.arguments.size() + shader::kPrefetches);
  return pointers;
}

}  // namespace

Launch::Launch(const Program& program, std::vector<uint64_t> given)
    : parameters(static_cast<const CudaProgram&>(program).launch()),
      values(std::move(given)),
      maps(static_cast<const CudaProgram&>(program).tensor_maps(values)) {
  for (uint64_t& value : values) arguments.push_back(&value);
  for (TensorMap& map : maps) arguments.push_back(&map);
  parameters.arguments = arguments.data();
}

Launch::Launch(const Dispatch& dispatch, const Programs& programs,
               std::span<const Pointer> addresses, std::span<const Region> prefetched)
    : Launch(*programs[dispatch.program], pointers_of(dispatch, addresses, prefetched)) {
  parameters.grid[0] = static_cast<unsigned>(dispatch.groups);
}

std::shared_ptr<Program> load_steering(const Session& session) {
  const ByteView text = std::as_bytes(std::span(kSteering));
  Bytes terminated(text.begin(), text.end());
  terminated.emplace_back();
  return std::make_shared<CudaProgram>(session, Source{.name = "steer"}, std::move(terminated));
}

KernelGraph::KernelGraph(const Session& session, const Journey& journey, const Programs& programs,
                         std::vector<Pointer> addresses)
    : session_(session), api_(session.api), programs_(programs), addresses_(std::move(addresses)) {
  Graph graph = nullptr;
  api_.check(api_.cuGraphCreate(&graph, 0), "create a graph");
  cleanups_.add([this, graph] { api_.cuGraphDestroy(graph); });
  const auto& [uploads, dispatches, downloads] = journey;
  const Nodes arrived = add_all(graph, uploads, {}, false);
  add_all(graph, downloads, add_all(graph, dispatches, arrived, true), false);
  api_.check(api_.cuGraphInstantiateWithFlags(&executable_, graph, 0), "instantiate the graph");
  cleanups_.add([this] { api_.cuGraphExecDestroy(executable_); });
}

void KernelGraph::move_to(const std::vector<Pointer>& addresses) {
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (addresses_[i] != addresses[i]) addresses_[i] = 0;
  }
  const auto has_moved = [&](const Region& argument) { return addresses_[argument.block] == 0; };
  for (const auto& [node, dispatch, prefetched] : kernels_) {
    if (std::ranges::none_of(dispatch->arguments, has_moved) &&
        std::ranges::none_of(prefetched, has_moved))
      continue;
    const Launch launch(*dispatch, programs_, addresses, prefetched);
    api_.check(api_.cuGraphExecKernelNodeSetParams(executable_, node, &launch.parameters),
               "bind a buffer");
  }
  addresses_ = addresses;
}

void KernelGraph::launch(Stream stream) const {
  api_.check(api_.cuGraphLaunch(executable_, stream), "launch the graph");
}

KernelGraph::Nodes KernelGraph::add_all(Graph graph, const std::vector<Dispatch>& dispatches,
                                        const Nodes& opening, bool may_prefetch) {
  const auto dependencies = find_dependencies(dispatches);
  const auto prefetches =
      plan_prefetches(dispatches, may_prefetch ? session_.cache_bytes : INT64_MAX);
  Nodes nodes;
  Nodes last;
  for (size_t i = 0; i < dispatches.size(); ++i) {
    const Dispatch& dispatch = dispatches[i];
    Nodes awaited = dependencies[i].empty() ? opening : Nodes();
    for (const size_t earlier : dependencies[i]) {
      awaited.push_back(nodes[earlier]);
      std::erase(last, nodes[earlier]);
    }
    Nodes before;
    Nodes overlapped;
    for (GraphNode earlier : awaited) {
      const bool overlaps =
          session_.overlaps_kernels && !dispatch.is_loop() && !loops_.contains(earlier);
      (overlaps ? overlapped : before).push_back(earlier);
    }
    if (dispatch.is_loop()) {
      nodes.push_back(add_loop(graph, dispatch, before));
      loops_.insert(nodes.back());
    } else {
      nodes.push_back(add_kernel(graph, {dispatch, programs_, addresses_, prefetches[i]}, before));
      kernels_.emplace_back(nodes.back(), &dispatch, prefetches[i]);
    }
    for (const GraphNode& earlier : overlapped) {
      const ProgrammaticEdge edge;
      api_.check(api_.add_edges(graph, &earlier, &nodes.back(), &edge, 1), "order two kernels");
    }
    last.push_back(nodes.back());
  }
  return last;
}

GraphNode KernelGraph::add_kernel(Graph graph, const Launch& launch, const Nodes& before) const {
  GraphNode node = nullptr;
  api_.check(
      api_.cuGraphAddKernelNode(&node, graph, before.data(), before.size(), &launch.parameters),
      "record a kernel");
  return node;
}

GraphNode KernelGraph::add_loop(Graph graph, const Dispatch& loop, const Nodes& before) {
  WhileNodeParams parameters{.context = session_.context};
  api_.check(api_.create_condition(&parameters.condition, graph, session_.context, 0, 0),
             "record a loop");
  const auto steering = [&](int64_t steps) {
    return Launch(*programs_.back(),
                  {parameters.condition, address_of(loop.counter(), addresses_),
                   loop.is_conditional ? address_of(loop.goes_on(), addresses_) : 0,
                   static_cast<uint64_t>(steps)});
  };
  GraphNode start = add_kernel(graph, steering(loop.steps), before);
  GraphNode node = nullptr;
  api_.check(api_.add_node(&node, graph, &start, 1, &parameters), "record a loop");
  add_kernel(*parameters.body, steering(0), add_all(*parameters.body, loop.body, {}, true));
  return node;
}

}  // namespace litejet::cuda
