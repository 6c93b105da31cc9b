#include "media/archive.h"

#include <minizip/unzip.h>

#include <array>
#include <cstdio>

#include "base/error.h"
#include "media/codecs.h"

namespace litejet::media {

Bytes packed_file(ByteView whole, const std::string& name) {
  constexpr size_t kLargest = size_t{1} << 28;
  constexpr int kHeedsCase = 1;
  zlib_filefunc64_def functions;
  LITEJET_CODEC(fill_fopen64_filefunc)(&functions);
  functions.zopen64_file = [](void*, const void* bytes, int) -> void* {
    const ByteView view = *static_cast<const ByteView*>(bytes);
    return fmemopen(const_cast<std::byte*>(view.data()), view.size(), "rb");
  };
  const std::unique_ptr<void, int (*)(unzFile)> archive(
      LITEJET_CODEC(unzOpen2_64)(&whole, &functions), LITEJET_CODEC(unzClose));
  require(
      archive && LITEJET_CODEC(unzLocateFile)(archive.get(), name.c_str(), kHeedsCase) == UNZ_OK,
      "the model names it, but does not hold it");

  require(LITEJET_CODEC(unzOpenCurrentFile)(archive.get()) == UNZ_OK, "it is damaged");
  Bytes file;
  std::array<std::byte, 1 << 14> block;
  while (const int count =
             LITEJET_CODEC(unzReadCurrentFile)(archive.get(), block.data(), block.size())) {
    require(count > 0, "it is damaged");
    file.insert(file.end(), block.begin(), block.begin() + count);
    require(file.size() <= kLargest, "it has over {} bytes", kLargest);
  }
  require(LITEJET_CODEC(unzCloseCurrentFile)(archive.get()) == UNZ_OK, "its checksum is wrong");
  return file;
}

}  // namespace litejet::media
