#pragma once

#include "plan/settings.h"
#include "tensorflow/lite/delegates/gpu/delegate_options.h"

namespace litejet {

/// The precision, tuning and memory that the stock options ask for. Throws if they are not valid.
PlanSettings settings_for(const TfLiteGpuDelegateOptionsV2& options);

}  // namespace litejet
