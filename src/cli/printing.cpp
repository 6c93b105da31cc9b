// Prints an answer: as JSON, or with its lists as tables and the rest as labelled lines.
#include <cstdio>

#include "base/json.h"
#include "cli/files.h"
#include "cli/verbs.h"
#include "cli/work.h"

namespace litejet::cli {
namespace {

using Row = std::vector<std::string>;

int exit_status(Status status) {
  switch (status) {
    case kMinibenchmarkModelInitFailed: return 3;
    case kMinibenchmarkValidationInputMissing: return 4;
    default: return 5;
  }
}

std::string heading(std::string key) {
  if (key.ends_with("_us")) key.resize(key.rfind('_'));
  std::ranges::replace(key, '_', ' ');
  return key;
}

/// With the largest unit that leaves at least 1.
std::string scaled(double number, double ratio, const std::array<const char*, 3>& units) {
  size_t unit = 0;
  for (; unit + 1 < units.size() && number >= ratio; ++unit) number /= ratio;
  return text("{:.{}f} {}", number, number < 10 ? 2 : (number < 100 ? 1 : 0), units[unit]);
}

std::string cell(const std::string& key, const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return value;
  if (value.is_boolean()) return value ? "yes" : "no";
  if (value.is_array()) {
    Row items;
    for (const Json& item : value) items.push_back(cell(key, item));
    return items.empty() ? "none" : join(items, " ");
  }
  if (key.ends_with("_us")) return scaled(value, 1000, {"µs", "ms", "s"});
  if (key.ends_with("_bytes"))
    return scaled(value.get<double>() / 1024, 1024, {"KiB", "MiB", "GiB"});
  return value.is_number_float() ? text("{:.4g}", value.get<double>()) : dump(value);
}

size_t width_of(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string aligned(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string lines;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      lines += row[i] + std::string(widths[i] + 2 - width_of(row[i]), ' ');
    }
    lines.resize(lines.find_last_not_of(' ') + 1);
    lines += '\n';
  }
  return lines;
}

bool is_table(const Json& value) {
  return value.is_array() && !value.empty() && value.front().is_object();
}

std::string table(const std::string& title, const Json& list) {
  std::vector<Row> rows(list.size() + 1);
  for (const auto& column : list.front().items()) {
    rows[0].push_back(heading(column.key()));
    for (size_t i = 0; i < list.size(); ++i) {
      rows[i + 1].push_back(cell(column.key(), list[i].at(column.key())));
    }
  }
  return text("{}:\n{}", heading(title), aligned(rows));
}

std::string render(const Json& answer) {
  std::vector<std::string> blocks;
  std::vector<Row> lines;
  const auto end_lines = [&] {
    if (!lines.empty()) blocks.push_back(aligned(std::exchange(lines, {})));
  };
  for (const auto& [key, value] : answer.items()) {
    if (value.is_object()) {
      end_lines();
      blocks.push_back(text("{}:\n{}", heading(key), render(value)));
    } else if (is_table(value)) {
      end_lines();
      if (std::ranges::none_of(value.front(), is_table)) {
        blocks.push_back(table(key, value));
      } else {
        for (const Json& item : value) blocks.push_back(render(item));
      }
    } else {
      lines.push_back({heading(key), cell(key, value)});
    }
  }
  end_lines();
  return join(blocks, "\n");
}

}  // namespace

void print(const std::string& lines) {
  show_progress("");
  std::fputs(lines.c_str(), stdout);
  require(std::fflush(stdout) == 0, "cannot write the answer: {}", std::strerror(errno));
}

void print_answer(const Arguments& arguments, const Json& answer) {
  print(arguments.wants_json ? dump(answer) + '\n' : render(answer));
}

int perform(Verb* verb, const Arguments& arguments) {
  Json answer = Json::object();
  std::string cause;
  const Status status = status_of([&] { verb(with_folders_listed(arguments), answer); }, cause);
  show_progress("");
  if (status != kMinibenchmarkSuccess) {
    note(cause);
    if (arguments.wants_json) std::puts(dump({{"error", cause}, {"status", status}}).c_str());
    return exit_status(status);
  }
  print_answer(arguments, answer);
  return answer.contains("ok") && !answer["ok"] ? 1 : 0;
}

}  // namespace litejet::cli
