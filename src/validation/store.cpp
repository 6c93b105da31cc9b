#include "validation/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "base/json.h"
#include "validation/failure.h"

namespace litejet::validation {
namespace {

constexpr std::string_view kHeader = "{\"litejet_choices\":1}\n";
constexpr std::array kEvents{"start", "end", "forget", "stop"};
constexpr std::array kOutcomes{"correct", "incorrect", "failed",
                               "crashed", "timed out", "not checked"};

template <typename Enum, typename Names>
Enum named(const Names& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  require(found != names.end(), "unknown name {}", name);
  return static_cast<Enum>(found - names.begin());
}

std::filesystem::path default_path() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  const bool has_cache = cache != nullptr && *cache != '\0';
  require(has_cache || home != nullptr, "HOME is not set, so the store needs a path");
  return (has_cache ? cache : std::filesystem::path(home) / ".cache") / "litejet/choices.jsonl";
}

Descriptor open_store(const std::string& given) {
  const auto path = std::filesystem::absolute(given.empty() ? default_path().string() : given);
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  return {open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600), path};
}

}  // namespace

const char* name_of(Outcome outcome) { return kOutcomes.at(static_cast<size_t>(outcome)); }

std::string write_record(const Record& record) {
  Json line{{"id", record.id},
            {"event", kEvents.at(static_cast<size_t>(record.event))},
            {"label", record.label}};
  if (record.event == Record::Event::End) {
    line.update({{"outcome", name_of(record.result.outcome)},
                 {"detail", record.result.detail},
                 {"startup_us", record.result.startup_us},
                 {"latency_us", record.result.latency_us},
                 {"time_limit_s", record.time_limit_s}});
  }
  return dump(line);
}

std::optional<Record> parse_record(std::string_view line) {
  try {
    const Json fields = Json::parse(line);
    Record record{fields.at("id"), named<Record::Event>(kEvents, fields.at("event"))};
    if (record.event != Record::Event::End) return record;
    record.result = {.outcome = named<Outcome>(kOutcomes, fields.at("outcome")),
                     .detail = fields.at("detail"),
                     .startup_us = fields.at("startup_us"),
                     .latency_us = fields.at("latency_us")};
    record.time_limit_s = fields.at("time_limit_s");
    return record;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::vector<Record> parse_store(std::string_view contents) {
  if (kHeader.starts_with(contents)) return {};
  expect(contents.starts_with(kHeader), kMinibenchmarkCorruptSizePrefixedFlatbufferFile,
         "the store is another kind of file, or of another version: its first line is not {}",
         kHeader);
  std::vector<Record> records;
  for (const std::string& line : split(contents.substr(kHeader.size()), '\n')) {
    if (const std::optional<Record> record = parse_record(line)) records.push_back(*record);
  }
  return records;
}

Store::Store(const std::string& path)
    : file_(failing_as(kMinibenchmarkCantCreateStorageFile, [&] { return open_store(path); })) {
  failing_as(kMinibenchmarkFlockingStorageFileFailed,
             [&] { file_.check(TEMP_FAILURE_RETRY(flock(file_.number(), LOCK_EX)) == 0, "lock"); });
  const std::string contents =
      failing_as(kMinibenchmarkErrorReadingStorageFile, [&] { return file_.read_text(); });
  records_ = parse_store(contents);
  if (contents.size() < kHeader.size()) {
    unwritten_ = kHeader.substr(contents.size());
  } else if (!contents.ends_with('\n')) {
    unwritten_ = "\n";
  }
}

void Store::write(const std::string& lines) {
  const std::string all = std::exchange(unwritten_, {}) + lines;
  failing_as(kMinibenchmarkErrorWritingStorageFile, [&] { file_.write(bytes_of(all)); });
}

StopNote Store::append_on_stop(const Record& record) {
  write("");
  return {file_.number(), write_record(record) + '\n'};
}

void Store::append(const Record& record) {
  write(write_record(record) + '\n');
  failing_as(kMinibenchmarkErrorFsyncingStorageFile,
             [&] { file_.check(fsync(file_.number()) == 0, "sync"); });
  records_.push_back(record);
}

}  // namespace litejet::validation
