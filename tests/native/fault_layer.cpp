// Stands between Litejet and every driver, to count calls and to fail a chosen one. The tests link
// it with the library's own objects, and the linker sends their dlsym here. None of it is shipped.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/text.h"
#include "device_profile.h"
#include "litejet/litejet.h"

namespace {

using litejet::contains;

using device_profile::Arguments;
using device_profile::Word;
// One signature forwards every function, so a new one is covered with no change here.
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

constexpr size_t kMaxFunctions = 256;

struct Hooked {
  std::string name;
  Function real = nullptr;
  int64_t calls = 0;  ///< That reached the driver
};

struct Fault {
  std::string name;
  int64_t calls_to_spare = 0;
  bool loses_device = false;  ///< Every later call fails too
  bool has_struck = false;
};

struct Layer {
  std::mutex mutex;
  std::array<Hooked, kMaxFunctions> functions;
  Fault fault;
  int group_limit = 0;
  int largest_group = 0;
  int calling_threads = 0;  ///< Those that have ended too
};

// Never destroyed, like the drivers.
Layer& layer = *new Layer;
thread_local bool has_called = false;
thread_local Word pending_gl_error = 0;
thread_local Word pending_egl_error = 0;

/// These act even when they report a failure: a driver that cannot release, wait or select has
/// nothing left running, and a skipped selection would aim later calls at the wrong object.
bool always_acts(std::string_view name) {
  constexpr std::array kParts{"Release",      "Delete", "Destroy",    "Free",        "Unload",
                              "Unmap",        "Pop",    "Finish",     "Synchronize", "glBind",
                              "glUseProgram", "vkWait", "vkQueueWait"};
  return std::ranges::any_of(kParts, [&](const char* part) { return contains(name, part); });
}

bool can_fail(std::string_view name) {
  constexpr std::array kSilent{"vkCmd",       "vkDestroy",           "vkFree",          "vkUpdate",
                               "vkGetBuffer", "vkGetPhysicalDevice", "vkGetDeviceQueue"};
  return std::ranges::none_of(kSilent, [&](const char* start) { return name.starts_with(start); });
}

/// OpenGL ignores the name zero, which is what a failed creation leaves.
bool deletes_nothing(const std::string& name, const Arguments& arguments) {
  if (name == "glDeleteBuffers") return *reinterpret_cast<const uint32_t*>(arguments[1]) == 0;
  if (name == "glDeleteSync") return arguments[0] == 0;
  return name.starts_with("glDelete") && static_cast<uint32_t>(arguments[0]) == 0;
}

/// Reports a failure as the function's API does: lack of memory, or else a lost device.
Word failure_of(const std::string& name, const Arguments& arguments, bool is_lost) {
  if (name.starts_with("cu")) return is_lost ? 719 : 2;
  if (name.starts_with("nvrtc")) return 1;
  if (name.starts_with("vk") && name != "vkGetInstanceProcAddr") return is_lost ? -4 : -2;
  if (name.starts_with("egl")) pending_egl_error = is_lost ? 0x300E : 0x3003;
  if (name.starts_with("gl")) pending_gl_error = is_lost ? 0x507 : 0x505;
  if (name == "eglGetError") return std::exchange(pending_egl_error, 0);
  if (name == "glGetError") return std::exchange(pending_gl_error, 0);
  if (name == "glClientWaitSync") return 0x911D;
  if (!name.starts_with("cl")) return 0;

  constexpr int32_t kOutOfResources = -5;
  const std::map<std::string, size_t> status_positions{
      {"clCreateContext", 5},           {"clCreateCommandQueue", 3},      {"clCreateBuffer", 4},
      {"clCreateProgramWithSource", 4}, {"clCreateProgramWithBinary", 6}, {"clCreateKernel", 2},
      {"clEnqueueMapBuffer", 9}};
  if (!status_positions.contains(name)) return kOutOfResources;
  *reinterpret_cast<int32_t*>(arguments.at(status_positions.at(name))) = kOutOfResources;
  return 0;
}

/// Lowers OpenGL's limit on a work group, and notes the largest that a shader asks for.
void watch_groups(const std::string& name, const Arguments& arguments) {
  constexpr uint32_t kMaxInvocations = 0x90EB;
  constexpr std::string_view kSize = "local_size_x = ";
  const std::lock_guard lock(layer.mutex);
  if (name == "glGetIntegerv" && static_cast<uint32_t>(arguments[0]) == kMaxInvocations) {
    if (layer.group_limit > 0) *reinterpret_cast<int32_t*>(arguments[1]) = layer.group_limit;
  } else if (name == "glShaderSource") {
    const std::string code = *reinterpret_cast<const char**>(arguments[2]);
    layer.largest_group =
        std::max(layer.largest_group, std::stoi(code.substr(code.find(kSize) + kSize.size())));
  }
}

void* hook(const char* name, void* real);

Word intercept(Hooked& function, const Arguments& arguments) {
  const std::string& name = function.name;
  std::unique_lock lock(layer.mutex);
  Fault& fault = layer.fault;
  const bool strikes = name == fault.name && fault.calls_to_spare-- == 0;
  fault.has_struck = fault.has_struck || strikes;
  const bool is_lost = fault.has_struck && fault.loses_device;
  const bool fails = (strikes || is_lost) && can_fail(name);
  const bool acts = !fails || always_acts(name);
  function.calls += acts && !deletes_nothing(name, arguments) ? 1 : 0;
  layer.calling_threads += std::exchange(has_called, true) ? 0 : 1;
  lock.unlock();

  const auto driver = [&](const Arguments& given) { return std::apply(function.real, given); };
  const Word result = acts ? device_profile::call(name, arguments, driver) : 0;
  if (fails) return failure_of(name, arguments, is_lost);
  if (name == "glGetError" && pending_gl_error != 0) return std::exchange(pending_gl_error, 0);
  if (name == "eglGetError" && pending_egl_error != 0) return std::exchange(pending_egl_error, 0);
  if (name == "eglGetProcAddress") {
    return reinterpret_cast<Word>(
        hook(reinterpret_cast<const char*>(arguments[0]), reinterpret_cast<void*>(result)));
  }
  if (name == "eglCreateContext" && result == 0) {
    const std::lock_guard again(layer.mutex);
    --function.calls;
  }
  watch_groups(name, arguments);
  return result;
}

template <size_t slot>
Word stand_in(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) {
  return intercept(layer.functions[slot], {a, b, c, d, e, f, g, h, i, j});
}

constexpr auto kStandIns = []<size_t... slots>(std::index_sequence<slots...>) {
  return std::array<Function, kMaxFunctions>{stand_in<slots>...};
}(std::make_index_sequence<kMaxFunctions>());

void* hook(const char* name, void* real) {
  const auto is_prefix = [&](const char* api) { return std::string_view(name).starts_with(api); };
  if (real == nullptr ||
      std::ranges::none_of(std::array{"cu", "nvrtc", "cl", "vk", "egl", "gl"}, is_prefix))
    return real;
  const std::lock_guard lock(layer.mutex);
  size_t slot = 0;
  while (layer.functions.at(slot).real != nullptr && layer.functions[slot].name != name) ++slot;
  if (layer.functions[slot].real == nullptr)
    layer.functions[slot] = {name, reinterpret_cast<Function>(real)};
  return reinterpret_cast<void*>(kStandIns[slot]);
}

}  // namespace

