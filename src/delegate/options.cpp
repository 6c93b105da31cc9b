#include "delegate/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "delegate/priorities.h"

namespace litejet {
namespace {

constexpr std::array kPrecisions{"f32", "mixed", "f16"};
constexpr int64_t kBackendFlags =
    TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY | TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY;

/// Options while keys are being applied.
struct Draft {
  Options options;
  TfLiteGpuDelegateOptionsV2 stock = TfLiteGpuDelegateOptionsV2Default();
  std::optional<Precision> precision;
  std::optional<std::string> folder;
  std::optional<std::string> token;
};

struct Setting {
  const std::string& key;
  const std::string& value;

  template <typename Integer>
  void read(Integer& target) const {
    // Python passes its booleans as words.
    const std::string word = lower_case(value);
    const std::string digits = word == "true" ? "1" : (word == "false" ? "0" : value);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), target);
    require(error == std::errc() && *end == '\0', "{} is '{}'; it must be an integer", key, value);
  }

  template <typename Names>
  size_t one_of(const Names& names) const {
    const auto found = std::ranges::find(names, lower_case(value));
    require(found != names.end(), "{} is '{}'; valid are: {}", key, value, join(names));
    return static_cast<size_t>(found - names.begin());
  }

  bool is_on() const { return one_of(std::array{"0", "1", "false", "true"}) % 2 == 1; }
};

struct Key {
  std::string_view name;
  void (*apply)(const Setting&, Draft&);
};

constexpr auto kKeys = std::to_array<Key>({
    {"allow_software",
     [](const Setting& s, Draft& d) { d.options.device.allows_software = s.is_on(); }},
    {"backend",
     [](const Setting& s, Draft& d) {
       const size_t choice = s.one_of(std::array{"auto", "cuda", "opencl", "vulkan", "opengl"});
       d.options.device.backend =
           choice == 0 ? std::nullopt : std::optional(static_cast<Backend>(choice - 1));
     }},
    {"device", [](const Setting& s, Draft& d) { d.options.device.device = s.value; }},
    {"dynamic", [](const Setting& s, Draft& d) { d.options.is_dynamic = s.is_on(); }},
    {"experimental_flags", [](const Setting& s, Draft& d) { s.read(d.stock.experimental_flags); }},
    {"inference_preference",
     [](const Setting& s, Draft& d) { s.read(d.stock.inference_preference); }},
    {"inference_priority1",
     [](const Setting& s, Draft& d) { s.read(d.stock.inference_priority1); }},
    {"inference_priority2",
     [](const Setting& s, Draft& d) { s.read(d.stock.inference_priority2); }},
    {"inference_priority3",
     [](const Setting& s, Draft& d) { s.read(d.stock.inference_priority3); }},
    {"is_precision_loss_allowed",
     [](const Setting& s, Draft& d) { s.read(d.stock.is_precision_loss_allowed); }},
    {"log",
     [](const Setting& s, Draft& d) {
       d.options.log_level =
           static_cast<LogLevel>(s.one_of(std::array{"error", "warning", "info", "debug"}));
     }},
    {"max_delegated_partitions",
     [](const Setting& s, Draft& d) { s.read(d.stock.max_delegated_partitions); }},
    {"max_loop_steps",
     [](const Setting& s, Draft& d) {
       int32_t steps = 0;
       s.read(steps);
       require(steps > 0, "max_loop_steps is {}; it must be at least 1", steps);
       d.options.max_loop_steps = steps;
     }},
    {"model_token", [](const Setting& s, Draft& d) { d.token = s.value; }},
    {"precision", [](const Setting& s,
                     Draft& d) { d.precision = static_cast<Precision>(s.one_of(kPrecisions)); }},
    {"serialization_dir", [](const Setting& s, Draft& d) { d.folder = s.value; }},
    {"wait",
     [](const Setting& s, Draft& d) {
       d.options.wait = static_cast<Wait>(s.one_of(std::array{"auto", "spin", "block"}));
     }},
});

const Key& find_key(const std::string& name) {
  const auto* const found = std::ranges::find(kKeys, name, &Key::name);
  if (found != kKeys.end()) return *found;
  std::vector<std::string_view> names(kKeys.size());
  std::ranges::transform(kKeys, names.begin(), &Key::name);
  fail("unknown option '{}'; valid are: {}", name, join(names));
}

