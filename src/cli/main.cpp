// The `litejet` command's flags.
#include <CLI/CLI.hpp>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "cli/verbs.h"
#include "validation/child.h"
#include "validation/trial.h"

namespace litejet::cli {
namespace {

constexpr int kUsageStatus = 2;
constexpr unsigned kMostDefaultThreads = 4;

struct Key {
  const char* name;
  const char* values;  ///< If there are only a few
  const char* help;
};

constexpr auto kKeys = std::to_array<Key>({
    {"backend", "auto cuda opencl vulkan opengl", "The GPU API"},
    {"device", "", "An index or part of a name, as `litejet devices` prints them"},
    {"precision", "f32 mixed f16", "The width of floats"},
    {"allow_software", "0 1", "Admit PoCL, llvmpipe and the like"},
    {"dynamic", "0 1", "Admit dynamic tensors, and custom ops that the runtime lacks"},
    {"wait", "auto spin block", "Spin briefly, for the lowest latency, or not at all"},
    {"max_loop_steps", "", "A loop that takes more steps fails its call"},
    {"log", "error warning info debug", "What the delegate prints"},
    {"inference_preference", "0 1 2", "Tuning: none, a full search, or a little"},
    {"inference_priority1", "0 1 2 3", "Auto, precision, latency or memory"},
    {"inference_priority2", "0 1 2 3", "The next priority"},
    {"inference_priority3", "0 1 2 3", "The last priority"},
    {"is_precision_loss_allowed", "-1 0 1", "0 and 1 override the priorities"},
    {"experimental_flags", "", "The stock flags, as a number"},
    {"max_delegated_partitions", "", "The most pieces of the graph to take"},
    {"serialization_dir", "", "With --model-token, turns on the start-up cache"},
    {"model_token", "", "The model's name in that cache"},
});

void add_keys(CLI::App& verb, Arguments& arguments) {
  for (const Key& key : kKeys) {
    std::string flags = text("--{}", key.name);
    std::ranges::replace(flags, '_', '-');
    const auto keep = [&arguments, key](const std::string& value) {
      arguments.keys[key.name] = value;
    };
    CLI::Option* option = verb.add_option_function<std::string>(flags, keep, key.help);
    option->group("The delegate's options");
    if (*key.values != '\0') option->check(CLI::IsMember(split(key.values, ' ')));
  }
}

/// As one word, with commas between them.
CLI::Option* add_numbers(CLI::App& verb, const char* flag, std::vector<double>& numbers,
                         const char* help) {
  const auto check_finite = [](const std::string& word) {
    return std::isfinite(std::strtod(word.c_str(), nullptr)) ? "" : word + " is not finite";
  };
  return verb.add_option(flag, numbers, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(check_finite);
}

void add_model(CLI::App& verb, Arguments& arguments) {
  verb.add_option("MODEL", arguments.model, "A .tflite file")->required();
  verb.add_option(
      "INPUT", arguments.inputs,
      "A picture, sound or .npy file for each of the model's inputs, for each sample in "
      "turn. A folder stands for its files. With none, seeded noise");
  verb.add_option("--signature", arguments.signature, "Its key, as `litejet inspect` prints them");
  add_numbers(
      verb, "--mean", arguments.means,
      "An input gets (pixel - mean) / std. One number, or R,G,B. Default: the model's, or 127.5");
  add_numbers(verb, "--std", arguments.deviations, "See --mean")->check(CLI::PositiveNumber);
  verb.add_option("--sample-rate", arguments.sample_rate,
                  "Of the sound that the model takes, in Hz. Default: the model's")
      ->check(CLI::PositiveNumber);
  verb.add_option("--threads", arguments.threads, "For the CPU's kernels")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  verb.add_option("--delegate-path", arguments.delegate_path,
                  "An external delegate to use in place of Litejet's");
}

void add_results(CLI::App& verb, Arguments& arguments) {
  verb.add_option("--labels", arguments.labels,
                  "A UTF-8 file with a class's name on each line. Default: the model's");
  verb.add_option("--top", arguments.top,
                  "How many to print. Default: 5 classes, or every detection");
  verb.add_option("--threshold", arguments.threshold,
                  "The least score to print. Default: the model's, or 0.5 for a detection");
  verb.add_option(
      "-o,--output", arguments.output,
      "A .png or .jpg for the boxes, mask or image, in which {} stands for the sample's "
      "name. Or a folder for the outputs, as .npy files");
  CLI::Option* const range =
      add_numbers(verb, "--range", arguments.range,
                  "BLACK,WHITE: an output is an image or a mask, with these values");
  verb.add_flag("--classes", arguments.wants_classes,
                "An output has a class, or scores, for each pixel")
      ->excludes(range);
  verb.parse_complete_callback([&ends = arguments.range] {
    if (ends.empty() || (ends.size() == 2 && ends[0] != ends[1])) return;
    throw CLI::ValidationError("--range", "give two different numbers, such as 0,255");
  });
}

int run_command(int count, char** words) {
  Arguments arguments;
  arguments.threads =
      static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, kMostDefaultThreads));
  CLI::App app("Runs, times and checks TensorFlow Lite models on the GPU.", "litejet");
  app.set_version_flag("--version", LITEJET_VERSION);
  app.require_subcommand(1);
  Verb* chosen = nullptr;
  const auto add = [&](const char* name, Verb* verb, const char* help) -> CLI::App& {
    CLI::App& parser =
        *app.add_subcommand(name, help)->callback([&chosen, verb] { chosen = verb; });
    parser.add_flag("--json", arguments.wants_json, "Print JSON");
    if (verb != devices) add_model(parser, arguments);
    add_keys(parser, arguments);
    return parser;
  };

