// Groups with no anchor: each thread computes a few consecutive elements.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/cost_model.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

void emit(FusedKernel& kernel, const Worker& worker, int64_t width, int64_t threads) {
  shader::Builder& builder = kernel.builder();
  const Task& task = kernel.task();
  const int64_t size = task.root().size();
  const Index thread = worker.group * threads + worker.thread;
  // Outside a chain, each thread's elements count as a pixel.
  const int64_t channels = task.patch ? task.patch_channels() : width;
  const auto [position, piece] = divmod(thread, channels / width);
  const auto [pixel, exists] =
      kernel.pixel(position, task.patch ? task.patch->pixels() : ceil_div(size, width));
  const Index first = pixel * channels + piece * width;
  Values values;
  for (int64_t i = 0; i < width; ++i)
    values.push_back(kernel.root_at(first + i, less(builder, first + i, size)));
  // The last thread may write into the buffer's padding.
  builder.when(exists, [&] { kernel.store(first, values); });
}

}  // namespace

void add_elementwise_schedules(const Task& task, Schedules& schedules) {
  constexpr int64_t kMaxWidth = 8;
  const int64_t bits = bits_of(task.fusion.storage[task.group.root]);
  int64_t size = task.root().size();
  int64_t widest = std::min(kMaxWidth, shader::kWidestAccess * 8 / bits);
  if (task.patch) {
    const int64_t channels = task.patch_channels();
    size = channels * task.patch->pixels();
    widest = power_of_two_factor(channels, widest);
  }
  constexpr int64_t kFlatSetupInstructions = 30;
  const int64_t most_threads =
      std::min<int64_t>(task.device.max_threads, task.thread_counts().back());
  for (int64_t width = widest; width == widest || width * bits >= 32; width /= 2) {
    const int64_t threads = ceil_div(size, width);
    Work work{.threads = std::min(threads, most_threads)};
    work.groups = ceil_div(threads, work.threads);
    work.instructions = static_cast<double>(kFlatSetupInstructions + kStepInstructions * width);
    schedules.push_back(
        {text("elementwise x{}", width), work, [=](FusedKernel& kernel, const Worker& worker) {
           emit(kernel, worker, width, work.threads);
         }});
  }
}

}  // namespace litejet::kernels
