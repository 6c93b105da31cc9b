#include "compatibility/verdicts.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "compatibility/rules.h"
#include "delegate/options.h"
#include "plan/probe.h"

namespace litejet::compatibility {
namespace {

std::vector<Rule> rules_in_force() {
  std::vector<Rule> rules = shipped_rules();
  const char* path = std::getenv("LITEJET_RULES");
  if (path == nullptr || *path == '\0') return rules;
  try {
    const std::ifstream file(path);
    require(file.is_open(), "{}", std::strerror(errno));
    const std::vector<Rule> own = parse_rules((std::ostringstream() << file.rdbuf()).str());
    rules.insert(rules.end(), own.begin(), own.end());
  } catch (const Error& error) {
    fail("LITEJET_RULES: {}: {}", path, error.what());
  }
  return rules;
}

std::string cite(const Rule& rule) {
  return rule.source.empty() ? rule.reason : text("{} ({})", rule.reason, rule.source);
}

void require_limits(const Capabilities& offered) {
  const auto at_least = [&](auto limit, const char* what) {
    const auto least = Capabilities{.max_threads = kFewestThreads}.*limit;
    require(offered.*limit >= least, "it offers {} {}, and {} are needed", offered.*limit, what,
            least);
  };
  at_least(&Capabilities::max_threads, "threads in a work group");
  at_least(&Capabilities::max_shared_bytes, "bytes of shared memory");
  at_least(&Capabilities::max_buffers, "buffers to a kernel");
  at_least(&Capabilities::max_buffer_bytes, "bytes in a buffer");
}

void probe(Device& device) {
  require_limits(device.capabilities());
  ProgramPool pool(device);
  const auto obtain = [&](const auto& make) {
    auto [plan, programs] = make();
    return std::make_unique<Executable>(std::move(plan), device, std::move(programs));
  };
  probe_device(pool, obtain, Log());
}

/// The user's keys and rules.
class Policy {
 public:
  explicit Policy(std::string_view keys) {
    try {
      choice_ = read_options(nullptr, parse_keys(keys), false).device;
      rules_ = rules_in_force();
    } catch (const Error& error) {
      fault_ = error.what();
    }
  }

  const DeviceChoice& choice() const { return choice_; }
  void require_sound() const { require(fault_.empty(), "{}", fault_); }

  /// Rules come before the test kernel, since a driver that they know to be bad may crash in it.
  Screen screen() const {
    return [this](const DeviceInfo& info) {
      require_sound();
      const Rule* rule = deciding_rule(rules_, info, android_build());
      if (rule != nullptr && !rule->is_recommended) fail("a rule excludes it: {}", cite(*rule));
    };
  }

  Verdict approve(const Device& device) const {
    const DeviceInfo& info = device.info();
    std::string reason = "it compiled a test kernel and gave the right answer";
    if (const Rule* rule = deciding_rule(rules_, info, android_build())) {
      reason += text(", and a rule admits it: {}", cite(*rule));
    }
    return {info.backend, info.index, info, true, device.capabilities().half_arithmetic, reason};
  }

 private:
  DeviceChoice choice_;
  std::vector<Rule> rules_;
  std::string fault_;
};

}  // namespace

std::vector<Verdict> judge_devices(std::string_view keys) {
  const Policy policy(keys);
  std::vector<Verdict> verdicts;
  for (const Finding& found : survey_devices(policy.choice(), probe, policy.screen())) {
    verdicts.push_back(found.device != nullptr ? policy.approve(*found.device)
                                               : Verdict{found.backend, found.index, found.info,
                                                         false, false, found.problem});
  }
  return verdicts;
}

Verdict recommend_device(std::string_view keys) {
  const Policy policy(keys);
  try {
    policy.require_sound();
    return policy.approve(open_device(policy.choice(), probe, policy.screen()));
  } catch (const Error& error) {
    return {.reason = error.what()};
  }
}

}  // namespace litejet::compatibility
