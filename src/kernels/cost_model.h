#pragma once

#include "shader/target.h"

namespace litejet::kernels {

inline constexpr int64_t kTypicalSubgroup = 32;

/// What a kernel asks of a device, counted roughly. It only has to rank schedules.
struct Work {
  int64_t groups = 1;
  int64_t threads = 1;
  int64_t shared_bytes = 0;
  int64_t registers = 32;   ///< Of one thread
  double instructions = 0;  ///< Of one thread
  double round_trips = 1;   ///< Waits for memory that follow one another
  double thread_bytes = 0;  ///< Read by one thread, from the nearest cache or shared memory
  double group_bytes = 0;   ///< Distinct bytes that one work group reads and writes
};

/// What every thread takes to find its place.
inline constexpr int64_t kSetupInstructions = 40;
inline constexpr int64_t kMatrixSetupInstructions = 50;

/// To add up the sums of threads that share a depth.
constexpr int64_t summing_instructions(int64_t split, int64_t sums) {
  constexpr int64_t kExchangeInstructions = 30;
  return split > 1 ? kExchangeInstructions + sums * (1 + split / 2) : 0;
}

bool fits(const Work& work, const Capabilities& device);
/// The registers that a thread could take besides, with all work groups still resident.
int64_t spare_registers(const Work& work, const Capabilities& device);
double estimate_cycles(const Work& work, const Capabilities& device);

}  // namespace litejet::kernels
