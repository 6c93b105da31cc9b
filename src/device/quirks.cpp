#include "device/quirks.h"

#include <array>

#include "base/android.h"
#include "base/text.h"

namespace litejet {
namespace {

struct Quirk {
  Backend backend;
  const char* part;  ///< Of the device's name or its driver's
  void (*apply)(Capabilities&);
};

constexpr std::array kQuirks{
    // It ends a thread's loops, in silence, after about 65,535 iterations in all.
    Quirk{Backend::OpenGl, "llvmpipe",
          [](Capabilities& device) { device.max_loop_iterations = 60000; }},
    Quirk{Backend::Vulkan, "llvmpipe",
          [](Capabilities& device) { device.max_loop_iterations = 60000; }},
    // It claims exact arithmetic, and in Mesa 22 makes 0 * x zero whatever x is. Mesa 25 fails the
    // probe too, which then costs twice as much.
    Quirk{Backend::Vulkan, "llvmpipe",
          [](Capabilities& device) { device.exact_arithmetic = device.bounds_keep_nan = false; }},
    // Shuffles give garbage in some kernels, though not in small ones:
    // https://github.com/Tencent/ncnn/issues/6778
    Quirk{Backend::Vulkan, "adreno",
          [](Capabilities& device) {
            device.subgroup_size = 1;
            device.matrix_tiles = false;
          }},
    // The stock delegate works round these two, in gl/command_queue.cc and gl/compiler.cc.
    Quirk{Backend::OpenGl, "adreno",
          [](Capabilities& device) { device.needs_flush_after_barrier = true; }},
    Quirk{Backend::OpenGl, "adreno (tm) 660",
          [](Capabilities& device) {
            const std::optional<AndroidBuild>& build = android_build();
            if (build && build->sdk == "30") device.half_arithmetic = false;
          }},
    // Its dispatches queue up cheaply.
    Quirk{Backend::OpenGl, "nvidia", [](Capabilities& device) { device.dispatch_cycles = 4000; }},
    // Its mediump is float32, so packing halves for it is extra work with no gain.
    Quirk{Backend::OpenGl, "nvidia", [](Capabilities& device) { device.half_arithmetic = false; }},
};

}  // namespace

void apply_quirks(const DeviceInfo& info, Capabilities& capabilities) {
  const std::string described = lower_case(text("{} {}", info.name, info.driver));
  for (const Quirk& quirk : kQuirks) {
    if (quirk.backend == info.backend && contains(described, quirk.part)) {
      quirk.apply(capabilities);
    }
  }
}

void add_ptx_capabilities(int architecture, Capabilities& capabilities) {
  capabilities.subgroup_size = 32;
  capabilities.exact_arithmetic = capabilities.long_integers = true;
  capabilities.rounds_halves = capabilities.narrow_stores = true;
  capabilities.bounds_keep_nan = architecture >= 80;
  capabilities.half_arithmetic = architecture >= 70;
  capabilities.byte_dot = architecture >= 61;
  capabilities.picks_bytes = capabilities.rough_exp2 = true;
  capabilities.matrix_tiles = architecture >= 80;
  // The chips for servers hold the most, from the table in CUDA's programming guide.
  if (architecture >= 75 && architecture != 80 && architecture != 90 && architecture / 10 != 10) {
    capabilities.unit.resident_threads = architecture == 75 ? 1024 : 1536;
    capabilities.unit.resident_groups = architecture < 89 ? 16 : 24;
  }
}

Capabilities cuda_capabilities(int architecture, int compute_units, int max_shared_bytes) {
  Capabilities capabilities{.dialect = Dialect::Cuda,
                            .max_threads = 1024,
                            .max_shared_bytes = max_shared_bytes,
                            .max_buffers = 32,
                            .max_buffer_bytes = int64_t{1} << 33,
                            .compute_units = compute_units,
                            .dispatch_cycles = 2300,  // a graph launches all its kernels at once
                            .cluster_groups = architecture >= 90 ? 8 : 1,
                            .ieee_floats = true,
                            .async_copy = architecture >= 80,
                            .tensor_tiles = architecture == 90};  // later chips have other units
  add_ptx_capabilities(architecture, capabilities);
  return capabilities;
}

}  // namespace litejet
