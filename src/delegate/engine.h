// What a delegate shares with its kernels: options, the device, the cache and the tallies.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "cache/plan_cache.h"
#include "delegate/bindings.h"
#include "delegate/options.h"
#include "delegate/report.h"
#include "import/partition.h"
#include "plan/executable.h"
#include "plan/program_pool.h"

namespace litejet {

/// For each partition.
inline constexpr size_t kPlansKept = 8;

/// A plan for one partition and one set of its inputs' shapes.
struct Specialization {
  Hash key;
  std::unique_ptr<Executable> executable;
  uint64_t bindings_version = 0;  ///< That the executable has been told of
};

class Engine {
 public:
  explicit Engine(Options options);

  const Options& options() const { return options_; }
  const Log& log() const { return log_; }

  Bindings& bindings() { return bindings_; }

  /// Makes `device` one on the caller's context.
  void adopt(Backend backend, void* context, void* display);
  /// Opens the device on first use. Throws if there is none.
  Device& device();

  /// That of the options, until a 16-bit float has overflowed.
  Precision precision() const { return has_overflowed_ ? Precision::F32 : options_.plan.precision; }
  void note_overflow();

  /// From the cache if it is there. `key` is a hash of the other three.
  std::unique_ptr<Executable> build(const import::Partition& partition,
                                    const std::vector<import::Argument>& arguments,
                                    Precision precision, const Hash& key);

  /// Keeps the plans of a kernel that the host has freed, for `build` to find. With static shapes
  /// the host frees every kernel at each resize.
  void retire(std::list<Specialization> plans);

  /// These replace what was noted before for the same subgraph or kernel. Null forgets a kernel.
  void note_claim(const void* subgraph, int64_t ops_taken, std::vector<DeclinedOp> declined,
                  int64_t partitions);
  void note_plan(const void* kernel, const Plan* plan);
  Report report() const;

 private:
  std::unique_ptr<Executable> take_retired(const Hash& key);
  Device& find_device();
  void probe(Device& device);
  /// Gets an executable from the cache, or else makes one and stores it there.
  std::unique_ptr<Executable> obtain(ProgramPool& pool, const Hash& key,
                                     const std::function<Plan()>& make, bool& was_cached);

  Options options_;
  Log log_;
  std::optional<PlanCache> cache_;
  std::atomic<bool> has_overflowed_ = false;

  std::mutex opening_;
  std::shared_ptr<Device> adopted_;  ///< Declared before the plans, so that it outlasts them
  Device* device_ = nullptr;
  Bindings bindings_;

  std::mutex retiring_;
  std::list<Specialization> retired_;  ///< The latest first

  mutable std::mutex tallies_;
  Report totals_;
  std::map<const void*, Report> parts_;
};

}  // namespace litejet
