#include "media/codecs.h"

#include <filesystem>

#include "base/error.h"
#include "base/shared_library.h"
#include "validation/runner.h"

namespace litejet::media {

void* find_codec(const char* name) try {
  const std::filesystem::path library = validation::delegate_library();
  static const SharedLibrary module({library.parent_path() / "liblitejet_codecs.so"});
  void* const function = module.find(name);
  require(function != nullptr, "this build has no {}", name);
  return function;
} catch (const Error& error) {
  fail("it needs libsndfile, libsamplerate and minizip ({})", error.what());
}

}  // namespace litejet::media
