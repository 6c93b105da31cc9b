// What a delegate shares with its kernels: options, the device, the cache and the tallies.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "cache/plan_cache.h"
#include "delegate/bindings.h"
#include "delegate/buffer_host.h"
#include "delegate/options.h"
#include "delegate/report.h"
#include "delegate/variables.h"
#include "device/adoption.h"
#include "import/partition.h"
#include "plan/executable.h"
#include "plan/planner.h"

namespace litejet {

class PlanSet;

class Engine {
 public:
  explicit Engine(Options options);

  const Options& options() const { return options_; }
  const Log& log() const { return log_; }

  Bindings& bindings() { return bindings_; }
  /// Only the first counts: every model of one process has the same.
  void use_buffers_of(std::unique_ptr<BufferHost> host);
  /// Null if there is none.
  const BufferHost* buffer_host() const { return buffer_host_; }

  /// Makes `device` one on the caller's context.
  void adopt(const CallersContext& given);
  /// Opens the device on first use. Throws if there is none.
  Device& device();
  /// The same, for memory that may outlive the delegate.
  std::shared_ptr<Device> shared_device();

  /// For one interpreter. They count in the report while they live.
  std::shared_ptr<Variables> make_variables(VariableHomes homes);

  /// That of the options, until a 16-bit float has overflowed.
  Precision precision() const { return has_overflowed_ ? Precision::F32 : options_.plan.precision; }
  void note_overflow();

  /// From the cache if it is there. `key` stands for the graph and the precision.
  std::shared_ptr<Executable> build(const import::Partition& partition,
                                    const std::function<graph::Graph()>& lower, Precision precision,
                                    const Hash& key, bool expects_host_memory);

  /// Keeps the plans of a kernel that the host has freed, for the next of its fingerprint. With
  /// static shapes the host frees every kernel at each resize.
  void retire(const Hash& fingerprint, std::shared_ptr<PlanSet> plans);
  /// Those, or else new ones.
  std::shared_ptr<PlanSet> plans_for(const Hash& fingerprint);

  /// These replace what was noted before for the same subgraph or kernel. Null forgets a kernel.
  void note_claim(const void* subgraph, int64_t ops_taken, std::vector<DeclinedOp> declined,
                  int64_t partitions);
  void note_plan(const void* kernel, const Plan* plan);
  void note_failure(const char* cause);
  /// Call after a success. Those of the kernels of the subgraph that ran last add up to the last
  /// call's.
  void note_traffic(const void* kernel, const void* subgraph, const Traffic& traffic);
  Report report() const;

 private:
  Device& find_device();
  void probe(Device& device);
  /// Gets an executable from the cache, or else makes one and stores it there.
  std::unique_ptr<Executable> obtain(ProgramPool& pool, const Hash& key,
                                     const std::function<CompiledPlan()>& make,
                                     bool expects_host_memory, bool& was_cached);

  Options options_;
  Log log_;
  std::optional<PlanCache> cache_;
  std::atomic<bool> has_overflowed_ = false;

  std::mutex opening_;
  std::shared_ptr<Device> adopted_;  ///< Declared before the plans, so that it outlasts them
  Device* device_ = nullptr;
  Bindings bindings_;
  std::unique_ptr<BufferHost> own_buffer_host_;
  std::atomic<const BufferHost*> buffer_host_ = nullptr;

  std::mutex retiring_;
  std::list<std::pair<Hash, std::shared_ptr<PlanSet>>> retired_;  ///< The latest first

  mutable std::mutex tallies_;
  Report totals_;
  std::map<const void*, Report> parts_;
  std::map<const void*, std::pair<const void*, Traffic>> traffic_;  ///< With each kernel's subgraph
  const void* last_subgraph_ = nullptr;
  std::vector<std::weak_ptr<const Executable>> executables_;
  std::vector<std::weak_ptr<const Variables>> variables_;
};

}  // namespace litejet
