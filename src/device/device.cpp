#include "device/device.h"

#include <atomic>

#include "base/error.h"

namespace litejet {

uint64_t next_serial() {
  static std::atomic<uint64_t> serial = 0;
  return ++serial;
}

void require_holds(int64_t actual_bytes, const Buffer& buffer) {
  require(buffer.bytes >= 0 && buffer.bytes <= actual_bytes,
          "the buffer is said to have {} bytes, and has {}", buffer.bytes, actual_bytes);
}

}  // namespace litejet
