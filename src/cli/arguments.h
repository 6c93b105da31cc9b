// Everything that the command line can say.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace litejet::cli {

struct Arguments {
  bool wants_json = false;
  std::map<std::string, std::string> keys;  ///< The delegate's
  std::string delegate_path;
  int threads = 1;

  std::string model;
  std::string signature;
  std::vector<std::string> inputs;
  bool has_folder = false;  ///< Among the inputs, before its files took its place
  std::vector<double> means;
  std::vector<double> deviations;
  int sample_rate = 0;

  std::string output;
  std::string labels;
  std::optional<size_t> top;
  std::optional<double> threshold;
  std::vector<double> range;  ///< The values of black and of white
  bool wants_classes = false;

  double seconds = 1;
  bool wants_profile = false;
  std::string trace;

  bool excludes_cpu = false;
  bool tries_again = false;
  double time_limit = 60;
  std::string store;

  bool omits_goldens = false;
  std::optional<double> max_error;
};

}  // namespace litejet::cli
