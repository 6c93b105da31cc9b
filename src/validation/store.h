// What has been tried: a header line, and then a JSON object on each line. It is only appended to.
#pragma once

#include <optional>

#include "litejet/choose.h"
#include "validation/descriptor.h"
#include "validation/stop_note.h"

namespace litejet::validation {

using Result = Candidate::Result;
using Outcome = Candidate::Outcome;

struct Record {
  enum class Event : uint8_t { Start, End, Forget, Stop };

  /// A hash of the model, the candidate, its driver, and the libraries that ran it.
  std::string id;
  Event event = Event::Start;
  std::string label;  ///< For whoever reads the file
  Result result;
  double time_limit_s = 0;
};

const char* name_of(Outcome outcome);

/// One line, without its end.
std::string write_record(const Record& record);
/// Leaves out lines that are torn or damaged. Throws if the header is another format's.
std::vector<Record> parse_store(std::string_view contents);
std::optional<Record> parse_record(std::string_view line);

/// Holds the file's lock while it lives, which also keeps two runs from spoiling each other's
/// times.
class Store {
 public:
  /// Creates it if need be. An empty path means the user's own.
  explicit Store(const std::string& path);

  const std::vector<Record>& records() const { return records_; }
  /// It is on the disk when this returns, since a driver may take the machine down next.
  void append(const Record& record);
  /// While the result lives, a signal that asks this process to stop appends `record` first.
  StopNote append_on_stop(const Record& record);

 private:
  void write(const std::string& lines);

  Descriptor file_;
  std::vector<Record> records_;
  std::string unwritten_;  ///< What a new or torn file needs before its next record
};

}  // namespace litejet::validation
