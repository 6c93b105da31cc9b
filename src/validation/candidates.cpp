#include "validation/candidates.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/hash.h"
#include "base/keys.h"
#include "validation/metrics.h"
#include "validation/runner.h"
#include "validation/trial.h"

namespace litejet::validation {
namespace {

using Keys = std::map<std::string, std::string>;

/// Listing is quick, so a short limit that is meant for the model does not apply to it.
constexpr double kLeastSecondsToList = 30;

/// Raise it when validation gets stricter, so that no delegate keeps a verdict from before. The CPU
/// keeps its own, since it is what they are compared with.
constexpr int kValidationVersion = 2;

/// On top of LITEJET_OPTIONS, and of what a try would assume without saying so.
Keys read_keys(const std::string& given) {
  const char* const defaults = std::getenv("LITEJET_OPTIONS");
  Keys keys{{"dynamic", "1"}};
  const KeyValues pairs = failing_as(kMinibenchmarkPreconditionNotMet, [&] {
    return parse_keys(text("{};{}", defaults ? defaults : "", given));
  });
  for (const auto& [key, value] : pairs) keys[key] = value;
  return keys;
}

std::string write_keys(const Keys& keys) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : keys) pairs.push_back(text("{}={}", key, value));
  return join(pairs, ";");
}

std::string value_of(const Keys& keys, const char* key) {
  return keys.contains(key) ? lower_case(keys.at(key)) : "";
}

/// Software devices count only where they are admitted and no hardware matches.
std::vector<ListedDevice> matching_devices(const Keys& keys, double time_limit_s) {
  const std::string backend = value_of(keys, "backend");
  const std::string wanted = value_of(keys, "device");
  const std::string software = value_of(keys, "allow_software");
  std::vector<ListedDevice> devices =
      list_devices_safely(std::max(time_limit_s, kLeastSecondsToList));
  std::erase_if(devices, [&](const ListedDevice& device) {
    return !(backend.empty() || backend == "auto" || backend == device.backend) ||
           (device.index && !names_device(wanted, *device.index, device.name));
  });
  if ((software != "1" && software != "true") ||
      !std::ranges::all_of(devices, &ListedDevice::is_software)) {
    std::erase_if(devices, [](const ListedDevice& device) { return device.is_software; });
  }
  return devices;
}

std::string processor_name() {
  const Bytes facts = runtime::read_file("/proc/cpuinfo");
  for (const std::string& line : split(characters_of(facts), '\n')) {
    if (line.starts_with("model name")) return split(line, ':').back();
  }
  return "CPU";
}

/// Stands for a library's version, which it has no way of telling.
std::string stamp_of(const std::string& library) {
  std::error_code unknown;
  return text("{} {}", std::filesystem::file_size(library, unknown),
              std::filesystem::last_write_time(library, unknown).time_since_epoch().count());
}

}  // namespace

std::vector<Contender> list_contenders(const Model& model, const ChooseOptions& options) {
  Hash common;
  common.add_bytes(model.bytes()).add(stamp_of(runtime::runtime_path())).add(options.cpu_threads);
  std::vector<Contender> contenders;
  if (options.allows_cpu) {
    const Candidate cpu{.backend = "cpu", .device = processor_name(), .precision = "f32"};
    contenders.push_back({cpu, Hash(common).add(cpu.device).hex()});
  }
  common.add(kValidationVersion)
      .add(stamp_of(delegate_library()))
      .add(stamp_of(options.delegate_path));

  const Keys keys = read_keys(options.keys);
  std::vector<std::string> precisions{value_of(keys, "precision")};
  if (precisions[0].empty()) precisions = split(has_floats(model) ? "f32 mixed f16" : "f32", ' ');
  for (const ListedDevice& device : matching_devices(keys, options.time_limit_s)) {
    for (const std::string& precision : precisions) {
      Keys own = keys;
      own["backend"] = device.backend;
      own["precision"] = precision;
      if (device.index) {
        own["device"] = std::to_string(*device.index);
        if (!device.is_software) own.erase("allow_software");
      }
      const Candidate candidate{write_keys(own), device.backend, device.name, precision,
                                device.is_software};
      contenders.push_back(
          {candidate, Hash(common).add(candidate.keys).add(device.name).add(device.driver).hex()});
    }
  }
  return contenders;
}

}  // namespace litejet::validation
