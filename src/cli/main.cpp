// The `litejet` command's flags.
#include <CLI/CLI.hpp>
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
    {"backend", "auto cuda opencl opengl", "The GPU API"},
    {"device", "", "An index or part of a name, as `litejet devices` prints them"},
    {"precision", "f32 mixed f16", "The width of floats"},
    {"allow_software", "0 1", "Admit PoCL, llvmpipe and the like"},
    {"dynamic", "0 1", "Admit dynamic tensors, and custom ops that the runtime lacks"},
    {"wait", "spin block", "The lowest latency, or a free CPU core"},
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

void add_model(CLI::App& verb, Arguments& arguments) {
  verb.add_option("MODEL", arguments.model, "A .tflite file")->required();
  verb.add_option("INPUT", arguments.inputs,
                  "A picture or .npy file for each of the model's inputs, for each sample in turn. "
                  "With none, seeded noise");
  verb.add_option("--mean", arguments.mean, "A float input gets (pixel - mean) / std")
      ->capture_default_str();
  verb.add_option("--std", arguments.deviation, "See --mean")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  verb.add_option("--threads", arguments.threads, "For the CPU's kernels")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  verb.add_option("--delegate-path", arguments.delegate_path,
                  "An external delegate to use in place of Litejet's");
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

  CLI::App& running = add("run", run, "Run one inference");
  running.add_option("--labels", arguments.labels, "A UTF-8 file with a class's name on each line");
  running.add_option("--top", arguments.top, "How many labels to print")->capture_default_str();
  running.add_option("-o,--output", arguments.output, "A folder for the outputs, as .npy files");

  add("inspect", inspect, "Say what runs on the GPU, and why the rest does not");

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
