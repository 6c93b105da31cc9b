// The start-up cache. It is only an optimisation: nothing here fails a start-up.
#pragma once

#include <atomic>

#include "base/log.h"
#include "cache/store.h"
#include "plan/executable.h"

namespace litejet {

class PlanCache {
 public:
  PlanCache(const std::string& folder, const Log& log) : store_(folder), log_(log) {}

  /// `key` stands for the graph and the settings. The device, its driver and this build of Litejet
  /// are added here. Null on a miss of any kind, which includes a failure of `start`.
  std::unique_ptr<Executable> load(const Hash& key, Device& device,
                                   const std::function<void(Executable&)>& start);

  /// Warns the first time that it cannot.
  void store(const Hash& key, Device& device, const Plan& plan, const Programs& programs);

 private:
  /// Notes that the plan's weights are in use, and gives the files of all that are.
  std::set<Hash> use_weights(const Plan& plan);
  void store_weights(const Slot& slot) const;

  Store store_;
  Log log_;
  std::atomic<bool> has_warned_ = false;
  std::mutex using_;
  std::set<Hash> weights_in_use_;
};

}  // namespace litejet
