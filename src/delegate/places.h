// Where a partition's inputs and outputs are: in the host's tensors, bound buffers or managed ones.
#pragma once

#include "delegate/padding.h"

namespace litejet {

/// How many nodes of the execution plan read or write each tensor.
std::map<int, int> count_users(host::Context& context);

class Places {
 public:
  Places(Engine& engine, const import::Partition& partition);

  /// Offers managed buffers for the tensors that gain by them, if the host takes any.
  void offer_buffers(host::Context& context, const std::map<int, int>& users);
  /// Whether a first call is likely to have all its tensors in host memory.
  bool expects_host_memory() const;
  /// Whether the last call had a bound buffer.
  bool has_bound_buffers() const;
  /// Call when the plan has changed, and the outputs have its sizes.
  void note_plan(host::Context& context);

  /// For one call: each input, then each output. It makes them ready to use, and leaves those of
  /// variables to be filled.
  std::span<Place> find(host::Context& context, const Plan& plan, const Padding& padding,
                        Traffic& traffic);
  /// Call once that call has succeeded.
  void note_written();

 private:
  struct Entry {
    int tensor = host::kAbsent;  ///< Absent for a variable
    size_t offered_bytes = 0;    ///< Zero unless it was offered
    bool is_state = false;       ///< An input and an output have its type and shape
    /// This call's buffer, if it is of halves for an output of floats, which go to `floats` first.
    std::optional<BufferHost::Given> halves;
    std::vector<float> floats;
  };

  bool can_offer(const host::Context& context, size_t position,
                 const std::map<int, int>& users) const;
  void find_carried(const host::Context& context);
  void find_given(host::Context& context, size_t position);
  void place_managed(const host::Context& context, const Plan& plan, const Padding& padding,
                     Traffic& traffic);

  Engine& engine_;
  const import::Partition& partition_;
  size_t inputs_;
  std::shared_ptr<Device> device_;
  std::vector<Entry> entries_;
  std::vector<Plan::Update> carried_;  ///< Outputs that go on from an input, in place or not
  BoundBuffers bound_;
  uint64_t bindings_version_ = 0;  ///< That `bound_` was checked at
  std::vector<Place> places_;
  std::vector<ManagedBuffer*> managed_;
  std::vector<std::optional<size_t>> partners_;  ///< The other position of an update
};

}  // namespace litejet
