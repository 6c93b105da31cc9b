// What a device offers to kernels, and what it gets back.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace litejet {

enum class Dialect : uint8_t {
  OpenCl,
  OpenClWithPtx,  ///< OpenCL C whose compiler accepts inline PTX
  Glsl,
  SpirV,
  Cuda,
};

/// What the cost model knows of a compute unit. The defaults are typical.
struct ComputeUnit {
  int64_t resident_threads = 2048;
  int64_t resident_groups = 32;
  int64_t registers = 65536;
  int64_t max_thread_registers = 224;  ///< Beyond this, compilers tend to spill
  double issues_per_cycle = 3;         ///< Instructions of whole subgroups
  double lone_instruction_cycles = 2;  ///< Where a subgroup has the unit to itself
  double round_trip_cycles = 450;
  double near_bytes_per_cycle = 128;  ///< From its own cache or shared memory
  double far_bytes_per_cycle = 32;
  double sector_bytes = 32;  ///< The least that memory moves
  double group_start_cycles = 40;
  double tile_products_per_cycle = 2048;  ///< Of halves. Bytes go twice as fast
  double tile_bytes_per_cycle = 48;       ///< Copied from the device's cache

  bool operator==(const ComputeUnit&) const = default;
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
  ComputeUnit unit;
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
  bool rough_exp2 = false;   ///< One instruction, which keeps NaN and infinities
  bool matrix_tiles = false;
  bool async_copy = false;
  bool tensor_tiles = false;    ///< All that tiles.h needs
  bool shares_tensors = false;  ///< As in a small loop, whose kernels find them in shared memory
  bool runs_on_cpu = false;     ///< Compiling is dear, and threads take turns on a few cores
  /// Uploads are slower into a buffer that kernels also write.
  bool uploads_faster_apart = false;
  bool needs_flush_after_barrier = false;
  /// Up to here, writing host memory from a kernel is quicker than starting a copy.
  int64_t max_host_write_bytes = 0;

  bool operator==(const Capabilities&) const = default;
};

/// How tile copies see a buffer. The innermost axis comes first, and is contiguous. All that lies
/// outside the sizes is zero.
struct TensorView {
  static constexpr size_t kMaxRank = 5;

  /// Of the columns or the rows of images. The origins of windows run from `first` to `last`, which
  /// counts from the axis's last position.
  struct Sweep {
    int64_t first = 0;
    int64_t last = 0;
    int64_t step = 0;
  };

  int64_t buffer = 0;  ///< Of a kernel's buffers, or of a source's arguments
  int64_t first_byte = 0;
  int64_t element_bytes = 1;
  int64_t rank = 2;
  std::array<int64_t, kMaxRank> sizes{};
  std::array<int64_t, kMaxRank> byte_strides{};
  int64_t line_bytes = 0;  ///< A copy takes this much of the first axis
  int64_t lines = 0;       ///< And this much of the second, or this many windows
  std::array<Sweep, 2> sweeps{};

  /// A copy then takes one tap of consecutive windows. Its coordinates are the channel, the first
  /// window's origin and image, and the tap's distances from an origin.
  bool is_windowed() const { return sweeps[0].step != 0; }
};

/// One kernel, ready for a driver's compiler.
struct Source {
  std::string name;
  std::string code;  ///< Text, or SPIR-V's words
  int threads = 1;
  int shared_bytes = 0;
  std::vector<TensorView> views;
};

/// Every graph has kernels for work groups of this size.
inline constexpr int kFewestThreads = 64;

/// The most work groups along one axis of a launch. More are folded onto a second axis.
inline constexpr int64_t kMaxGroupsPerAxis = 65535;

}  // namespace litejet
