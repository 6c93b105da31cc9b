// A file descriptor that closes itself.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"

namespace litejet::validation {

/// Failures throw the system's reason, with the name given here.
class Descriptor {
 public:
  /// Takes the result of a call such as open().
  Descriptor(int number, std::string name) : number_(number), name_(std::move(name)) {
    check(number >= 0, "open");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

  void check(bool succeeded, const char* action) const {
    if (!succeeded) fail("cannot {} {}: {}", action, name_, std::strerror(errno));
  }

  size_t size() const {
    struct stat facts{};
    check(fstat(number_, &facts) == 0, "read");
    return static_cast<size_t>(facts.st_size);
  }

  /// With an offset, the position is left alone.
  void read(std::span<std::byte> bytes, std::optional<size_t> offset = {}) const {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          offset ? pread(number_, bytes.data(), bytes.size(), static_cast<off_t>(*offset))
                 : ::read(number_, bytes.data(), bytes.size()));
      check(count >= 0, "read");
      require(count > 0, "cannot read {}: it ends {} bytes early", name_, bytes.size());
      bytes = bytes.subspan(count);
      if (offset) *offset += count;
    }
  }

  std::string read_text() const {
    std::string whole(size(), '\0');
    read(std::as_writable_bytes(std::span(whole)), 0);
    return whole;
  }

  void write(ByteView bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
      check(count >= 0, "write");
      bytes = bytes.subspan(count);
    }
  }

 private:
  int number_;
  std::string name_;
};

}  // namespace litejet::validation
