#include "device/cuda/ferry.h"

#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "shader/kernel.h"

namespace litejet::cuda {
namespace {

constexpr int kFerryThreads = 1024;
static_assert(kFerryPieceBytes == 2 * shader::kWidestAccess * kFerryThreads);
/// Enough to fill the bus. With more, the first pieces only arrive later.
constexpr int64_t kMostFerryGroups = 12;

/// It is PTX, so that a start from the cache needs no NVRTC. Its loads pass every cache.
/// 0: the target. 1: the wait for other kernels. 2 to 4: the bytes of a piece, of half of one, and
/// of a flag. 5, 6: what comes before and after a piece.
constexpr std::string_view kFerry = R"({0}
.address_size 64
.visible .entry ferry(.param .u64 from, .param .u64 to, .param .u64 end, .param .u64 flags) {{
  .reg .u64 %from, %to, %end, %flag, %at;
  .reg .u32 %piece, %thread, %value, %word<8>;
  .reg .pred %p, %q, %leads;
  {1}
  mov.u32 %piece, %ctaid.x;
  mov.u32 %thread, %tid.x;
  setp.eq.u32 %leads, %thread, 0;
  ld.param.u64 %end, [end];
next:
  ld.param.u64 %from, [from];
  ld.param.u64 %to, [to];
  ld.param.u64 %flag, [flags];
  mad.wide.u32 %from, %piece, {2}, %from;
  mad.wide.u32 %to, %piece, {2}, %to;
  mad.wide.u32 %flag, %piece, {4}, %flag;
  setp.ge.u64 %p, %to, %end;
  @%p ret;
  {5}
  mad.wide.u32 %from, %thread, 16, %from;
  mad.wide.u32 %to, %thread, 16, %to;
  add.u64 %at, %to, {3};
  setp.lt.u64 %p, %to, %end;
  setp.lt.u64 %q, %at, %end;
  @%p ld.volatile.global.v4.u32 {{%word0, %word1, %word2, %word3}}, [%from];
  @%q ld.volatile.global.v4.u32 {{%word4, %word5, %word6, %word7}}, [%from + {3}];
  @%p st.global.v4.u32 [%to], {{%word0, %word1, %word2, %word3}};
  @%q st.global.v4.u32 [%at], {{%word4, %word5, %word6, %word7}};
  {6}
  mov.u32 %value, %nctaid.x;
  add.u32 %piece, %piece, %value;
  bra next;
}}
)";

constexpr std::string_view kAwaitFlag = R"(@!%leads bra filled;
poll:
  ld.volatile.global.u32 %value, [%flag];
  setp.eq.u32 %p, %value, 0;
  @%p bra poll;
filled:
  bar.sync 0;)";

constexpr std::string_view kRaiseFlag = R"(bar.sync 0;
  @%leads membar.sys;
  @%leads st.volatile.global.u32 [%flag], 1;)";

std::shared_ptr<Program> ferry_program(const Session& session, Heading heading) {
  const bool overlaps = session.overlaps_kernels;
  const bool is_upload = heading == Heading::ToDevice;
  const std::string code =
      text(kFerry, overlaps ? ".version 7.8\n.target sm_90" : ".version 6.0\n.target sm_50",
           overlaps ? "griddepcontrol.wait; griddepcontrol.launch_dependents;" : "",
           kFerryPieceBytes, kFerryPieceBytes / 2, kFerryFlagBytes, is_upload ? kAwaitFlag : "",
           is_upload ? "" : kRaiseFlag);
  return session.ptx_program({.name = "ferry", .code = code, .threads = kFerryThreads});
}

/// Those that kernels write in place come last.
std::vector<Region> transfers_of(const Commands& commands, Heading heading) {
  if (heading == Heading::ToDevice) return commands.uploads;
  std::vector<Region> downloads = commands.downloads;
  std::ranges::stable_partition(
      downloads, [&](const Region& one) { return commands.blocks[one.block].handle != 0; });
  return downloads;
}

std::vector<Region> pieces_of(const std::vector<Region>& transfers) {
  std::vector<Region> pieces;
  for (const auto& [block, offset, bytes] : transfers) {
    for (int64_t first = 0; first < bytes; first += kFerryPieceBytes)
      pieces.push_back({block, offset + first, std::min(kFerryPieceBytes, bytes - first)});
  }
  return pieces;
}

}  // namespace

HostBlock::HostBlock(const Api& api, int64_t bytes, Cleanups& cleanups) {
  void* host = nullptr;
  api.check(api.cuMemHostAlloc(&host, static_cast<size_t>(bytes), kHostAllocDeviceMap),
            "allocate pinned memory");
  cleanups.add([&api, host] { api.cuMemFreeHost(host); });
  api.check(api.cuMemHostGetDevicePointer_v2(&address, host, 0), "map pinned memory");
  memory = static_cast<std::byte*>(host);
}

Ferry::Ferry(const Session& session, Heading heading, const Commands& commands, Programs& programs,
             std::vector<Pointer>& addresses)
    : staging_(heading == Heading::ToDevice ? commands.inputs : commands.outputs,
               pieces_of(transfers_of(commands, heading))) {
  size_t piece = 0;
  for (const Region& on_device : transfers_of(commands, heading)) {
    if (on_device.bytes == 0) continue;
    const int64_t count = ceil_div(on_device.bytes, kFerryPieceBytes);
    const int64_t bytes = round_up(on_device.bytes, kFerryFlagBytes);
    const HostBlock block(session.api, bytes + count * kFerryFlagBytes, cleanups_);
    for (int64_t i = 0; i < count; ++i)
      staging_.set_memory(piece++, block.memory + i * kFerryPieceBytes);
    if (heading == Heading::ToHost && commands.blocks[on_device.block].handle == 0) {
      addresses[on_device.block] = block.address;
      continue;
    }
    for (int64_t i = 0; i < count; ++i)
      flags_.push_back(new (block.memory + bytes + i * kFerryFlagBytes) std::atomic<uint32_t>);
    if (dispatches_.empty()) programs.push_back(ferry_program(session, heading));
    Region from{addresses.size(), 0, on_device.bytes};
    Region to = on_device;
    if (heading == Heading::ToHost) std::swap(from, to);
    dispatches_.push_back(
        {.program = programs.size() - 1,
         .groups = std::min(count, kMostFerryGroups),
         .arguments = {from, to, {to.block, to.end()}, {addresses.size(), bytes}}});
    addresses.push_back(block.address);
  }
}

void Ferry::reset() const {
  for (std::atomic<uint32_t>* const flag : flags_) flag->store(0, std::memory_order_relaxed);
}

}  // namespace litejet::cuda
