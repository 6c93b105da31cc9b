// LiteRT's tensor buffers, of a custom type whose memory Litejet manages.
#pragma once

#include "delegate/buffer_host.h"
#include "host/litert_abi.h"

namespace litejet::litert {

Status create_buffer(void* device, void* queue, const void* tensor_type, BufferType type,
                     size_t bytes, size_t packed_bytes, MemoryInfo** made);
Status destroy_buffer(MemoryInfo* buffer);
Status lock_buffer(MemoryInfo* buffer, LockMode mode, void** memory);
Status unlock_buffer(MemoryInfo* buffer);
Status clear_buffer(MemoryInfo* buffer);

inline constexpr BufferHandlers kBufferHandlers{.create = create_buffer,
                                                .destroy = destroy_buffer,
                                                .lock = lock_buffer,
                                                .unlock = unlock_buffer,
                                                .clear = clear_buffer,
                                                .type_count = 1,
                                                .types = {BufferType::Managed}};

std::unique_ptr<BufferHost> make_buffer_host(const RuntimeContext& runtime);

}  // namespace litejet::litert
