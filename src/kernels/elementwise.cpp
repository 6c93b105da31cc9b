// Groups with no anchor: each thread computes a few consecutive elements.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/cost_model.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

BuiltKernel build(const Task& task, int64_t width, const Work& work) {
  FusedKernel kernel(task, "elementwise", work.threads, work.groups);
  shader::Builder& builder = kernel.builder();
  const int64_t size = task.root().size();
  const Index thread = builder.group() * work.threads + builder.thread();
  const Index first = at_most(thread, ceil_div(size, width) - 1) * width;
  Values values;
  for (int64_t i = 0; i < width; ++i)
    values.push_back(kernel.root_at(first + i, less(builder, first + i, size)));
  // The last thread may write into the buffer's padding.
  builder.when(less(builder, thread, ceil_div(size, width)), [&] { kernel.store(first, values); });
  return kernel.finish();
}

}  // namespace

void add_elementwise_schedules(const Task& task, Schedules& schedules) {
  constexpr int64_t kMaxWidth = 8;
  const int64_t size = task.root().size();
  const int64_t bits = bits_of(task.fusion.storage[task.group.root]);
  const int64_t widest = std::min(kMaxWidth, shader::kWidestAccess * 8 / bits);
  for (int64_t width = widest; width * bits >= 32; width /= 2) {
    const int64_t threads = ceil_div(size, width);
    Work work{.threads = std::min<int64_t>(threads, std::min(task.device.max_threads, 256))};
    work.groups = ceil_div(threads, work.threads);
    work.instructions = static_cast<double>(30 + 6 * width);
    schedules.push_back({text("elementwise x{}", width), estimate_cycles(work, task.device),
                         [=] { return build(task, width, work); }});
  }
}

}  // namespace litejet::kernels
