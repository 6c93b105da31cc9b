#include "delegate/priorities.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace litejet {
namespace {

using Priorities = std::array<int, 3>;

constexpr int kAuto = TFLITE_GPU_INFERENCE_PRIORITY_AUTO;
constexpr int kPrecision = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION;
constexpr int kLatency = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
constexpr int kMemory = TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE;
constexpr std::array kNames{"AUTO", "MAX_PRECISION", "MIN_LATENCY", "MIN_MEMORY_USAGE"};

void check(const Priorities& order) {
  for (size_t i = 0; i < order.size(); ++i) {
    require(order[i] >= kAuto && order[i] <= kMemory,
            "inference_priority{} is {}; valid are 0 to 3: {}", i + 1, order[i], join(kNames));
    const char* name = kNames.at(static_cast<size_t>(order[i]));
    require(order[i] == kAuto || std::ranges::count(order, order[i]) == 1,
            "the priority {} is given twice", name);
  }
  require(order[0] != kAuto, "inference_priority1 is AUTO; AUTO may only follow a given priority");
  require(order[1] != kAuto || order[2] == kAuto,
          "inference_priority3 is given after an AUTO inference_priority2");
}

Priorities completed(Priorities order) {
  if (order[1] == kAuto) order[1] = order[0] == kMemory ? kPrecision : order[0] + 1;
  order[2] = kPrecision + kLatency + kMemory - order[0] - order[1];
  return order;
}

Tuning tuning_for(int preference) {
  switch (preference) {
    case TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER: return Tuning::None;
    case TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED: return Tuning::Full;
    case TFLITE_GPU_INFERENCE_PREFERENCE_BALANCED: return Tuning::Brief;
    default:
      fail(
          "inference_preference is {}; valid are 0 (FAST_SINGLE_ANSWER), 1 (SUSTAINED_SPEED) and 2 "
          "(BALANCED)",
          preference);
  }
}

}  // namespace

PlanSettings settings_for(const TfLiteGpuDelegateOptionsV2& options) {
  Priorities order{options.inference_priority1, options.inference_priority2,
                   options.inference_priority3};
  if (options.is_precision_loss_allowed != -1) {
    order = {options.is_precision_loss_allowed == 0 ? kPrecision : kLatency, kAuto, kAuto};
  }
  check(order);
  order = completed(order);
  const auto place = [&](int priority) {
    return std::ranges::find(order, priority) - order.begin();
  };
  return {.precision = static_cast<Precision>(place(kPrecision)),
          .tuning = tuning_for(options.inference_preference),
          .prefers_small_memory = place(kMemory) < place(kLatency)};
}

}  // namespace litejet
