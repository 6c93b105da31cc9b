#include "delegate/engine.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "delegate/plan_set.h"
#include "device/process.h"
#include "plan/probe.h"

namespace litejet {
namespace {

std::vector<std::string> op_names(const Plan::Step& step, const import::Partition& partition) {
  std::vector<std::string> ops;
  for (const int origin : step.origins) ops.push_back(partition.op_name(origin));
  return ops;
}

void log_plan(const Log& log, const Plan& plan, const import::Partition& partition) {
  for (const Plan::Step& step : plan.steps) {
    log(LogLevel::Debug, "dispatch {}: {} ({})", &step - plan.steps.data(), step.schedule,
        join(op_names(step, partition)));
  }
}

}  // namespace

Engine::Engine(Options options) : options_(std::move(options)), log_(options_.log_level) {
  if (options_.cache) cache_.emplace(options_.cache->folder, log_);
}

void Engine::adopt(const CallersContext& given) {
  begin_driver_use();
  const std::lock_guard lock(opening_);
  require(device_ == nullptr,
          "the delegate already has a device; give it the context before it is applied");
  const Backend wanted = options_.device.backend.value_or(given.backend);
  require(wanted == given.backend, "the context is for {}, and the options ask for {}",
          name_of(given.backend), name_of(wanted));
  adopted_ = adopt_context(given, [this](Device& device) { probe(device); });
}

void Engine::use_buffers_of(std::unique_ptr<BufferHost> host) {
  const std::lock_guard lock(opening_);
  if (!own_buffer_host_) own_buffer_host_ = std::move(host);
  buffer_host_ = own_buffer_host_.get();
}

Device& Engine::find_device() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::chrono::duration<double, std::milli> until_probe{};
  Device& found = open_device(options_.device, [&](Device& candidate) {
    until_probe = Clock::now() - start;
    // Guarded by the search, which runs one at a time.
    static auto* const proven = new std::set<const Device*>;
    // With a cache the probe runs anyway, so that the next process finds it there.
    if (!proven->contains(&candidate) || cache_) probe(candidate);
    proven->insert(&candidate);
  });
  log_(LogLevel::Debug, "opened {} in {:.1f} ms", found.info().name, until_probe.count());
  return found;
}

Device& Engine::device() {
  begin_driver_use();
  const std::lock_guard lock(opening_);
  if (device_ == nullptr) {
    device_ = adopted_ ? adopted_.get() : &find_device();
    const DeviceInfo& info = device_->info();
    log_(LogLevel::Info, "running on {} through {} ({}), in {}", info.name, name_of(info.backend),
         info.driver, name_of(options_.plan.precision));
    const std::lock_guard tally(tallies_);
    totals_.device = info;
  }
  return *device_;
}

std::shared_ptr<Device> Engine::shared_device() {
  Device& open = device();
  return {adopted_, &open};
}

std::shared_ptr<Variables> Engine::make_variables(VariableHomes homes) {
  // In a forked child their memory must not reach the driver, even to be released.
  std::shared_ptr<Variables> made(new Variables{std::move(homes), shared_device()},
                                  [](const Variables* variables) {
                                    if (!is_forked_after_driver_use()) delete variables;
                                  });
  const std::lock_guard lock(tallies_);
  std::erase_if(variables_, [](const auto& known) { return known.expired(); });
  variables_.push_back(made);
  return made;
}

void Engine::probe(Device& device) {
  ProgramPool pool(device);
  bool was_cached = false;
  probe_device(
      pool,
      [&](const auto& make) { return obtain(pool, Hash().add("probe"), make, true, was_cached); },
      log_);
  const std::lock_guard lock(tallies_);
  totals_.compilations += pool.compilations();
}

std::unique_ptr<Executable> Engine::obtain(ProgramPool& pool, const Hash& key,
                                           const std::function<CompiledPlan()>& make,
                                           bool expects_host_memory, bool& was_cached) {
  const auto start = [&](Executable& executable) {
    if (expects_host_memory) executable.expect_host_memory();
  };
  if (auto cached = cache_ ? cache_->load(key, pool.device(), start) : nullptr) {
    was_cached = true;
    return cached;
  }
  const auto [plan, programs] = make();
  auto executable = std::make_unique<Executable>(plan, pool.device(), programs);
  start(*executable);
  if (cache_) {
    // A compiler for the CPU specialises a kernel at its first launch, and saves only what it has.
    if (pool.device().info().is_software) executable->rehearse();
    cache_->store(key, pool.device(), plan, programs);
  }
  return executable;
}

