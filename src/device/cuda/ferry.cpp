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

/// Their loads pass every cache. A work group takes a piece at a time.
constexpr std::string_view kFerries = R"(
static inline int4 load(const int4* from) {
  int4 v;
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(from) : "memory");
  return v;
}
#if __CUDA_ARCH__ >= 900
#define OVERLAP(step) asm volatile("griddepcontrol." step ";" ::: "memory")
#else
#define OVERLAP(step)
#endif
template <bool kToDevice>
void carry(const int4* from, int4* to, long vectors, volatile int* flags) {
  OVERLAP("wait");
  for (long piece = blockIdx.x; piece * 2 * kThreads < vectors; piece += gridDim.x) {
    volatile int& flag = flags[piece * kFlagWords];
    if (kToDevice) {
      while (threadIdx.x == 0 && flag == 0) {}
      __syncthreads();
    }
    // Any sooner, the next kernel would wait on multiprocessors that other streams could use.
    if ((piece + gridDim.x) * 2 * kThreads >= vectors) OVERLAP("launch_dependents");
    const long first = piece * 2 * kThreads + threadIdx.x;
    int4 held[2];
    for (int i = 0; i < 2; ++i) {
      if (first + i * kThreads < vectors) held[i] = load(from + first + i * kThreads);
    }
    for (int i = 0; i < 2; ++i) {
      if (first + i * kThreads < vectors) to[first + i * kThreads] = held[i];
    }
    if (!kToDevice) {
      __syncthreads();
      if (threadIdx.x == 0) {
        __threadfence_system();
        flag = 1;
      }
    }
  }
}
extern "C" __global__ void ferry_in(const int4* from, int4* to, char* end, int* flags) {
  carry<true>(from, to, (end - (char*)to + 15) / 16, flags);
}
extern "C" __global__ void ferry_out(const int4* from, int4* to, char* end, int* flags) {
  carry<false>(from, to, (end - (char*)to + 15) / 16, flags);
}
)";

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

Source ferry_source() {
  return {.name = "ferries",
          .code = text("constexpr int kThreads = {}, kFlagWords = {};{}", kFerryThreads,
                       kFerryFlagBytes / 4, kFerries)};
}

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
    if (dispatches_.empty()) {
      const Source entry{.name = heading == Heading::ToDevice ? "ferry_in" : "ferry_out",
                         .threads = kFerryThreads};
      programs.push_back(std::make_shared<CudaProgram>(session, entry, session.ferries.get()));
    }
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
