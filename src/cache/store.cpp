#include "cache/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "base/error.h"

namespace litejet {
namespace {

namespace fs = std::filesystem;

/// Of each kind. They are equally long.
constexpr std::array<std::string_view, 2> kSuffixes{".litejet", ".weights"};
constexpr size_t kSuffixLength = kSuffixes[0].size();
constexpr std::string_view kPartialSuffix = ".XXXXXX";
constexpr size_t kNameDigits = 32;
/// A partial file older than this was left by a writer that died.
constexpr time_t kAbandonedSeconds = 600;

struct Header {
  std::array<char, 8> magic{'L', 'I', 'T', 'E', 'J', 'E', 'T', '\0'};
  uint64_t version = 2;
  uint64_t payload_bytes = 0;
  Hash key;
  Hash checksum;

  Header(const Hash& entry_key, ByteView payload)
      : payload_bytes(payload.size()), key(entry_key), checksum(Hash().add_bytes(payload)) {}
};
static_assert(sizeof(Header) == 56);

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

class EntryFile {
 public:
  explicit EntryFile(const fs::path& path)
      // Without blocking, in case the name is a pipe's.
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)),
        file_(descriptor_ < 0 ? nullptr : fdopen(descriptor_, "rb")) {}

  /// Nothing, unless the file can be trusted.
  std::optional<size_t> payload_bytes() const {
    struct stat status{};
    if (!file_ || fstat(descriptor_, &status) != 0) return std::nullopt;
    // An entry holds code that the GPU will run, so another user must not be able to write it.
    const bool is_trusted = S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                            (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    const auto size = static_cast<size_t>(status.st_size);
    if (!is_trusted || size < sizeof(Header)) return std::nullopt;
    return size - sizeof(Header);
  }

  /// False unless the header agrees with the key and the payload.
  bool read(const Hash& key, std::span<std::byte> payload) const {
    std::array<std::byte, sizeof(Header)> header{};
    if (std::fread(header.data(), header.size(), 1, file_.get()) != 1 ||
        std::fread(payload.data(), 1, payload.size(), file_.get()) != payload.size())
      return false;
    const Header expected(key, payload);
    if (std::memcmp(header.data(), &expected, sizeof(Header)) != 0) return false;
    // Eviction goes by access time, which many mounts do not keep by themselves.
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
    futimens(descriptor_, times.data());
    return true;
  }

 private:
  int descriptor_;
  File file_;
};

void check(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded)
    fail("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno));
}

bool is_own_name(std::string_view name) {
  const size_t whole = kNameDigits + kSuffixLength;
  const bool is_partial = name.size() == whole + kPartialSuffix.size() && name[whole] == '.';
  return (name.size() == whole || is_partial) &&
         name.find_first_not_of("0123456789abcdef") == kNameDigits &&
         std::ranges::count(kSuffixes, name.substr(kNameDigits, kSuffixLength)) > 0;
}

void create_private_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  require(!error, "cannot create {}: {}", folder.string(), error.message());
}

}  // namespace

fs::path Store::path_of(Kind kind, const Hash& key) const {
  return folder_ / (key.hex() + std::string(kSuffixes.at(static_cast<size_t>(kind))));
}

std::optional<SharedBytes> Store::read_plan(const Hash& key) const {
  const EntryFile file(path_of(Kind::Plan, key));
  const std::optional<size_t> size = file.payload_bytes();
  if (!size || *size > kCapacity) return std::nullopt;
  Bytes payload(*size);
  if (!file.read(key, payload)) return std::nullopt;
  return SharedBytes::take(std::move(payload));
}

bool Store::read_weights(const Hash& key, std::span<std::byte> place) const {
  const EntryFile file(path_of(Kind::Weights, key));
  return file.payload_bytes() == place.size() && file.read(key, place);
}

void Store::write(Kind kind, const Hash& key, ByteView payload) const {
  const Header header(key, payload);
  std::string partial = path_of(kind, key).string() + std::string(kPartialSuffix);
  const int descriptor = mkstemp(partial.data());  // Android has mkostemp only from API 23
  check(descriptor >= 0, "write to", folder_);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  try {
    const File file(fdopen(descriptor, "wb"));
    // No fsync: an entry that a power cut leaves incomplete fails its checksum.
    check(file && std::fwrite(&header, sizeof(header), 1, file.get()) == 1 &&
              std::fwrite(payload.data(), 1, payload.size(), file.get()) == payload.size() &&
              std::fflush(file.get()) == 0,
          "write to", folder_);
    check(std::rename(partial.c_str(), path_of(kind, key).c_str()) == 0, "replace",
          path_of(kind, key));
  } catch (const Error&) {
    unlink(partial.c_str());
    throw;
  }
}

void Store::make_room(uintmax_t payload_bytes, const std::set<Hash>& spared) const {
  uintmax_t total = sizeof(Header) + payload_bytes;
  require(total <= kCapacity, "an entry of {} bytes is larger than the cache, which holds {}",
          total, kCapacity);
  create_private_folder(folder_);
  std::set<fs::path> in_use;
  for (const Hash& key : spared) in_use.insert(path_of(Kind::Weights, key).filename());

  struct Entry {
    std::pair<time_t, long> last_used;
    uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code ignored;  // other processes add and remove files meanwhile
  for (fs::directory_iterator file(folder_, ignored), end; file != end; file.increment(ignored)) {
    const fs::path& path = file->path();
    struct stat status{};
    if (!is_own_name(path.filename().native()) || in_use.contains(path.filename()) ||
        lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    if (path.filename().native().size() == kNameDigits + kSuffixLength) {
      entries.push_back({{status.st_atim.tv_sec, status.st_atim.tv_nsec},
                         static_cast<uintmax_t>(status.st_size),
                         path});
      total += entries.back().bytes;
    } else if (status.st_mtime < time(nullptr) - kAbandonedSeconds) {
      unlink(path.c_str());
    }
  }
  std::ranges::sort(entries, {}, &Entry::last_used);
  for (const Entry& entry : entries) {
    if (total <= kCapacity) break;
    unlink(entry.path.c_str());
    total -= entry.bytes;
  }
}

}  // namespace litejet
