#include "delegate/managed_buffer.h"

#include <cstring>
#include <utility>

#include "base/error.h"
#include "device/process.h"

namespace litejet {
namespace {

/// The host's CPU kernels need this alignment, and may read a little past a tensor.
constexpr size_t kAlignment = 64;

}  // namespace

ManagedBuffer::ManagedBuffer(int64_t tensor_bytes, int64_t all_bytes)
    : bytes_(tensor_bytes),
      all_bytes_(static_cast<size_t>(std::max(tensor_bytes, all_bytes))),
      // Pages from calloc cost nothing until they are touched.
      allocation_(std::calloc(all_bytes_ + 2 * kAlignment, 1), std::free) {
  require(tensor_bytes >= 0 && allocation_ != nullptr,
          "there is no host memory for a buffer of {} bytes", all_bytes_);
  host_ = static_cast<std::byte*>(allocation_.get());
  host_ += kAlignment - reinterpret_cast<uintptr_t>(host_) % kAlignment;
}

void ManagedBuffer::update_host(Traffic& traffic) {
  if (is_host_current_) return;
  require_unforked();
  memory_->read({host_, static_cast<size_t>(bytes_)});
  traffic.to_host += bytes_;
  is_host_current_ = true;
}

void* ManagedBuffer::lock(bool will_write) {
  const std::lock_guard guard(mutex_);
  Traffic outside_calls;
  // A write may change only a part.
  update_host(outside_calls);
  if (will_write) is_device_current_ = false;
  is_untouched_ = false;
  return host_;
}

void ManagedBuffer::clear() {
  const std::lock_guard guard(mutex_);
  std::memset(host_, 0, all_bytes_);
  is_host_current_ = true;
  is_device_current_ = is_untouched_ = false;
}

bool ManagedBuffer::choose_device(const Use& use) {
  if (device_ != use.device) {
    update_host(use.traffic);
    is_device_current_ = false;
    memory_ = spare_ = nullptr;
    device_ = use.device;
  }
  return use.is_state || is_untouched_;
}

Place ManagedBuffer::on_device(const Use& use, std::shared_ptr<Memory>& memory) {
  if (!memory) memory = use.device->allocate(round_up(bytes_, shader::kWidestAccess), nullptr);
  return {.buffer = memory->buffer(), .is_padded = true};
}

Place ManagedBuffer::place_to_read(const Use& use) {
  const std::lock_guard guard(mutex_);
  const bool is_on_device = choose_device(use) || !is_host_current_;
  is_untouched_ = true;
  if (!is_on_device) return {host_};
  const Place place = on_device(use, memory_);
  if (!is_device_current_) {
    memory_->write({host_, static_cast<size_t>(bytes_)});
    use.traffic.to_device += bytes_;
    is_device_current_ = true;
  }
  return place;
}

Place ManagedBuffer::place_to_write(const Use& use, bool is_read) {
  const std::lock_guard guard(mutex_);
  return choose_device(use) ? on_device(use, is_read ? spare_ : memory_) : Place{host_};
}

Place ManagedBuffer::place_on_host(Traffic& traffic) {
  const std::lock_guard guard(mutex_);
  update_host(traffic);
  return {host_};
}

void ManagedBuffer::note_written(const Place& place) {
  const std::lock_guard guard(mutex_);
  if (place.buffer && spare_ && place.buffer->serial == spare_->buffer().serial)
    std::swap(memory_, spare_);
  is_device_current_ = place.buffer.has_value();
  is_host_current_ = !is_device_current_;
  is_untouched_ = true;
}

}  // namespace litejet
