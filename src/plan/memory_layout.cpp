#include "plan/memory_layout.h"

#include <algorithm>
#include <numeric>

#include "plan/arena.h"

namespace litejet {
namespace {

/// A copy starts this many dispatches before it is needed, and runs beside them.
constexpr size_t kCopyLead = 12;

/// The tensors of one kind can move in one transfer.
struct Crossing {
  bool is_uploaded = false;
  bool is_downloaded = false;
  bool is_updated = false;

  auto operator<=>(const Crossing&) const = default;
};

/// What is known of a slot, on the way to its region.
struct Use {
  std::optional<Lifetime> lifetime;
  Crossing crossing;
  bool is_read = false;
  std::optional<Region> region;
};

/// Tensors that lie side by side.
struct TensorBundle {
  Lifetime lifetime;
  Crossing crossing;
  std::vector<std::pair<size_t, int64_t>> offsets;
  bool is_read = false;
};

class MemoryLayout {
 public:
  MemoryLayout(const Plan& plan, const Filling& filling)
      : plan_(plan),
        filling_(filling),
        rules_(plan.rules),
        commands_{.blocks = {filling.bound.begin(), filling.bound.end()},
                  .bound_blocks = filling.bound.size()},
        homes_(plan.slots.size()),
        uses_(plan.slots.size()) {
    std::iota(homes_.begin(), homes_.end(), 0);
    for (const auto& [input, output] : plan.updates) {
      const size_t slot = plan.outputs[output].slot;
      uses_[slot].crossing.is_updated = uses_[slot].is_read = true;
      if (filling.routes[input] != Route::Direct) homes_[plan.inputs[input].value()] = slot;
    }
  }

  Commands run() {
    order_dispatches();
    find_lifetimes(commands_.dispatches);
    place_shares();
    for_each_routed([&](size_t slot, bool is_input, Route route, size_t block) {
      note_route(slot, is_input, route, block);
    });
    place_bundles(bundle_slots());
    for_each_routed([&](size_t slot, bool is_input, Route route, size_t block) {
      add_transfer(slot, is_input, route, block);
    });
    fill_arguments(commands_.dispatches);
    return std::move(commands_);
  }

 private:
  /// Also gives the block of a bound tensor.
  void for_each_routed(const std::function<void(size_t, bool, Route, size_t)>& visit) const {
    size_t block = 0;
    for (size_t position = 0; position < plan_.positions(); ++position) {
      const Route route = filling_.routes[position];
      if (route == Route::None) continue;
      visit(homes_[plan_.slot_at(position).value()], position < plan_.inputs.size(), route, block);
      if (route != Route::Host) ++block;
    }
  }

  void order_dispatches() {
    std::vector<Dispatch>& dispatches = commands_.dispatches = plan_.dispatches;
    for (Dispatch copy : plan_.copies) {
      bool is_needed = false;
      for (Region& argument : copy.arguments) {
        argument.block = homes_[argument.block];
        is_needed = is_needed || plan_.slots[argument.block].kind == Slot::Kind::Input;
      }
      if (!is_needed) continue;
      const auto first_user = std::ranges::find_if(dispatches, [&](const Dispatch& dispatch) {
        return std::ranges::find_first_of(dispatch.arguments, copy.arguments) !=
               dispatch.arguments.end();
      });
      const auto lead = std::min<ptrdiff_t>(kCopyLead, first_user - dispatches.begin());
      dispatches.insert(first_user - lead, std::move(copy));
    }
  }

  void keep_alive(size_t slot, size_t step) {
    const Lifetime known =
        uses_[slot].lifetime.value_or(Lifetime{plan_.slots[slot].padded_bytes(), step, step});
    uses_[slot].lifetime = {known.bytes, std::min(known.first, step), std::max(known.last, step)};
  }

  void find_lifetimes(const std::vector<Dispatch>& dispatches) {
    for (const Dispatch& dispatch : dispatches) {
      const size_t first = steps_++;
      find_lifetimes(dispatch.body);
      for (size_t i = 0; i < dispatch.arguments.size(); ++i) {
        const size_t slot = dispatch.arguments[i].block;
        keep_alive(slot, first);
        keep_alive(slot, steps_ - 1);
        if (std::ranges::count(dispatch.written, i) == 0) uses_[slot].is_read = true;
      }
    }
  }

  void fill_arguments(std::vector<Dispatch>& dispatches) const {
    for (Dispatch& dispatch : dispatches) {
      for (Region& argument : dispatch.arguments) argument = uses_[argument.block].region.value();
      fill_arguments(dispatch.body);
    }
  }

  size_t add_block(const Buffer& buffer) {
    commands_.blocks.push_back(buffer);
    return commands_.blocks.size() - 1;
  }

  void place(size_t slot, size_t block, int64_t offset) {
    uses_[slot].region = {block, offset, plan_.slots[slot].padded_bytes()};
  }

