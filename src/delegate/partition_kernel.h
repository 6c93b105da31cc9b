// The host's node for one partition.
#pragma once

#include "delegate/partition_state.h"
#include "delegate/places.h"

namespace litejet {

class PartitionKernel {
 public:
  /// With `on_waking` it is dormant: it makes no plan until its first call, which runs that.
  PartitionKernel(std::shared_ptr<Engine> engine, const host::Context& context,
                  import::Partition partition, std::shared_ptr<Variables> variables,
                  std::function<void()> on_waking);
  PartitionKernel(const PartitionKernel&) = delete;
  PartitionKernel& operator=(const PartitionKernel&) = delete;
  ~PartitionKernel();

  Engine& engine() const { return *engine_; }
  Places& places() { return places_; }

  void prepare(host::Context& context);
  void invoke(host::Context& context);

 private:
  /// Of the partition, the inputs' shapes, and the values of those that decide shapes.
  Hash key_for(const host::Context& context) const;
  /// The same with the precision and the variables' shapes.
  Hash plan_key(Hash inputs) const;
  /// Chooses the plan for the current inputs, whose key is `inputs`.
  void choose_plan(host::Context& context, const Hash& inputs, bool must_be_exact);
  std::vector<import::Argument> arguments(const host::Context& context) const;
  void resize_output(host::Context& context, size_t i, const Shape& shape) const;
  void resize_outputs(host::Context& context, bool is_in_call);
  /// False if a 16-bit float overflowed.
  bool try_run(host::Context& context, Traffic& traffic);
  /// The same, with the chosen plan. False also if a padded plan cannot serve this call.
  bool run_chosen(host::Context& context, Traffic& traffic);

  std::shared_ptr<Engine> engine_;  ///< Shared, so that the delegate may be deleted first
  import::Partition partition_;
  std::function<void()> on_waking_;
  Hash fingerprint_;  ///< Worked out only if plans can outlive this kernel
  std::shared_ptr<PlanSet> plans_;
  ChosenPlan chosen_;
  Hash chosen_for_;                ///< Its `plan_key`
  Precision precision_;            ///< Of those plans
  bool specializes_late_ = false;  ///< Shapes depend on values that only a call brings
  Hash prepared_for_;              ///< Otherwise, the key of the inputs
  Places places_;
  Padding padding_;
  PartitionState state_;
};

}  // namespace litejet
