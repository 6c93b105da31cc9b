// Finding the files that a verb reads, and writing others without harm to those.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "cli/arguments.h"

namespace litejet::cli {

/// Each folder among the inputs gives way to its files, in the order of their names. Hidden files,
/// the model and the labels are left out.
Arguments with_folders_listed(Arguments arguments);

class Writer {
 public:
  explicit Writer(const Arguments& arguments);

  /// Throws if `path` leads to a file that the verb reads, or will once its folders are made.
  void check(const std::string& path) const;
  /// It replaces `path` whole, or not at all.
  void write(const std::string& path, ByteView bytes) const;

 private:
  std::map<std::pair<dev_t, ino_t>, std::string> inputs_;
};

}  // namespace litejet::cli
