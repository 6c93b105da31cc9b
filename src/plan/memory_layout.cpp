#include "plan/memory_layout.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/integers.h"
#include "plan/arena.h"

namespace litejet {
namespace {

using graph::NodeId;

class MemoryLayout {
 public:
  MemoryLayout(const graph::Graph& graph, const graph::Fusion& fusion, const std::vector<ChosenKernel>& kernels,
               const Capabilities& device, const DebugFlags& debug, Plan& plan)
      : graph_(graph), fusion_(fusion), kernels_(kernels), device_(device), debug_(debug), plan_(plan) {
    for (size_t step = 0; step < kernels.size(); ++step) {
      for (const std::optional<NodeId> tensor : kernels[step].arguments) {
        if (tensor) lifetimes_.try_emplace(*tensor, Lifetime{padded_bytes(*tensor), step, step}).first->second.last = step;
      }
    }
  }

  void run() {
    place_inputs();
    place_outputs();
    place_scratch();
    place_constants();
    for (size_t step = 0; step < kernels_.size(); ++step) {
      for (const std::optional<NodeId> tensor : kernels_[step].arguments) {
        plan_.commands.dispatches[step].arguments.push_back(
            tensor ? tensors_.at(*tensor) : constants_.at(kernels_[step].constants_hash));
      }
    }
  }

 private:
  std::vector<Block>& blocks() { return plan_.commands.blocks; }
  int64_t exact_bytes(NodeId id) const { return byte_count(fusion_.storage[id], graph_[id].size()); }
  int64_t padded_bytes(NodeId id) const { return round_up(exact_bytes(id), shader::kWidestAccess); }
  int64_t max_block_bytes() const { return debug_.isolate_buffers ? 0 : device_.max_buffer_bytes; }

  void require_fits(int64_t bytes) const {
    require(bytes <= device_.max_buffer_bytes, "a tensor of {} bytes exceeds the device's limit of {}", bytes, device_.max_buffer_bytes);
  }

  /// Appends to the last block from `first_block` on, so that one copy serves many tensors.
  Region append(size_t first_block, Block::Kind kind, int64_t bytes) {
    require_fits(bytes);
    int64_t offset = blocks().size() > first_block ? round_up(blocks().back().bytes, device_.buffer_alignment) : 0;
    if (offset == 0 || offset + bytes > max_block_bytes()) {
      blocks().push_back({.kind = kind});
      offset = 0;
    }
    blocks().back().bytes = offset + bytes;
    return {blocks().size() - 1, offset, bytes};
  }

  /// Places a tensor that crosses to or from the host, and returns the part that is copied.
  Region place_boundary(NodeId id, size_t first_block, Block::Kind kind) {
    const Region region = tensors_[id] = append(first_block, kind, padded_bytes(id));
    return {region.block, region.offset, exact_bytes(id)};
  }

  void place_inputs() {
    for (const NodeId id : graph_.inputs()) {
      if (!lifetimes_.contains(id)) continue;
      plan_.inputs.push_back(graph_[id].as<graph::Input>().index);
      plan_.commands.inputs.push_back(place_boundary(id, 0, Block::Kind::Input));
    }
  }

  void place_outputs() {
    const size_t first_block = blocks().size();
    for (const NodeId id : graph_.outputs()) {
      Plan::Output& output = plan_.outputs.emplace_back(Plan::Output{.shape = graph_[id].shape});
      if (graph_[id].is<graph::Constant>()) {
        output.constant = graph_[id].as<graph::Constant>().data;
        continue;
      }
      plan_.commands.outputs.push_back(place_boundary(id, first_block, Block::Kind::WriteOnlyOutput));
      if (lifetimes_.at(id).last > lifetimes_.at(id).first) blocks().back().kind = Block::Kind::Output;
    }
  }

  void place_scratch() {
    std::vector<NodeId> ids;
    std::vector<Lifetime> lifetimes;
    for (auto [id, lifetime] : lifetimes_) {
      if (tensors_.contains(id)) continue;
      require_fits(lifetime.bytes);
      if (debug_.isolate_buffers) lifetime = {lifetime.bytes, 0, 0};
      ids.push_back(id);
      lifetimes.push_back(lifetime);
    }
    const Arena arena = plan_arena(lifetimes, device_.buffer_alignment, max_block_bytes());
    for (size_t i = 0; i < ids.size(); ++i) {
      (tensors_[ids[i]] = arena.regions[i]).block += blocks().size();
    }
    for (const int64_t bytes : arena.block_bytes) {
      Block& block = blocks().emplace_back(Block{.bytes = bytes});
      if (debug_.poison) block.contents = SharedBytes::take(Bytes(static_cast<size_t>(bytes), std::byte{0xFF}));
    }
  }

  void place_constants() {
    const size_t first_block = blocks().size();
    std::vector<const ChosenKernel*> distinct;
    for (const ChosenKernel& kernel : kernels_) {
      if (kernel.constants.view.empty() || constants_.contains(kernel.constants_hash)) continue;
      constants_[kernel.constants_hash] = append(first_block, Block::Kind::Private, std::ssize(kernel.constants.view));
      distinct.push_back(&kernel);
    }
    auto next = distinct.begin();
    for (size_t block = first_block; block < blocks().size(); ++block) {
      Bytes contents(static_cast<size_t>(blocks()[block].bytes));
      for (; next != distinct.end() && constants_.at((*next)->constants_hash).block == block; ++next) {
        std::ranges::copy((*next)->constants.view, contents.begin() + constants_.at((*next)->constants_hash).offset);
      }
      blocks()[block].contents = SharedBytes::take(std::move(contents));
    }
  }

  const graph::Graph& graph_;
  const graph::Fusion& fusion_;
  const std::vector<ChosenKernel>& kernels_;
  const Capabilities& device_;
  DebugFlags debug_;
  Plan& plan_;
  std::map<NodeId, Lifetime> lifetimes_;
  std::map<NodeId, Region> tensors_;
  std::map<Hash, Region> constants_;
};

}  // namespace

void lay_out_memory(const graph::Graph& graph, const graph::Fusion& fusion, const std::vector<ChosenKernel>& kernels,
                    const Capabilities& device, const DebugFlags& debug, Plan& plan) {
  MemoryLayout(graph, fusion, kernels, device, debug, plan).run();
}

}  // namespace litejet
