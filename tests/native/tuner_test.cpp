#include "plan/tuner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "base/error.h"
#include "graph/ops.h"
#include "interpreted_graph.h"
#include "plan/planner.h"

namespace litejet {
namespace {

using namespace std::chrono_literals;

/// Runs nothing, and refuses the kernels that it is told to.
class PickyDevice final : public Device {
 public:
  std::function<bool(const std::string& code)> compiles = [](const auto&) { return true; };
  std::function<bool(const std::string& code)> launches = [](const auto&) { return true; };
  std::set<std::string> launched;

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    Programs programs;
    for (const Source& source : sources) {
      require(compiles(source.code), "it does not compile");
      programs.push_back(std::make_shared<Text>(source.code));
    }
    return programs;
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* /*contents*/) override {
    return std::make_shared<Nowhere>(bytes);
  }

  std::unique_ptr<Recording> record(const Commands& /*commands*/, Programs programs) override {
    const std::string& code = static_cast<const Text&>(*programs.at(0)).code;
    require(launches(code), "it does not launch");
    launched.insert(code);
    return std::make_unique<Idle>();
  }

  std::vector<Bytes> save(const Programs& /*programs*/) override { return {}; }
  Programs load(std::span<const Source> /*sources*/,
                std::span<const ByteView> /*binaries*/) override {
    return {};
  }
  void check(const Buffer& /*buffer*/, bool /*is_written*/) override {}

 private:
  struct Text final : Program {
    explicit Text(std::string source) : code(std::move(source)) {}
    std::string code;
  };

  struct Nowhere final : Memory {
    explicit Nowhere(int64_t bytes) : Memory(Backend::OpenCl, bytes) {}
    void write(ByteView /*bytes*/) override {}
    void read(std::span<std::byte> /*bytes*/) override {}
  };

  struct Idle final : Recording {
    bool run(const Call& /*call*/) override { return true; }
  };

  DeviceInfo info_;
};

/// They may also run as a chain.
graph::Graph two_products() {
  graph::Graph graph;
  graph::Tensor x = graph.add_input(Type::Float32, {64, 32});
  for (const int64_t units : {48, 16})
    x = matmul(x, graph.add_input(Type::Float32, {units, x.size(1)}));
  graph.add_output(x);
  return graph;
}

std::set<std::string> planned(PickyDevice& device, Tuning tuning) {
  ProgramPool pool(device);
  std::set<std::string> kernels;
  for (const Source& source : make_plan(two_products(), {.tuning = tuning}, pool, Log()).sources)
    kernels.insert(source.code);
  return kernels;
}

TEST(Tuner, TimesEveryLayerThoughSettingUpUsedTheBudget) {
  PickyDevice device;
  const Fused fused(two_products(), device.capabilities(), false);
  std::vector<Candidate> candidates = list_candidates(fused.tasks, {.tuning = Tuning::Brief});
  std::once_flag delayed;
  auto& emit = candidates[0].schedules[0].emit;
  emit = [&delayed, quick = emit](kernels::FusedKernel& kernel, const kernels::Worker& worker) {
    std::call_once(delayed, [] { std::this_thread::sleep_for(3100ms); });
    quick(kernel, worker);
  };
  ProgramPool pool(device);
  tune(fused.tasks, Tuning::Brief, pool, Log(), candidates);
  EXPECT_EQ(device.launched.size(), candidates.size());
}

TEST(Tuner, PassesOverKernelsThatFail) {
  for (const auto step : {&PickyDevice::compiles, &PickyDevice::launches}) {
    // The first fails before anything has been timed, and the third after.
    for (const size_t period : {2U, 3U}) {
      PickyDevice device;
      std::map<std::string, bool> works;
      device.*step = [&](const std::string& code) {
        return works.try_emplace(code, (works.size() + 2) % period != 0).first->second;
      };
      for (const std::string& kernel : planned(device, Tuning::Brief)) EXPECT_TRUE(works[kernel]);
      EXPECT_GT(works.size(), 2 * period);
    }
  }
}

TEST(Tuner, ReportsADeviceThatIsLost) {
  for (const int launches_before : {0, 5}) {
    PickyDevice device;
    int left = launches_before;
    device.launches = [&](const std::string&) { return left-- > 0; };
    EXPECT_THROW(planned(device, Tuning::Brief), Error);
  }
}

}  // namespace
}  // namespace litejet
