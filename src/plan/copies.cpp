#include "plan/copies.h"

#include <algorithm>

#include "shader/memory.h"
#include "shader/print.h"

namespace litejet {

// Each thread moves the same 16 bytes of every tensor, and has all its loads in flight at once.
shader::Kernel copy_kernel(const std::vector<int64_t>& sizes, const Capabilities& device) {
  constexpr int64_t kWords = shader::kWidestAccess / 4;
  const int threads = std::min(device.max_threads, 256);
  const int64_t largest = std::ranges::max(sizes);
  shader::Builder builder("copy", device, threads,
                          ceil_div(largest / shader::kWidestAccess, threads));
  const shader::Index piece = builder.group() * threads + builder.thread();
  std::vector<std::function<void()>> stores;
  for (const int64_t bytes : sizes) {
    const shader::BufferId from = builder.add_buffer(shader::BufferKind::Input, bytes);
    const shader::BufferId to = builder.add_buffer(shader::BufferKind::Output, bytes);
    const shader::Value exists = less(builder, piece, bytes / shader::kWidestAccess);
    shader::Values words;
    for (int64_t word = 0; word < kWords; ++word)
      words.push_back(shader::load_word(from, piece * kWords + word, exists));
    stores.emplace_back([&builder, &piece, to, exists, words] {
      builder.when(exists, [&] { shader::store_words(to, piece * kWords, words); });
    });
  }
  for (const auto& store : stores) store();
  return builder.finish();
}

void add_copies(const Capabilities& device, Plan& plan) {
  const auto region = [&](size_t slot) { return Region{slot, 0, plan.slots[slot].padded_bytes()}; };
  // Slots are numbered by their first use, so one kernel's copies are needed at about one time.
  std::ranges::sort(plan.updates, {},
                    [&](const Plan::Update& update) { return plan.outputs[update.output].slot; });
  for (const auto& [input, output] : plan.updates) {
    if (plan.copies.empty() || std::ssize(plan.copies.back().arguments) + 2 > device.max_buffers)
      plan.copies.emplace_back();
    Dispatch& copy = plan.copies.back();
    copy.arguments.push_back(region(plan.inputs[input].value()));
    copy.written.push_back(copy.arguments.size());
    copy.arguments.push_back(region(plan.outputs[output].slot));
  }
  for (Dispatch& copy : plan.copies) {
    std::vector<int64_t> sizes;
    for (const size_t output : copy.written) sizes.push_back(copy.arguments[output].bytes);
    const shader::Kernel kernel = copy_kernel(sizes, device);
    Source source = shader::print(kernel, device);
    const auto known = std::ranges::find(plan.sources, source.code, &Source::code);
    copy.groups = kernel.groups;
    copy.program = static_cast<size_t>(known - plan.sources.begin());
    if (known == plan.sources.end()) plan.sources.push_back(std::move(source));
  }
}

bool is_carried_in_place(const Selection& body, size_t carried) {
  return !is_read(body, body.graph.inputs()[carried]);
}

std::vector<SelectedKernel> carrying_kernels(const Selection& body, const Capabilities& device) {
  const graph::Graph& graph = body.graph;
  std::vector<SelectedKernel> kernels;
  std::vector<std::vector<int64_t>> sizes;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (is_carried_in_place(body, i)) continue;
    const graph::Node& output = graph[graph.outputs()[i]];
    if (kernels.empty() || std::ssize(kernels.back().built.arguments) + 2 > device.max_buffers) {
      kernels.push_back({.step = {"copy for the next step", {output.origin}}});
      sizes.emplace_back();
    }
    kernels.back().built.arguments.emplace_back(graph.outputs()[i]);
    kernels.back().built.arguments.emplace_back(graph.inputs()[i]);
    sizes.back().push_back(round_up(byte_count(output.type, output.size()), shader::kWidestAccess));
  }
  for (size_t i = 0; i < kernels.size(); ++i)
    kernels[i].built.kernel = copy_kernel(sizes[i], device);
  return kernels;
}

}  // namespace litejet