/// A later source overrides an earlier one's choice, whichever way either spells it.
void apply_source(const KeyValues& keys, Draft& draft) {
  const auto gives = [&](std::string_view part) {
    return std::ranges::any_of(keys, [&](const auto& pair) { return contains(pair.first, part); });
  };
  if (gives("priority")) draft.stock.is_precision_loss_allowed = -1;
  if (gives("priority") || gives("precision")) draft.precision.reset();
  if (gives("backend")) draft.stock.experimental_flags &= ~kBackendFlags;
  for (const auto& [key, value] : keys) find_key(key).apply({key, value}, draft);

  const int64_t flags = draft.stock.experimental_flags & kBackendFlags;
  if (flags == 0) return;
  const Backend forced =
      (flags & TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY) != 0 ? Backend::OpenCl : Backend::OpenGl;
  require(!gives("backend") || draft.options.device.backend.value_or(forced) == forced,
          "experimental_flags force {}, but backend names another", name_of(forced));
  draft.options.device.backend = forced;
}

KeyValues changed_fields(const TfLiteGpuDelegateOptionsV2& stock) {
  const TfLiteGpuDelegateOptionsV2 defaults = TfLiteGpuDelegateOptionsV2Default();
  KeyValues keys;
  const auto add = [&](const char* name, auto field) {
    if (stock.*field != defaults.*field) keys.emplace_back(name, std::to_string(stock.*field));
  };
  using Stock = TfLiteGpuDelegateOptionsV2;
  add("is_precision_loss_allowed", &Stock::is_precision_loss_allowed);
  add("inference_preference", &Stock::inference_preference);
  add("inference_priority1", &Stock::inference_priority1);
  add("inference_priority2", &Stock::inference_priority2);
  add("inference_priority3", &Stock::inference_priority3);
  add("experimental_flags", &Stock::experimental_flags);
  add("max_delegated_partitions", &Stock::max_delegated_partitions);
  // The struct of early 2021 ends before the strings, and its callers never set this flag.
  if ((stock.experimental_flags & TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION) != 0) {
    if (stock.serialization_dir != nullptr)
      keys.emplace_back("serialization_dir", stock.serialization_dir);
    if (stock.model_token != nullptr) keys.emplace_back("model_token", stock.model_token);
  }
  return keys;
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

DebugFlags read_debug_flags() {
  const std::vector<std::string> flags = split(environment("LITEJET_DEBUG"), ';');
  const auto has = [&](const char* flag) { return std::ranges::find(flags, flag) != flags.end(); };
  DebugFlags debug{has("minimum_limits"), has("isolate_buffers"), has("poison"),
                   has("any_schedule"),   has("profile"),         has("no_matrix_units")};
  for (const std::string& flag : flags) {
    std::sscanf(flag.c_str(), "rank=%hhu", &debug.rank);
    std::sscanf(flag.c_str(), "schedule=%15[^;]", debug.schedule.data());
  }
  return debug;
}

}  // namespace

const char* name_of(Precision precision) { return kPrecisions.at(static_cast<size_t>(precision)); }

Options read_options(const TfLiteGpuDelegateOptionsV2* stock, const KeyValues& keys,
                     bool dynamic_by_default) {
  Draft draft{.options = {.is_dynamic = dynamic_by_default}};
  try {
    apply_source(parse_keys(environment("LITEJET_OPTIONS")), draft);
  } catch (const Error& error) {
    fail("LITEJET_OPTIONS: {}", error.what());
  }
  if (stock != nullptr) apply_source(changed_fields(*stock), draft);
  apply_source(keys, draft);

  Options options = draft.options;
  options.plan = settings_for(draft.stock);
  options.plan.precision = draft.precision.value_or(options.plan.precision);
  options.plan.debug = read_debug_flags();
  options.takes_quantized =
      (draft.stock.experimental_flags & TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT) != 0;
  options.max_partitions = static_cast<size_t>(std::max(draft.stock.max_delegated_partitions, 1));
  if (draft.folder && draft.token) options.cache = {*draft.folder, *draft.token};
  return options;
}

}  // namespace litejet
