#include "plan/memory_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/integers.h"
#include "plan/arena.h"

namespace litejet {
namespace {

using graph::NodeId;

/// A transfer up to this size may have a block of its own, which a back end can put in host memory.
/// Larger ones, and all of them where memory comes first, share the arena.
constexpr int64_t kMaxSeparateTransferBytes = int64_t{1} << 20;

/// Tensors that lie side by side, so that one copy moves them all.
struct Bundle {
  Lifetime lifetime;
  std::vector<std::pair<NodeId, int64_t>> offsets;
  std::vector<Region>* transfers = nullptr;  ///< The list that it belongs in, if it crosses over
  bool is_write_only = false;
};

class MemoryLayout {
 public:
  MemoryLayout(const graph::Graph& graph, const graph::Fusion& fusion,
               const std::vector<ChosenKernel>& kernels, const Capabilities& device,
               const PlanSettings& settings, Plan& plan)
      : graph_(graph),
        fusion_(fusion),
        kernels_(kernels),
        device_(device),
        settings_(settings),
        plan_(plan),
        commands_(plan.commands) {
    for (size_t step = 0; step < kernels.size(); ++step) {
      const ChosenKernel& kernel = kernels[step];
      for (size_t i = 0; i < kernel.arguments.size(); ++i) {
        has_alarm_ = has_alarm_ || std::holds_alternative<kernels::Alarm>(kernel.arguments[i]);
        const auto* tensor = std::get_if<NodeId>(&kernel.arguments[i]);
        if (tensor == nullptr) continue;
        lifetimes_.try_emplace(*tensor, Lifetime{padded_bytes(*tensor), step, step})
            .first->second.last = step;
        if (std::ranges::count(kernel.written, i) == 0) is_read_.insert(*tensor);
      }
    }
  }

  void run() {
    bundle_tensors();
    place_bundles();
    if (has_alarm_) place_alarm();
    describe_boundary();
    place_constants();
    for (size_t step = 0; step < kernels_.size(); ++step) {
      for (const kernels::Argument& argument : kernels_[step].arguments)
        commands_.dispatches[step].arguments.push_back(region_of(argument));
    }
  }

 private:
  Region region_of(const kernels::Argument& argument) const {
    if (const auto* tensor = std::get_if<NodeId>(&argument)) return tensors_.at(*tensor);
    if (const auto* weights = std::get_if<kernels::Weights>(&argument))
      return constants_.at(weights->key);
    return {commands_.alarm.value_or(0), 0, kAlarmBytes};
  }

  int64_t exact_bytes(NodeId id) const {
    return byte_count(fusion_.storage[id], graph_[id].size());
  }
  int64_t padded_bytes(NodeId id) const { return round_up(exact_bytes(id), shader::kWidestAccess); }
  int64_t max_block_bytes() const {
    return settings_.debug.isolate_buffers ? 0 : device_.max_buffer_bytes;
  }

  /// Where `bytes` more would go after `used` bytes. Nothing if they need a new block.
  std::optional<int64_t> next_offset(int64_t used, int64_t bytes) const {
    require(bytes <= device_.max_buffer_bytes,
            "a tensor of {} bytes exceeds the device's limit of {}", bytes,
            device_.max_buffer_bytes);
    const int64_t offset = round_up(used, device_.buffer_alignment);
    return used > 0 && offset + bytes <= max_block_bytes() ? std::optional(offset) : std::nullopt;
  }

  void add_to_bundle(NodeId id, const Lifetime& lifetime, std::vector<Region>* transfers) {
    const bool can_join =
        transfers != nullptr && !bundles_.empty() && bundles_.back().transfers == transfers;
    const std::optional<int64_t> offset =
        next_offset(can_join ? bundles_.back().lifetime.bytes : 0, lifetime.bytes);
    if (!offset)
      bundles_.push_back({.lifetime = lifetime, .transfers = transfers, .is_write_only = true});
    Bundle& bundle = bundles_.back();
    bundle.offsets.emplace_back(id, offset.value_or(0));
    bundle.lifetime = {offset.value_or(0) + lifetime.bytes,
                       std::min(bundle.lifetime.first, lifetime.first),
                       std::max(bundle.lifetime.last, lifetime.last)};
    bundle.is_write_only = bundle.is_write_only && !is_read_.contains(id);
  }

  void bundle_tensors() {
    for (const NodeId id : graph_.inputs()) {
      if (auto used = lifetimes_.extract(id))
        add_to_bundle(id, {used.mapped().bytes, 0, used.mapped().last}, &commands_.uploads);
    }
    for (const NodeId id : graph_.outputs()) {
      if (auto made = lifetimes_.extract(id)) {
        add_to_bundle(id, {made.mapped().bytes, made.mapped().first, kernels_.size()},
                      &commands_.downloads);
      }
    }
    for (const auto& [id, lifetime] : lifetimes_) add_to_bundle(id, lifetime, nullptr);
  }

