#pragma once

#include <algorithm>

#include "shader/target.h"

namespace litejet::kernels {

inline constexpr int64_t kTypicalSubgroup = 32;

/// What every thread takes to find its place.
inline constexpr int64_t kSetupInstructions = 40;
inline constexpr int64_t kMatrixSetupInstructions = 50;
inline constexpr int64_t kLongSetupInstructions = 60;
inline constexpr int64_t kAttentionSetupInstructions = 100;
/// To find an element and load it, to store it, or to turn a loop.
inline constexpr int64_t kStepInstructions = 6;
/// To fill a stage of shared memory, apart from its copies.
inline constexpr int64_t kStageInstructions = 16;

/// What a thread needs beside its operands and sums.
inline constexpr int64_t kFewRegisters = 24;
inline constexpr int64_t kTypicalRegisters = 32;

/// Of the keys, those that a mask leaves, as a rule.
inline constexpr double kVisibleShare = 0.5;

/// For one round in which a team's threads exchange values, which takes `on_gpu` there.
constexpr int64_t exchange_instructions(const Capabilities& device, int64_t on_gpu) {
  constexpr int64_t kOnCpu = 60;
  return device.runs_on_cpu ? kOnCpu : on_gpu;
}

/// Memory moves in whole sectors, however few of their words neighbouring threads use.
constexpr double sector_waste(const Capabilities& device, int64_t words) {
  return std::max(1.0, device.unit.sector_bytes / static_cast<double>(4 * words));
}

/// To add up the sums of threads that share a depth.
constexpr int64_t summing_instructions(int64_t split, int64_t sums) {
  constexpr int64_t kExchangeInstructions = 30;
  return split > 1 ? kExchangeInstructions + sums * (1 + split / 2) : 0;
}

/// What a kernel asks of a device, counted roughly. It only has to rank schedules.
struct Work {
  int64_t groups = 1;
  int64_t threads = 1;
  int64_t shared_bytes = 0;
  int64_t registers = kTypicalRegisters;  ///< Of one thread
  double instructions = 0;                ///< Of one thread
  double round_trips = 1;                 ///< Waits for memory that follow one another
  double thread_bytes = 0;  ///< Read by one thread, from the nearest cache or shared memory
  double group_bytes = 0;   ///< Distinct bytes that one work group reads and writes
};

bool fits(const Work& work, const Capabilities& device);
/// The registers that a thread could take besides, with all work groups still resident.
int64_t spare_registers(const Work& work, const Capabilities& device);
double estimate_cycles(const Work& work, const Capabilities& device);

}  // namespace litejet::kernels
