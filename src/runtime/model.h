// The bytes of a .tflite file.
#pragma once

#include <string>

#include "base/bytes.h"

namespace litejet::schema {
struct Model;
}

namespace litejet::runtime {

/// A FlatBuffer cannot address more. A larger model has its weights after it.
inline constexpr size_t kLargestTables = (size_t{1} << 31) - (size_t{1} << 24);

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
  /// The start of those, which holds the FlatBuffer.
  ByteView tables() const { return tables_; }
  const schema::Model& root() const;

 private:
  SharedBytes bytes_;
  ByteView tables_;
};

}  // namespace litejet::runtime