  void place(const Bundle& bundle, const Region& region) {
    for (const auto& [id, offset] : bundle.offsets)
      tensors_[id] = {region.block, region.offset + offset, padded_bytes(id)};
    if (bundle.transfers != nullptr) bundle.transfers->push_back(region);
  }

  bool stays_apart(const Bundle& bundle) const {
    if (settings_.prefers_small_memory || bundle.lifetime.bytes > kMaxSeparateTransferBytes)
      return false;
    return bundle.transfers == &commands_.downloads ||
           (bundle.transfers == &commands_.uploads && device_.uploads_faster_apart);
  }

  void place_bundles() {
    std::vector<const Bundle*> sharing;
    std::vector<Lifetime> lifetimes;
    for (const Bundle& bundle : bundles_) {
      const int64_t bytes = bundle.lifetime.bytes;
      if (settings_.debug.isolate_buffers || stays_apart(bundle)) {
        place(bundle, {commands_.blocks.size(), 0, bytes});
        commands_.blocks.push_back({.bytes = bytes, .is_write_only = bundle.is_write_only});
      } else {
        sharing.push_back(&bundle);
        lifetimes.push_back(bundle.lifetime);
      }
    }
    const Arena arena = plan_arena(lifetimes, device_.buffer_alignment, device_.max_buffer_bytes);
    for (size_t i = 0; i < sharing.size(); ++i) {
      const Region& region = arena.regions[i];
      place(*sharing[i], {commands_.blocks.size() + region.block, region.offset, region.bytes});
    }
    for (const int64_t bytes : arena.block_bytes) commands_.blocks.push_back({.bytes = bytes});
    if (!settings_.debug.poison) return;
    for (Block& block : commands_.blocks)
      block.contents = SharedBytes::take(Bytes(static_cast<size_t>(block.bytes), std::byte{0xFF}));
  }

  void place_alarm() {
    commands_.alarm = commands_.blocks.size();
    commands_.blocks.push_back({.bytes = kAlarmBytes, .is_write_only = true});
  }

  void describe_boundary() {
    const auto copied = [&](NodeId id) {
      return Region{tensors_.at(id).block, tensors_.at(id).offset, exact_bytes(id)};
    };
    for (const NodeId id : graph_.inputs()) {
      if (!tensors_.contains(id)) continue;
      plan_.inputs.push_back(graph_[id].as<graph::Input>().index);
      commands_.inputs.push_back(copied(id));
    }
    for (const NodeId id : graph_.outputs()) {
      Plan::Output& output = plan_.outputs.emplace_back(Plan::Output{.shape = graph_[id].shape});
      if (graph_[id].is<graph::Constant>()) {
        // A copy, since the plan may outlive the model.
        const ByteView data = graph_[id].as<graph::Constant>().data.view;
        output.constant = SharedBytes::take({data.begin(), data.end()});
      } else {
        commands_.outputs.push_back(copied(id));
      }
    }
  }

  void place_constants() {
    std::vector<Bytes> blocks;
    for (const ChosenKernel& kernel : kernels_) {
      for (const kernels::Argument& argument : kernel.arguments) {
        const auto* weights = std::get_if<kernels::Weights>(&argument);
        if (weights == nullptr || constants_.contains(weights->key)) continue;
        const Bytes data = weights->pack();
        const std::optional<int64_t> offset =
            next_offset(blocks.empty() ? 0 : std::ssize(blocks.back()), std::ssize(data));
        if (!offset) blocks.emplace_back();
        blocks.back().resize(static_cast<size_t>(offset.value_or(0)));
        blocks.back().insert(blocks.back().end(), data.begin(), data.end());
        constants_[weights->key] = {commands_.blocks.size() + blocks.size() - 1, offset.value_or(0),
                                    std::ssize(data)};
      }
    }
    for (Bytes& contents : blocks) {
      const int64_t bytes = std::ssize(contents);
      commands_.blocks.push_back(
          {.bytes = bytes, .contents = SharedBytes::take(std::move(contents))});
    }
  }

  const graph::Graph& graph_;
  const graph::Fusion& fusion_;
  const std::vector<ChosenKernel>& kernels_;
  const Capabilities& device_;
  const PlanSettings& settings_;
  Plan& plan_;
  Commands& commands_;
  std::map<NodeId, Lifetime> lifetimes_;  ///< Of the tensors that are in no bundle yet
  std::set<NodeId> is_read_;
  bool has_alarm_ = false;
  std::vector<Bundle> bundles_;
  std::map<NodeId, Region> tensors_;
  std::map<Hash, Region> constants_;
};

}  // namespace

void lay_out_memory(const graph::Graph& graph, const graph::Fusion& fusion,
                    const std::vector<ChosenKernel>& kernels, const Capabilities& device,
                    const PlanSettings& settings, Plan& plan) {
  MemoryLayout(graph, fusion, kernels, device, settings, plan).run();
}

}  // namespace litejet
