#include "validation/picture.h"

#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

#include <algorithm>

#include "base/error.h"

namespace litejet::validation {
namespace {

constexpr int kJpegQuality = 90;

/// The decoder reads zeros past a file's end, and carries on. This notices.
struct Stream {
  ByteView rest;
  bool has_run_out = false;

  size_t advance(int bytes) {
    const size_t count = std::min(rest.size(), static_cast<size_t>(bytes));
    rest = rest.subspan(count);
    return count;
  }
};

constexpr stbi_io_callbacks kFromStream{
    .read =
        [](void* user, char* data, int size) {
          Stream& stream = *static_cast<Stream*>(user);
          stream.has_run_out = stream.has_run_out || stream.rest.empty();
          const char* const start = characters_of(stream.rest).data();
          return static_cast<int>(std::copy_n(start, stream.advance(size), data) - data);
        },
    .skip = [](void* user, int size) { static_cast<Stream*>(user)->advance(size); },
    .eof = [](void* user) { return static_cast<int>(static_cast<Stream*>(user)->rest.empty()); }};

size_t size_of(const Picture& picture) {
  return static_cast<size_t>(picture.height) * picture.width * picture.channels;
}

void append_part(void* whole, void* part, int size) {
  auto& bytes = *static_cast<Bytes*>(whole);
  bytes.insert(bytes.end(), static_cast<std::byte*>(part), static_cast<std::byte*>(part) + size);
}

}  // namespace

Picture measure_picture(ByteView file) {
  Picture picture;
  Stream stream{file};
  require(stbi_info_from_callbacks(&kFromStream, &stream, &picture.width, &picture.height,
                                   &picture.channels) != 0,
          "the picture's header is cut short or damaged");
  return picture;
}

Picture decode_picture(ByteView file, int channels) {
  Picture picture;
  Stream stream{file};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&kFromStream, &stream, &picture.width, &picture.height,
                               &picture.channels, channels),
      stbi_image_free);
  require(!stream.has_run_out, "the picture is cut short");
  if (!pixels) fail("the picture is damaged, or of a rare kind ({})", stbi_failure_reason());
  require(picture.width > 0 && picture.height > 0, "the picture has no pixels");
  picture.channels = channels;
  picture.pixels.assign(pixels.get(), pixels.get() + size_of(picture));
  return picture;
}

Picture resize_picture(const Picture& picture, int height, int width) {
  if (picture.height == height && picture.width == width) return picture;
  Picture resized{height, width, picture.channels};
  resized.pixels.resize(size_of(resized));
  require(stbir_resize_uint8(picture.pixels.data(), picture.width, picture.height, 0,
                             resized.pixels.data(), width, height, 0, picture.channels) != 0,
          "the picture could not be resized to {}x{}", width, height);
  return resized;
}

Bytes encode_jpeg(const Picture& picture) {
  Bytes file;
  require(stbi_write_jpg_to_func(append_part, &file, picture.width, picture.height,
                                 picture.channels, picture.pixels.data(), kJpegQuality) != 0,
          "the picture could not be written as a JPEG");
  return file;
}

Bytes encode_png(const Picture& picture) {
  Bytes file;
  require(stbi_write_png_to_func(append_part, &file, picture.width, picture.height,
                                 picture.channels, picture.pixels.data(), 0) != 0,
          "the picture could not be written as a PNG");
  return file;
}

}  // namespace litejet::validation
