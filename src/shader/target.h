// What a device offers to kernels, and what it gets back.
#pragma once

#include <cstdint>
#include <string>

namespace litejet {

enum class Dialect : uint8_t {
  OpenCl,
  OpenClWithPtx,  ///< OpenCL C whose compiler accepts inline PTX
  Glsl,
  SpirV,
  Cuda,
};

/// The defaults are the least that OpenGL ES 3.1 and Vulkan guarantee.
struct Capabilities {
  Dialect dialect = Dialect::OpenCl;
  int max_threads = 128;
  int max_shared_bytes = 16 * 1024;
  int max_buffers = 4;
  int64_t max_buffer_bytes = int64_t{1} << 27;
  int64_t buffer_alignment = 256;
  int64_t max_loop_iterations = INT32_MAX;  ///< Over all the loops of one thread
  int compute_units = 4;
  int dispatch_cycles = 8000;  ///< What launching one more kernel costs
  int subgroup_size = 1;       ///< Above 1 where the threads of a subgroup can exchange values
  /// Work groups that can share a barrier, and write to each other's shared memory.
  int cluster_groups = 1;
  /// Subnormals and NaN behave, division and roots are correctly rounded, and the library's
  /// functions hold over their whole range.
  bool ieee_floats = false;
  /// Arithmetic is done as it is written, and keeps NaN, infinities and the signs of zeros.
  bool exact_arithmetic = false;
  bool bounds_keep_nan = false;  ///< It does AtLeast and AtMost itself
  bool long_integers = false;
  bool rounds_halves = false;  ///< To the nearest, as it packs them
  bool narrow_stores = false;  ///< A byte or half of an output is stored with no atomics
  bool half_arithmetic = false;
  bool byte_dot = false;
  bool picks_bytes = false;  ///< One instruction makes a word of any four bytes of two
  bool matrix_tiles = false;
  bool async_copy = false;
  bool runs_on_cpu = false;  ///< Compiling is dear, and threads take turns on a few cores
  /// Uploads are slower into a buffer that kernels also write.
  bool uploads_faster_apart = false;
  bool needs_flush_after_barrier = false;
  /// Up to here, writing host memory from a kernel is quicker than starting a copy.
  int64_t max_host_write_bytes = 0;

  bool operator==(const Capabilities&) const = default;
};

/// One kernel, ready for a driver's compiler.
struct Source {
  std::string name;
  std::string code;  ///< Text, or SPIR-V's words
  int threads = 1;
  int shared_bytes = 0;
};

/// Every graph has kernels for work groups of this size.
inline constexpr int kFewestThreads = 64;

/// The most work groups along one axis of a launch. More are folded onto a second axis.
inline constexpr int64_t kMaxGroupsPerAxis = 65535;

}  // namespace litejet
