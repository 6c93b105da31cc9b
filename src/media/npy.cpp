#include "media/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/error.h"

namespace litejet::media {
namespace {

using validation::ElementType;
using validation::Shape;
using validation::Value;

constexpr std::string_view kMagic = "\x93NUMPY";

std::string code_of(const ElementType& type) { return text("{}{}", type.kind, type.size); }

/// The header is a Python dictionary. Returns what lies between `open` and `close` after the key.
std::string_view field(std::string_view header, const char* key, char open, char close) {
  const std::string name = text("'{}'", key);
  const size_t found = header.find(name);
  const size_t start = found == header.npos ? found : header.find(open, found + name.size());
  const size_t end = start == header.npos ? start : header.find(close, start + 1);
  require(end != header.npos, "its header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

/// Checks the sizes against `most` elements as it goes, so that nothing overflows.
Shape read_shape(std::string_view header, size_t most) {
  Shape shape;
  size_t count = 1;
  for (const std::string& digits : split(field(header, "shape", '(', ')'), ',')) {
    int size = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), size);
    require(size > 0, "it has an axis of size {}", digits);
    count *= shape.emplace_back(size);
    require(count <= most, "it is cut short");
  }
  require(count <= most, "it is cut short");
  return shape;
}

size_t fortran_position(size_t position, const Shape& shape) {
  size_t reversed = 0;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    reversed = reversed * shape[axis] + position % shape[axis];
  }
  return reversed;
}

}  // namespace

bool is_npy(ByteView file) { return characters_of(file).starts_with(kMagic); }

Value read_npy(ByteView file) {
  // After the magic come two bytes of version, and the header's length.
  require(file.size() >= 12, "it is cut short");
  const size_t length_size = file[6] == std::byte{1} ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[8], length_size);
  require(length <= file.size() - 8 - length_size, "it is cut short");
  const std::string_view header = characters_of(file.subspan(8 + length_size, length));
  const ByteView data = file.subspan(8 + length_size + length);

  const std::string_view descr = field(header, "descr", '\'', '\'');
  const auto types = validation::element_types();
  const auto type = std::ranges::find(types, descr.substr(descr.empty() ? 0 : 1), code_of);
  require(type != types.end() && !contains(header, "[("),
          "it holds '{}', and not plain real numbers", descr);
  Value value{{.type = type->type, .shape = read_shape(header, data.size() / type->size)}};
  const bool is_fortran = contains(field(header, "fortran_order", ':', ','), "True");
  for (size_t i = 0; i < validation::element_count(value.shape); ++i) {
    const size_t position = is_fortran ? fortran_position(i, value.shape) : i;
    const ByteView element = data.subspan(position * type->size, type->size);
    const auto placed = value.data.insert(value.data.end(), element.begin(), element.end());
    if (descr.starts_with('>')) std::reverse(placed, value.data.end());
  }
  return value;
}

Bytes write_npy(const Value& value) {
  std::string header =
      text("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{})}}",
           code_of(element_type(value)), join(value.shape), value.shape.size() == 1 ? "," : "");
  // The data starts at a multiple of 64.
  header += std::string(63 - (kMagic.size() + 4 + header.size()) % 64, ' ') + '\n';
  const std::string start = std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size()) +
                            static_cast<char>(header.size() >> 8) + header;
  const ByteView bytes = bytes_of(start);
  Bytes file(bytes.begin(), bytes.end());
  file.insert(file.end(), value.data.begin(), value.data.end());
  return file;
}

}  // namespace litejet::media
