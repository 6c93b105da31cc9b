#include "cli/work.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "validation/model_source.h"
#include "validation/one_signature.h"

namespace litejet::cli {

void note(const std::string& message) {
  show_progress("");
  std::fprintf(stderr, "litejet: %s\n", message.c_str());
}

void show_progress(const std::string& message) {
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r\033[K%s\r", message.c_str());
}

void note_software_device() {
  static bool is_said = false;
  if (!std::exchange(is_said, true)) note("no GPU matches, so a software device is admitted");
}

Model load_model(const Arguments& arguments) {
  tflite::acceleration::PathModelLoader loader(arguments.model);
  const Model& model = ModelSource::model_of(loader);
  return arguments.signature.empty() ? model : with_one_signature(model, arguments.signature);
}

std::string keys_of(const Arguments& arguments) {
  std::string keys;
  for (const auto& [key, value] : arguments.keys) keys += text("{}={};", key, value);
  return keys;
}

Setup gpu_setup(const Arguments& arguments) {
  const auto make = [&arguments] {
    const std::string keys = keys_of(arguments);
    show_progress("building kernels");
    try {
      return make_external_delegate(arguments.delegate_path, keys);
    } catch (const Error&) {
      if (arguments.keys.contains("allow_software")) throw;
    }
    auto made = make_external_delegate(arguments.delegate_path, keys + "allow_software=1");
    note_software_device();
    show_progress("building kernels, which takes a software device long");
    return made;
  };
  return {.make_delegate = make, .threads = arguments.threads};
}

}  // namespace litejet::cli
