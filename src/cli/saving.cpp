#include "cli/saving.h"

#include <filesystem>

#include "media/npy.h"

namespace litejet::cli {

Saver::Saver(const Arguments& arguments, const InputReader& reader, bool has_many_samples)
    : output_(arguments.output),
      reader_(reader),
      has_many_samples_(has_many_samples),
      format_(format_for(output_)),
      writer_(arguments) {
  if (format_ == Format::None) return;
  std::map<std::string, size_t> owners;
  for (size_t sample = 0; sample < std::max<size_t>(reader.sample_count(), 1); ++sample) {
    for (const std::string& path : paths_for(sample)) {
      writer_.check(path);
      const auto [owner, is_new] = owners.emplace(path, sample);
      if (is_new) continue;
      const bool lacks_name = format_ != Format::Arrays && !contains(output_, "{}");
      fail("{} and {} would both be saved as {}{}", reader.files_of(owner->second).front(),
           reader.files_of(sample).front(), path,
           lacks_name ? "; put {} in it, for each one's name" : "");
    }
  }
}

Saver::Format Saver::format_for(const std::string& output) {
  if (output.empty()) return Format::None;
  if (std::filesystem::is_directory(output)) return Format::Arrays;
  const std::string extension = lower_case(std::filesystem::path(output).extension().native());
  if (extension == ".png") return Format::Png;
  return extension == ".jpg" || extension == ".jpeg" ? Format::Jpeg : Format::Arrays;
}

std::vector<std::string> Saver::paths_for(size_t sample) const {
  const std::string name = reader_.sample_count() == 0
                               ? "noise"
                               : std::filesystem::path(reader_.files_of(sample).front()).stem();
  if (format_ != Format::Arrays) {
    std::string path = output_;
    if (const size_t place = path.rfind("{}"); place != path.npos) path.replace(place, 2, name);
    return {path};
  }
  const std::string folder = has_many_samples_ ? text("{}/{}", output_, name) : output_;
  std::vector<std::string> paths(reader_.meanings().outputs.size());
  for (size_t i = 0; i < paths.size(); ++i) paths[i] = text("{}/{}.npy", folder, i);
  return paths;
}

void Saver::save(size_t sample, const Outcome& outcome, const Results& results) const {
  if (format_ == Format::None) return;
  const std::vector<std::string> paths = paths_for(sample);
  for (size_t i = 0; i < paths.size(); ++i) {
    const Bytes file = format_ == Format::Arrays ? media::write_npy(outcome.outputs[i])
                       : format_ == Format::Png  ? encode_png(results.picture(outcome))
                                                 : encode_jpeg(results.picture(outcome));
    std::filesystem::create_directories(std::filesystem::absolute(paths[i]).parent_path());
    writer_.write(paths[i], file);
  }
}

}  // namespace litejet::cli
