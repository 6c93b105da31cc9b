#include "device/discovery.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/android.h"
#include "base/error.h"
#include "base/keys.h"
#include "device/diagnosis.h"
#include "device/process.h"
#include "device/signal_handlers.h"

namespace litejet {
namespace {

struct BackendEntry {
  Backend backend;
  const char* name;
  std::unique_ptr<Driver> (*load)();
};

constexpr std::array kBackends{BackendEntry{Backend::Cuda, "cuda", load_cuda},
                               BackendEntry{Backend::OpenCl, "opencl", load_opencl},
                               BackendEntry{Backend::Vulkan, "vulkan", load_vulkan},
                               BackendEntry{Backend::OpenGl, "opengl", load_opengl}};

/// Vulkan was faster than OpenCL wherever both were timed. On phones, which never were, the stock
/// delegate's choice stands.
std::array<Backend, kBackends.size()> order_for_gpus() {
  if (android_build()) return {Backend::Cuda, Backend::OpenCl, Backend::Vulkan, Backend::OpenGl};
  return {Backend::Cuda, Backend::Vulkan, Backend::OpenCl, Backend::OpenGl};
}

struct LoadedDrivers {
  std::mutex mutex;
  std::array<std::unique_ptr<Driver>, kBackends.size()> drivers;

  Driver& get(Backend backend) {
    const auto position = static_cast<size_t>(backend);
    auto& driver = drivers.at(position);
    if (!driver) {
      // One with no device is not kept, since its trouble may pass.
      std::unique_ptr<Driver> fresh = kBackends.at(position).load();
      require(fresh->device_count() > 0, "the driver reports no device");
      driver = std::move(fresh);
    }
    return *driver;
  }
};

LoadedDrivers& loaded() {
  // Never destroyed: releasing a context while the process exits crashes some drivers.
  static auto* const drivers = new LoadedDrivers;
  return *drivers;
}

bool is_hardware(const Finding& finding) { return finding.info && !finding.info->is_software; }

std::vector<Finding> list_devices(Backend backend) {
  std::vector<Finding> findings;
  try {
    Driver& driver = loaded().get(backend);
    for (int index = 0; index < driver.device_count(); ++index) {
      Finding& finding = findings.emplace_back(Finding{backend, index});
      try {
        finding.info = driver.describe(index);
      } catch (const Error& error) {
        finding.problem = error.what();
      }
    }
  } catch (const Error& error) {
    findings.push_back({.backend = backend, .problem = error.what()});
  }
  return findings;
}

/// Gives a finding its device or its problem.
void examine(Finding& finding, const DeviceChoice& choice, const Probe& probe,
             const Screen& screen) {
  if (!finding.info) return;
  const DeviceInfo& info = *finding.info;
  try {
    if (screen) screen(info);
    const Backend backend = choice.backend.value_or(info.backend);
    require(backend == info.backend, "it is not on backend={}", name_of(backend));
    require(names_device(choice.device, info.index, info.name), "it is not device={}",
            choice.device);
    require(!info.is_software || choice.allows_software,
            "it is a software device, slower than the CPU kernels; allow_software=1 admits it");
    Device& device = loaded().get(info.backend).open(info.index);
    probe(device);
    finding.device = &device;
  } catch (const Error& error) {
    finding.problem = error.what();
  }
}

/// Adds the likely cause to the last problem of each back end that shows no GPU.
void add_diagnoses(std::vector<Finding>& findings) {
  for (const BackendEntry& entry : kBackends) {
    Finding* last = nullptr;
    bool has_gpu = false;
    for (Finding& finding : findings) {
      if (finding.backend != entry.backend) continue;
      has_gpu = has_gpu || is_hardware(finding);
      if (finding.device == nullptr) last = &finding;
    }
    if (has_gpu || last == nullptr) continue;
    last->problem += text(" ({} found no GPU: {})", entry.name, diagnose(entry.backend));
  }
}

[[noreturn]] void fail_with(std::vector<Finding>& findings) {
  add_diagnoses(findings);
  std::string tried;
  for (const Finding& finding : findings) {
    tried += text("\n  {}{}{}: {}", name_of(finding.backend),
                  finding.index ? text(" device {}", *finding.index) : "",
                  finding.info ? text(" ({})", finding.info->name) : "", finding.problem);
  }
  fail(
      "no usable GPU was found. Tried:{}\nInstall a driver for the GPU, or a software device such "
      "as PoCL or llvmpipe, which needs allow_software=1.",
      tried);
}

}  // namespace

const char* name_of(Backend backend) { return kBackends.at(static_cast<size_t>(backend)).name; }

Device& open_device(const DeviceChoice& choice, const Probe& probe, const Screen& screen) {
  begin_driver_use();
  const std::lock_guard lock(loaded().mutex);
  const SignalHandlersKept handlers;
  std::vector<Finding> findings;
  const auto works = [&](Finding& finding) {
    examine(finding, choice, probe, screen);
    return finding.device != nullptr;
  };
  for (const Backend backend : order_for_gpus()) {
    if (choice.backend.value_or(backend) != backend) continue;
    for (Finding& finding : list_devices(backend)) {
      if (is_hardware(finding) && works(finding)) return *finding.device;
      findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, {}, &Finding::backend);
  for (Finding& finding : findings) {
    if (!is_hardware(finding) && works(finding)) return *finding.device;
  }
  fail_with(findings);
}

std::vector<Finding> survey_devices(const DeviceChoice& choice, const Probe& probe,
                                    const Screen& screen) {
  begin_driver_use();
  const std::lock_guard lock(loaded().mutex);
  const SignalHandlersKept handlers;
  std::vector<Finding> findings;
  for (const BackendEntry& entry : kBackends) {
    for (Finding& finding : list_devices(entry.backend)) {
      examine(finding, choice, probe, screen);
      findings.push_back(std::move(finding));
    }
  }
  add_diagnoses(findings);
  return findings;
}

}  // namespace litejet