extern "C" {

void* __real_dlsym(void* library, const char* name);
void* __wrap_dlsym(void* library, const char* name) {
  return hook(name, __real_dlsym(library, name));
}

/// Fails the call of `name` that follows `calls_to_spare` others. An empty name ends the fault.
LITEJET_EXPORT void LitejetTestFail(const char* name, int calls_to_spare, bool loses_device) {
  const std::lock_guard lock(layer.mutex);
  layer.fault = {name, calls_to_spare, loses_device};
}

LITEJET_EXPORT bool LitejetTestCanFail(const char* name) { return can_fail(name); }

LITEJET_EXPORT bool LitejetTestHasStruck() {
  const std::lock_guard lock(layer.mutex);
  return layer.fault.has_struck;
}

/// A JSON object with the calls so far of each function.
LITEJET_EXPORT char* LitejetTestCalls() {
  const std::lock_guard lock(layer.mutex);
  std::vector<std::string> counts;
  for (const auto& [name, real, calls] : layer.functions) {
    if (calls > 0) counts.push_back(litejet::text("\"{}\": {}", name, calls));
  }
  return strdup(litejet::text("{{{}}}", litejet::join(counts)).c_str());
}

LITEJET_EXPORT int LitejetTestCallingThreads() {
  const std::lock_guard lock(layer.mutex);
  return layer.calling_threads;
}

LITEJET_EXPORT void LitejetTestLimitGroups(int threads) {
  const std::lock_guard lock(layer.mutex);
  layer.group_limit = threads;
}

LITEJET_EXPORT int LitejetTestLargestGroup() {
  const std::lock_guard lock(layer.mutex);
  return layer.largest_group;
}

}  // extern "C"
