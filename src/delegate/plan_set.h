// A partition's recent plans, and the choice between an exact plan and a padded one.
#pragma once

#include <list>

#include "delegate/engine.h"
#include "delegate/length_history.h"

namespace litejet {

/// A plan for some arguments, and what it takes to run it on them.
struct ChosenPlan {
  const Plan& plan() const { return executable->plan(); }
  /// Whether it serves other arguments too. It then takes `lengths` as its last input.
  bool is_padded() const { return !lengths.empty(); }

  std::shared_ptr<Executable> executable;
  Hash exact_key;
  std::vector<int32_t> lengths;
  /// The rest is only for a padded plan.
  std::vector<Shape> input_shapes;
  std::vector<Shape> input_capacities;
  import::LengthRules::Shapes output_shapes;
};

class PlanSet {
 public:
  struct Request {
    Engine& engine;
    const import::Partition& partition;
    Hash key;  ///< Of the partition and the precision
    Precision precision;
    std::vector<import::Argument> arguments;
    bool expects_host_memory = true;
    bool must_be_exact = false;
    bool needs_shapes = true;  ///< Those of all outputs, before the run
  };

  /// Builds the plan if it is new.
  ChosenPlan choose(const Request& request);
  void note_call(const ChosenPlan& chosen);
  size_t size() const { return plans_.size(); }
  /// Keeps what it has learnt about lengths.
  void drop_plans() { plans_.clear(); }

 private:
  struct Entry {
    Hash key;
    std::shared_ptr<Executable> executable;
    std::shared_ptr<const import::LengthRules> rules;
  };

  std::optional<ChosenPlan> choose_padded(const Request& request, const Hash& exact_key);
  const Entry* find(const Hash& key);
  const Entry& add(const Request& request, Entry entry, const std::function<graph::Graph()>& lower);

  std::list<Entry> plans_;  ///< The most recently used first
  LengthHistory history_;
  std::set<Hash> impossible_;      ///< Keys of padded plans
  std::map<Hash, int64_t> calls_;  ///< To padded plans, by exact key
};

/// For each partition.
inline constexpr size_t kPlansKept = 16;

}  // namespace litejet
