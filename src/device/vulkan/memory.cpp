#include "device/vulkan/memory.h"

#include <algorithm>
#include <array>

#include "base/bulk_copy.h"
#include "device/vulkan/commands.h"

namespace litejet::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags kCoherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

constexpr VkMemoryPropertyFlags kUnified = kLocal | kVisible | kCoherent;
constexpr size_t kCourierBytes = size_t{4} << 20;
/// Reading more than this past the cache takes longer than a submission.
constexpr size_t kMaxUncachedBytes = size_t{32} << 10;

struct MemoryType {
  uint32_t index;
  VkMemoryPropertyFlags flags;
};

/// A card may let the host write all its memory over the bus, and not just a small window.
bool shows_all_memory(const Session& session) {
  const std::span types(session.memory.memoryTypes, session.memory.memoryTypeCount);
  const auto first_with = [&](VkMemoryPropertyFlags wanted) {
    return std::ranges::find_if(
        types, [&](const VkMemoryType& type) { return (type.propertyFlags & wanted) == wanted; });
  };
  const auto unified = first_with(kUnified);
  return session.is_integrated ||
         (unified != types.end() && unified->heapIndex == first_with(kLocal)->heapIndex);
}

/// Drivers list the quickest first.
MemoryType choose_type(const Session& session, Side side, uint32_t allowed) {
  using Wishes = std::array<VkMemoryPropertyFlags, 3>;
  const Wishes wishes = side == Side::Host
                            ? Wishes{kVisible | kCached | kCoherent, kVisible | kCached, kVisible}
                            : Wishes{shows_all_memory(session) ? kUnified : kLocal, kLocal, 0};
  for (const VkMemoryPropertyFlags wanted : wishes) {
    for (uint32_t i = 0; i < session.memory.memoryTypeCount; ++i) {
      const VkMemoryPropertyFlags flags = session.memory.memoryTypes[i].propertyFlags;
      if ((allowed >> i & 1) != 0 && (flags & wanted) == wanted) return {i, flags};
    }
  }
  fail("Vulkan could not find memory for a buffer");
}

}  // namespace

/// Copies to and from memory that the host cannot see, a piece at a time.
class Courier {
 public:
  explicit Courier(const Session& session)
      : session_(session), staging_(session, kCourierBytes, Side::Host), submitter_(session) {}

  void write(const Buffer& target, ByteView bytes) {
    const std::lock_guard lock(session_.transferring);
    for (size_t done = 0; done < bytes.size(); done += kCourierBytes) {
      const ByteView piece = bytes.subspan(done, std::min(kCourierBytes, bytes.size() - done));
      staging_.write(piece);
      copy(target, {{0, 0, std::ssize(piece)}, {1, static_cast<int64_t>(done)}});
    }
  }

  void read(const Buffer& source, std::span<std::byte> bytes) {
    const std::lock_guard lock(session_.transferring);
    for (size_t done = 0; done < bytes.size(); done += kCourierBytes) {
      const std::span piece = bytes.subspan(done, std::min(kCourierBytes, bytes.size() - done));
      copy(source, {{1, static_cast<int64_t>(done), std::ssize(piece)}, {0, 0}});
      staging_.read(piece);
    }
  }

 private:
  /// Block 0 is the courier's own, and block 1 is `other`.
  void copy(const Buffer& other, const Copy& piece) {
    CommandWriter writer(session_);
    try {
      submitter_.add(writer.begin());
      writer.copy(piece, std::array{staging_.buffer(), other});
      writer.barrier(kCopies, kHost | kKernels | kCopies);
      writer.end();
      submitter_.finish(Wait::Auto);
    } catch (const Error&) {
      submitter_.abandon();
      throw;
    }
  }

  const Session& session_;
  VulkanMemory staging_;
  Submitter submitter_;
};

VulkanMemory::VulkanMemory(const Session& session, int64_t bytes, Side side)
    : Memory(Backend::Vulkan, bytes), session_(session), side_(side) {
  const Api& api = session.api;
  const char* const action = side == Side::Host ? "allocate host memory" : "allocate device memory";
  VkBuffer buffer =
      session.make(cleanups_, api.vkCreateBuffer, api.vkDestroyBuffer,
                   {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                    .size = static_cast<VkDeviceSize>(bytes),
                    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                             VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                   action);
  set_handle(reinterpret_cast<uint64_t>(buffer));
  VkMemoryRequirements needs{};
  api.vkGetBufferMemoryRequirements(session.device, buffer, &needs);
  const MemoryType type = choose_type(session, side, needs.memoryTypeBits);
  flags_ = type.flags;
  whole_.memory = session.make(cleanups_, api.vkAllocateMemory, api.vkFreeMemory,
                               {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                .allocationSize = needs.size,
                                .memoryTypeIndex = type.index},
                               action);
  check(api.vkBindBufferMemory(session.device, buffer, whole_.memory, 0), action);
  if (side == Side::Device && (!shows_all_memory(session) || (flags_ & kUnified) != kUnified))
    return;
  void* mapped = nullptr;
  check(api.vkMapMemory(session.device, whole_.memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
  set_mapped(mapped);
}

void VulkanMemory::publish() const {
  if ((flags_ & kCoherent) != 0) return;
  check(session_.api.vkFlushMappedMemoryRanges(session_.device, 1, &whole_), "copy an input");
}

void VulkanMemory::refresh() const {
  if ((flags_ & kCoherent) != 0) return;
  check(session_.api.vkInvalidateMappedMemoryRanges(session_.device, 1, &whole_), "copy an output");
}

Courier& VulkanMemory::courier() {
  const std::lock_guard lock(session_.transferring);
  courier_ = session_.courier.lock();
  if (!courier_) session_.courier = courier_ = std::make_shared<Courier>(session_);
  return *courier_;
}

void VulkanMemory::write(ByteView bytes) {
  if (buffer().mapped == nullptr) return courier().write(buffer(), bytes);
  bulk_copy(buffer().mapped, bytes.data(), bytes.size());
  publish();
}

void VulkanMemory::read(std::span<std::byte> bytes) {
  const bool is_slow = side_ == Side::Device && (flags_ & kCached) == 0 &&
                       (bytes.size() > kMaxUncachedBytes || !session_.is_integrated);
  if (buffer().mapped == nullptr || is_slow) return courier().read(buffer(), bytes);
  refresh();
  bulk_copy(bytes.data(), buffer().mapped, bytes.size());
}

bool is_quick_to_read(const Session& session) {
  return (choose_type(session, Side::Device, UINT32_MAX).flags & kCached) != 0;
}

}  // namespace litejet::vulkan