  add("devices", devices, "List every device, whether it is recommended, and why");

  add_results(add("run", run, "Run the model on each sample, and show what it finds"), arguments);

  add("inspect", inspect, "List signatures, inputs and outputs, and what runs on the GPU");

  CLI::App& timing = add("bench", bench, "Time start-up and latency, beside the CPU");
  timing.add_option("--seconds", arguments.seconds, "How long to time each")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  timing.add_flag("--profile", arguments.wants_profile, "Time each kernel too");
  timing.add_option("--trace", arguments.trace, "Write the profile as a trace for Perfetto");

  add("validate", validate, "Compare with the CPU, and find the first op that differs");

  CLI::App& choosing = add("choose", choose, "Find and remember the fastest correct settings");
  choosing.add_flag("--no-cpu", arguments.excludes_cpu, "Leave the CPU out");
  choosing.add_flag("--again", arguments.tries_again, "Ignore what is remembered");
  choosing.add_option("--time-limit", arguments.time_limit, "Seconds for each try")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  choosing.add_option("--store", arguments.store, "Default: ~/.cache/litejet/choices.jsonl");

  CLI::App& embedding = add("embed", embed, "Write a model that carries its own validation");
  embedding.add_option("-o,--output", arguments.output, "The new model")->required();
  embedding.add_flag("--no-goldens", arguments.omits_goldens, "Leave them to the device's CPU");
  embedding
      .add_option_function<double>(
          "--max-error", [&](double limit) { arguments.max_error = limit; },
          "The limit. Default: what suits --precision, or else f16")
      ->check(CLI::NonNegativeNumber);

  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }
  return perform(chosen, arguments);
}

}  // namespace
}  // namespace litejet::cli

int main(int count, char** words) try {
  if (count == 3 && std::string_view(words[1]) == litejet::validation::kChildVerb) {
    litejet::validation::answer_request(words[2]);
    return 0;
  }
  return litejet::cli::run_command(count, words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "litejet: %s\n", error.what());
  return litejet::cli::kUsageStatus;
}
