#include "cli/files.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/work.h"
#include "validation/descriptor.h"

namespace litejet::cli {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
  return std::pair(facts.st_dev, facts.st_ino);
}

bool is_folder(const fs::path& path) {
  std::error_code reading_it_will_tell;
  return fs::is_directory(path, reading_it_will_tell);
}

std::vector<std::string> files_in(const std::string& folder, const Arguments& arguments) {
  const std::array others{identity_of(arguments.model), identity_of(arguments.labels)};
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  require(!error, "cannot read {}: {}", folder, error.message());
  std::vector<std::string> files;
  size_t subfolders = 0;
  for (const fs::path& path : entries) {
    const auto identity = identity_of(path);
    if (path.filename().native().starts_with('.') ||
        (identity && std::ranges::count(others, identity) > 0))
      continue;
    if (is_folder(path)) {
      ++subfolders;
    } else {
      files.push_back(path);
    }
  }
  require(!files.empty(), "the folder {} has no files{}", folder,
          subfolders > 0 ? ", only folders" : "");
  if (subfolders > 0) note(text("the folders inside {} are not read", folder));
  std::ranges::sort(files);
  return files;
}

}  // namespace

Arguments with_folders_listed(Arguments arguments) {
  for (const std::string& input : std::exchange(arguments.inputs, {})) {
    std::vector<std::string> files{input};
    if (is_folder(input)) {
      arguments.has_folder = true;
      files = failing_as(kMinibenchmarkValidationInputMissing,
                         [&] { return files_in(input, arguments); });
    }
    arguments.inputs.insert(arguments.inputs.end(), files.begin(), files.end());
  }
  return arguments;
}

Writer::Writer(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.inputs;
  inputs.insert(inputs.end(), {arguments.model, arguments.labels, arguments.delegate_path});
  for (const std::string& input : inputs) {
    if (const auto identity = identity_of(input)) inputs_.emplace(*identity, input);
  }
}

void Writer::check(const std::string& path) const {
  std::error_code writing_it_will_tell;
  for (const fs::path& place : {fs::path(path), fs::weakly_canonical(path, writing_it_will_tell)}) {
    const auto identity = identity_of(place);
    if (!identity || !inputs_.contains(*identity)) continue;
    fail("writing {} would destroy the input {}; choose another place", path,
         inputs_.at(*identity));
  }
}

void Writer::write(const std::string& path, ByteView bytes) const {
  check(path);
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

}  // namespace litejet::cli
