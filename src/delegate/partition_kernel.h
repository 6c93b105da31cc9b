// The host's node for one partition. It keeps a plan for each recent set of shapes.
#pragma once

#include <list>

#include "delegate/padding.h"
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
  /// Puts the plan for the current inputs first, and sizes the outputs for it.
  void specialize(host::Context& context, bool is_in_call);
  std::vector<import::Argument> arguments(const host::Context& context) const;
  void resize_output(host::Context& context, size_t i, const Shape& shape) const;
  void resize_outputs(host::Context& context, const Plan& plan, bool is_in_call) const;
  /// False if a 16-bit float overflowed.
  bool try_run(host::Context& context, Traffic& traffic);

  std::shared_ptr<Engine> engine_;  ///< Shared, so that the delegate may be deleted first
  import::Partition partition_;
  std::function<void()> on_waking_;
  Hash fingerprint_;                 ///< Worked out only if plans can outlive this kernel
  std::list<Specialization> plans_;  ///< The most recently used first
  Precision precision_;              ///< Of those plans
  bool specializes_late_ = false;    ///< Shapes depend on values that only a call brings
  Hash prepared_for_;                ///< Otherwise, the key of the inputs
  Places places_;
  Padding padding_;
  PartitionState state_;
};

}  // namespace litejet