  void place_shares() {
    for (size_t slot = 0; slot < uses_.size(); ++slot) {
      const auto& [memory, offset] = filling_.shares[slot];
      const bool is_alarm = plan_.slots[slot].kind == Slot::Kind::Alarm;
      if (is_alarm) commands_.alarm = commands_.blocks.size();
      if (memory || is_alarm) place(slot, add_block(memory ? memory->buffer() : Buffer()), offset);
    }
  }

  void note_route(size_t slot, bool is_input, Route route, size_t block) {
    Crossing& crossing = uses_[slot].crossing;
    keep_alive(slot, is_input ? 0 : steps_);
    if (route == Route::Direct) place(slot, block, 0);
    if (route == Route::Host) (is_input ? crossing.is_uploaded : crossing.is_downloaded) = true;
  }

  std::vector<TensorBundle> bundle_slots() const {
    std::vector<size_t> slots;
    for (size_t slot = 0; slot < uses_.size(); ++slot) {
      if (uses_[slot].lifetime && !uses_[slot].region) slots.push_back(slot);
    }
    std::ranges::stable_sort(slots, std::greater(),
                             [&](size_t slot) { return uses_[slot].crossing; });
    std::vector<TensorBundle> bundles;
    for (const size_t slot : slots) {
      const Use& use = uses_[slot];
      const Lifetime lifetime = use.lifetime.value();
      const bool can_join = (use.crossing.is_uploaded || use.crossing.is_downloaded) &&
                            !rules_.isolates_slots && !bundles.empty() &&
                            bundles.back().crossing == use.crossing;
      int64_t offset = can_join ? round_up(bundles.back().lifetime.bytes, rules_.alignment) : 0;
      if (!can_join || offset + lifetime.bytes > rules_.max_block_bytes) {
        bundles.push_back({lifetime, use.crossing});
        offset = 0;
      }
      TensorBundle& bundle = bundles.back();
      bundle.offsets.emplace_back(slot, offset);
      bundle.lifetime = {offset + lifetime.bytes, std::min(bundle.lifetime.first, lifetime.first),
                         std::max(bundle.lifetime.last, lifetime.last)};
      bundle.is_read = bundle.is_read || use.is_read;
    }
    return bundles;
  }

  void place(const TensorBundle& bundle, const Region& region) {
    for (const auto& [slot, offset] : bundle.offsets)
      place(slot, region.block, region.offset + offset);
    if (bundle.crossing.is_uploaded) commands_.uploads.push_back(region);
    if (bundle.crossing.is_downloaded) commands_.downloads.push_back(region);
  }

  bool stays_apart(const TensorBundle& bundle) const {
    const int64_t bytes = bundle.lifetime.bytes;
    return rules_.isolates_slots ||
           (bundle.crossing.is_downloaded && bytes <= rules_.max_separate_download_bytes) ||
           (bundle.crossing.is_uploaded && bytes <= rules_.max_separate_upload_bytes);
  }

  void place_bundles(const std::vector<TensorBundle>& bundles) {
    std::vector<const TensorBundle*> sharing;
    std::vector<Lifetime> lifetimes;
    for (const TensorBundle& bundle : bundles) {
      const int64_t bytes = bundle.lifetime.bytes;
      if (stays_apart(bundle)) {
        const bool is_in_host_memory = bundle.crossing.is_downloaded && !bundle.is_read &&
                                       bytes <= filling_.max_host_write_bytes;
        const Buffer block =
            is_in_host_memory ? Buffer{.bytes = bytes} : filling_.get_scratch(bytes);
        place(bundle, {add_block(block), 0, bytes});
      } else {
        sharing.push_back(&bundle);
        lifetimes.push_back(bundle.lifetime);
      }
    }
    const Arena arena = plan_arena(lifetimes, rules_.alignment, rules_.max_block_bytes);
    for (size_t i = 0; i < sharing.size(); ++i) {
      const Region& region = arena.regions[i];
      place(*sharing[i], {commands_.blocks.size() + region.block, region.offset, region.bytes});
    }
    for (const int64_t bytes : arena.block_bytes) add_block(filling_.get_scratch(bytes));
  }

  void add_transfer(size_t slot, bool is_input, Route route, size_t block) {
    Region own = uses_[slot].region.value();
    own.bytes = plan_.slots[slot].bytes;
    const Region theirs{block, 0, own.bytes};
    if (route == Route::Copied && is_input) commands_.copies_in.push_back({theirs, own});
    if (route == Route::Copied && !is_input) commands_.copies_out.push_back({own, theirs});
    if (route != Route::Host) return;
    (is_input ? commands_.inputs : commands_.outputs).push_back(own);
    // An updated input whose output is bound is in no bundle.
    if (own.block < commands_.bound_blocks) commands_.uploads.push_back(own);
  }

  const Plan& plan_;
  const Filling& filling_;
  const MemoryRules& rules_;
  Commands commands_;
  std::vector<size_t>
      homes_;  ///< Of each slot: itself, or the output that an input goes straight to
  std::vector<Use> uses_;
  size_t steps_ = 0;  ///< The dispatches, at any depth
};

}  // namespace

Commands lay_out_memory(const Plan& plan, const Filling& filling) {
  return MemoryLayout(plan, filling).run();
}

}  // namespace litejet