std::shared_ptr<Executable> Engine::build(const import::Partition& partition,
                                          const std::function<graph::Graph()>& lower,
                                          Precision precision, const Hash& key,
                                          bool expects_host_memory) {
  ProgramPool pool(device());
  PlanSettings settings = options_.plan;
  settings.precision = precision;
  Hash cache_key = key;
  if (options_.cache) cache_key.add(options_.cache->token).add(settings);
  bool was_cached = false;
  std::shared_ptr<Executable> executable = obtain(
      pool, cache_key, [&] { return compile_plan(lower(), settings, pool, log_); },
      expects_host_memory, was_cached);
  if (options_.log_level == LogLevel::Debug) log_plan(log_, executable->plan(), partition);
  Holdings held;
  executable->add_to(held);
  log_(LogLevel::Info, "{} a plan of {} dispatches and {} bytes", was_cached ? "loaded" : "built",
       executable->plan().steps.size(), held.all_bytes());
  const auto times = options_.plan.debug.profile ? executable->profile() : std::vector<double>();
  const std::lock_guard lock(tallies_);
  for (size_t i = 0; i < times.size(); ++i) {
    const Plan::Step& step = executable->plan().steps[i];
    totals_.profile.push_back({step.schedule, op_names(step, partition), step.origins, times[i]});
  }
  std::erase_if(executables_, [](const auto& known) { return known.expired(); });
  executables_.push_back(executable);
  ++(was_cached ? totals_.cache_hits : totals_.plans_built);
  totals_.compilations += pool.compilations();
  return executable;
}

void Engine::note_overflow() {
  if (has_overflowed_.exchange(true)) return;
  log_(LogLevel::Warning,
       "a value does not fit in 16 bits, so this call and all later ones run in f32");
  const std::lock_guard lock(retiring_);
  retired_.clear();
}

void Engine::retire(const Hash& fingerprint, std::shared_ptr<PlanSet> plans) {
  if (plans->size() == 0) return;
  const std::lock_guard lock(retiring_);
  retired_.emplace_front(fingerprint, std::move(plans));
  size_t count = 0;
  std::erase_if(retired_, [&](const auto& one) {
    return (count += one.second->size()) > kPlansKept * options_.max_partitions;
  });
}

std::shared_ptr<PlanSet> Engine::plans_for(const Hash& fingerprint) {
  const std::lock_guard lock(retiring_);
  const auto found =
      std::ranges::find_if(retired_, [&](const auto& one) { return one.first == fingerprint; });
  if (found == retired_.end()) return std::make_shared<PlanSet>();
  std::shared_ptr<PlanSet> plans = std::move(found->second);
  retired_.erase(found);
  return plans;
}

void Engine::note_claim(const void* subgraph, int64_t ops_taken, std::vector<DeclinedOp> declined,
                        int64_t partitions) {
  for (const DeclinedOp& op : declined)
    log_(LogLevel::Info, "{} (node {}) stays on the CPU: {}", op.op, op.node, op.reason);
  const std::lock_guard lock(tallies_);
  parts_[subgraph] = {
      .ops_taken = ops_taken, .ops_declined = std::move(declined), .partitions = partitions};
}

void Engine::note_plan(const void* kernel, const Plan* plan) {
  const std::lock_guard lock(tallies_);
  if (plan == nullptr) {
    parts_.erase(kernel);
    traffic_.erase(kernel);
  } else {
    parts_[kernel] = {.kernels = std::ssize(plan->steps)};
    traffic_.try_emplace(kernel);
  }
}

void Engine::note_failure(const char* cause) {
  const std::lock_guard lock(tallies_);
  totals_.error = cause;
}

void Engine::note_traffic(const void* kernel, const void* subgraph, const Traffic& traffic) {
  const std::lock_guard lock(tallies_);
  traffic_[kernel] = {subgraph, traffic};
  last_subgraph_ = subgraph;
  totals_.error.reset();
}

Report Engine::report() const {
  const std::lock_guard lock(tallies_);
  Report report = totals_;
  report.precision = name_of(precision());
  report.overflowed = has_overflowed_;
  for (const auto& [owner, part] : parts_) {
    report.ops_taken += part.ops_taken;
    report.ops_declined.insert(report.ops_declined.end(), part.ops_declined.begin(),
                               part.ops_declined.end());
    report.partitions += part.partitions;
    report.kernels += part.kernels;
  }
  for (const auto& [kernel, latest] : traffic_) {
    if (latest.first != last_subgraph_) continue;
    report.bytes_to_device += latest.second.to_device;
    report.bytes_to_host += latest.second.to_host;
  }
  Holdings held;
  for (const auto& known : executables_) {
    if (const auto executable = known.lock()) executable->add_to(held);
  }
  for (const auto& known : variables_) {
    if (const auto variables = known.lock()) variables->add_to(held);
  }
  report.device_bytes = held.all_bytes();
  report.weight_bytes = held.weight_bytes();
  return report;
}

}  // namespace litejet
