// The bytes of a .tflite file.
#pragma once

#include <string>

#include "base/bytes.h"

namespace litejet::schema {
struct Model;
}

namespace litejet::runtime {

/// FlatBuffers cannot address more, and a model is edited as one.
inline constexpr size_t kLargestModel = (size_t{1} << 31) - (size_t{1} << 24);

/// Throws the path and the system's reason.
Bytes read_file(const std::string& path);

struct Signature {
  std::string key;
  size_t subgraph = 0;
};

/// Copies share the bytes.
class Model {
 public:
  /// Throws unless the tables are whole, and the indices in them are in range.
  explicit Model(Bytes bytes);

  ByteView bytes() const { return bytes_.view; }
  const schema::Model& root() const;

 private:
  SharedBytes bytes_;
};

}  // namespace litejet::runtime
