// Small kernels that show whether a capability does what its driver says.
#pragma once

#include "shader/builder.h"

namespace litejet {

struct KnownAnswer {
  /// What each thread is given: six words of small whole halves, then six of any bits.
  static constexpr int64_t kWordsEach = 12;
  using Words = std::vector<int32_t>;

  const char* name;  ///< Of the capability, and of its kernel
  bool (*applies_to)(const Capabilities&);
  void (*switch_off)(Capabilities&);
  /// Takes one thread's words, and stores its results.
  void (*emit)(const shader::Values& given, shader::BufferId results);
  /// The results of all the threads.
  Words (*expected)(const Words& given, const Capabilities&);

  static Words given(const Capabilities& device);
  /// Its buffers are the given words, and the results.
  shader::Kernel kernel(const Capabilities& device) const;
};

/// Those of the capabilities that are switched on.
std::vector<KnownAnswer> known_answers_for(const Capabilities& device);

}  // namespace litejet
