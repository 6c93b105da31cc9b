#include "device/vulkan/recording.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>

#include "device/replay.h"
#include "device/staging.h"
#include "device/vulkan/command_list.h"
#include "device/vulkan/memory.h"

namespace litejet::vulkan {
namespace {

/// Sets of bound buffers that can take turns with nothing being recorded.
constexpr size_t kListsKept = 4;

class VulkanRecording final : public Replayer {
 public:
  VulkanRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        programs_(std::move(programs)),
        commands_(commands),
        inputs_(commands.inputs, commands.uploads),
        outputs_(commands.outputs, commands.downloads),
        submitter_(session) {
    for (Buffer& block : commands_.blocks) {
      if (block.handle == 0) block = host_memory(std::max(block.bytes, kAlarmBytes));
    }
    stage_transfers(commands);
    if (std::ranges::any_of(commands.dispatches, &Dispatch::is_loop))
      loop_block_ = add_block(sizeof(int32_t)).block;
    if (commands.alarm) clear_alarm();
    choose_list({commands.blocks.data(), commands.bound_blocks});
  }

  bool run(const Call& call) override {
    try {
      choose_list(call.bound);
      inputs_.upload(call.inputs, [](size_t /*transfer*/) {});
      for (const VulkanMemory& memory : host_memory_) memory.publish();
      add(lists_.front().opening());
      replay(commands_.dispatches, call);
      add(lists_.front().closing());
      finish(call.wait);
    } catch (...) {
      submitter_.abandon();
      throw;
    }
    if (commands_.alarm && first_byte_of(*commands_.alarm) != 0) {
      clear_alarm();
      return false;
    }
    for (size_t i = 0; i < outputs_.transfers().size(); ++i) outputs_.copy_to(call.outputs, i);
    return true;
  }

 private:
  Buffer host_memory(int64_t bytes) {
    return host_memory_.emplace_back(session_, bytes, Side::Host).buffer();
  }

  Region add_block(int64_t bytes) {
    commands_.blocks.push_back(host_memory(bytes));
    return {commands_.blocks.size() - 1, 0, bytes};
  }

  /// Null unless the host sees it in every call.
  std::byte* mapped(const Region& region) const {
    std::byte* const block = commands_.blocks[region.block].mapped;
    return block == nullptr || region.block < commands_.bound_blocks ? nullptr
                                                                     : block + region.offset;
  }

  /// A transfer that the host cannot make in place becomes a copy on the device.
  void stage_transfers(const Commands& given) {
    for (size_t i = 0; i < given.uploads.size(); ++i) {
      Region region = given.uploads[i];
      if (mapped(region) == nullptr)
        region = commands_.copies_in.emplace_back(Copy{add_block(region.bytes), region}).from;
      inputs_.set_memory(i, mapped(region));
    }
    for (size_t i = 0; i < given.downloads.size(); ++i) {
      Region region = given.downloads[i];
      const bool is_own = given.blocks[region.block].handle == 0;
      if (!is_own && (mapped(region) == nullptr || !is_quick_to_read(session_)))
        region = commands_.copies_out.emplace_back(Copy{region, add_block(region.bytes)}).to;
      outputs_.set_memory(i, mapped(region));
    }
  }

  /// Puts first the list for these buffers.
  void choose_list(std::span<const Buffer> bound) {
    const auto known =
        std::ranges::find_if(lists_, [&](const CommandList& list) { return list.is_for(bound); });
    if (known != lists_.end()) return lists_.splice(lists_.begin(), lists_, known);
    if (lists_.size() == kListsKept) lists_.pop_back();
    std::ranges::copy(bound, commands_.blocks.begin());
    lists_.emplace_front(session_, commands_, programs_);
  }

  uint8_t first_byte_of(size_t block) const {
    return std::to_integer<uint8_t>(*commands_.blocks[block].mapped);
  }

  void clear_alarm() const { std::memset(mapped({commands_.alarm.value()}), 0, kAlarmBytes); }

  void add(VkCommandBuffer commands) {
    if (commands != VK_NULL_HANDLE) submitter_.add(commands);
  }

  void finish(Wait wait) {
    submitter_.finish(wait);
    for (const VulkanMemory& memory : host_memory_) memory.refresh();
  }

  void launch(size_t kernel) override { add(lists_.front().starting_at(kernel)); }

  void end_piece() override { submitter_.flush(); }

  uint8_t read_first_byte(const Region& region, Wait wait) override {
    add(lists_.front().reading(region, loop_block_));
    finish(wait);
    return first_byte_of(loop_block_);
  }

  const Session& session_;
  Programs programs_;
  Commands commands_;  ///< With blocks and copies for the transfers
  Staging inputs_;
  Staging outputs_;
  std::deque<VulkanMemory> host_memory_;
  size_t loop_block_ = 0;
  std::list<CommandList> lists_;  ///< The most recently used first
  Submitter submitter_;
};

}  // namespace

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  return std::make_unique<VulkanRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::vulkan
