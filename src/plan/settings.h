#pragma once

#include <array>

#include "base/log.h"
#include "device/device.h"

namespace litejet {

enum class Precision : uint8_t {
  F32,
  Mixed,  ///< 16-bit storage, float32 sums
  F16,    ///< Also 16-bit arithmetic, where it is safe
};

enum class Tuning : uint8_t { None, Brief, Full };

/// Switches for tests. They are no part of the public surface.
struct DebugFlags {
  bool minimum_limits = false;   ///< Pretend to be the least capable device
  bool isolate_buffers = false;  ///< One allocation for each tensor, so that checkers see overruns
  bool poison = false;           ///< Fill scratch memory with NaN
  bool any_schedule = false;     ///< Pick schedules at random rather than by cost
  bool profile = false;          ///< Time each dispatch, for the report
  bool no_matrix_units = false;
  uint8_t rank = 0;  ///< Unless zero, `any_schedule` picks the schedule of this rank, from 1
  /// Schedules whose description holds this word go before all others.
  std::array<char, 16> schedule{};
};

/// All that shapes a plan, apart from the graph and the device.
struct PlanSettings {
  Precision precision = Precision::F32;
  Tuning tuning = Tuning::None;
  bool prefers_small_memory = false;
  DebugFlags debug;
};

}  // namespace litejet
