#include "cli/work.h"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>
#include <utility>

#include "validation/descriptor.h"
#include "validation/model_source.h"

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
  return ModelSource::model_of(loader);
}

void require_not_an_input(const Arguments& arguments, const std::string& path) {
  std::vector<std::string> inputs = arguments.inputs;
  inputs.insert(inputs.end(), {arguments.model, arguments.labels, arguments.delegate_path});
  for (const std::string& input : inputs) {
    std::error_code either_is_absent;
    require(!std::filesystem::equivalent(path, input, either_is_absent),
            "writing {} would destroy the input {}; choose another place", path, input);
  }
}

void write_file(const Arguments& arguments, const std::string& path, ByteView bytes) {
  namespace fs = std::filesystem;
  require_not_an_input(arguments, path);
  const auto write_to = [&](const std::string& place) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    Descriptor(open(place.c_str(), flags, 0666), path).write(bytes);
  };
  // A rename would replace a device or a link itself.
  const fs::file_status existing = fs::symlink_status(path);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) return write_to(path);
  const std::string draft = text("{}.{}.part", path, getpid());
  try {
    write_to(draft);
    fs::rename(draft, path);
  } catch (const std::exception&) {
    std::remove(draft.c_str());
    throw;
  }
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
