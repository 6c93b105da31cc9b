// What `run -o` writes.
#pragma once

#include "cli/files.h"
#include "cli/results.h"

namespace litejet::cli {

class Saver {
 public:
  /// Throws, before anything is written, if a file would replace an input or another sample's.
  Saver(const Arguments& arguments, const InputReader& reader, bool has_many_samples);

  void save(size_t sample, const Outcome& outcome, const Results& results) const;

 private:
  enum class Format : uint8_t { None, Arrays, Png, Jpeg };

  static Format format_for(const std::string& output);
  /// One for the picture, or one for each output's array.
  std::vector<std::string> paths_for(size_t sample) const;

  std::string output_;
  const InputReader& reader_;
  bool has_many_samples_;
  Format format_;
  Writer writer_;
};

}  // namespace litejet::cli
