// The verbs that are about right answers.
#include "cli/describing.h"
#include "cli/inputs.h"
#include "cli/verbs.h"
#include "validation/embed.h"
#include "validation/model_source.h"
#include "validation/store.h"
#include "validation/validate.h"

namespace litejet::cli {
namespace {

Json describe_verdict(const OutputVerdict& output) {
  return {{"tensor", output.name}, {"error", number(output.error)}, {"limit", output.limit}};
}

Json first_difference(const Model& model, const Samples& samples, const Arguments& arguments) {
  note("the results differ; looking for the op where that starts");
  try {
    const auto found = find_first_difference(model, gpu_setup(arguments), samples, [](size_t ops) {
      note(text("trying the first {} ops", ops));
    });
    if (found) {
      Json difference{{"node", found->node}, {"op", found->op}};
      difference.update(describe_verdict(found->tensor));
      return difference;
    }
    note("no op differs from this CPU's; the model's own goldens or limits are not met");
  } catch (const Error& error) {
    note(text("the search failed, since {}", error.what()));
  }
  return {};
}

Json describe_candidate(const Candidate& candidate) {
  const Candidate::Result& result = candidate.result;
  const auto time = [](double microseconds) {
    return microseconds > 0 ? Json(microseconds) : Json();
  };
  return {{"backend", candidate.backend},
          {"precision", candidate.precision},
          {"outcome", name_of(result.outcome)},
          {"latency_us", time(result.latency_us)},
          {"startup_us", time(result.startup_us)},
          {"remembered", candidate.is_remembered},
          {"device", candidate.device},
          {"detail", result.detail}};
}

}  // namespace

void validate(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  Findings findings{.samples = read_samples(arguments, model)};
  validation::validate(model, gpu_setup(arguments), findings);
  const Verdict& verdict = findings.verdict;
  answer["ok"] = verdict.ok;
  describe_delegate(*findings.runner, answer);
  if (findings.runner->delegated_kernels() == 0)
    note("no op ran on the GPU; see `litejet inspect`");
  answer["samples"] = findings.samples.size();
  for (const auto& [name, values] : verdict.metrics) {
    for (const float value : values) answer["metrics"][name].push_back(number(value));
  }
  for (const OutputVerdict& output : verdict.outputs) {
    answer["outputs"].push_back(describe_verdict(output));
    answer["outputs"].back()["ok"] = output.ok;
  }
  if (!verdict.ok)
    answer["first_difference"] = first_difference(model, findings.samples, arguments);
}

void choose(const Arguments& arguments, Json& answer) {
  Model model = load_model(arguments);
  if (const Samples samples = read_samples(arguments, model); !samples.empty()) {
    model = validation::embed(model, samples, {.has_metrics = false});
  }
  tflite::acceleration::BufferModelLoader loader(characters_of(model.bytes()).data(),
                                                 model.bytes().size());
  const auto on_try = [](const Candidate& candidate) {
    if (candidate.is_software) note_software_device();
    note(text("trying {} {} on {}", candidate.backend, candidate.precision, candidate.device));
  };
  show_progress("listing devices");
  const Choice choice = Choose(loader, {.keys = "allow_software=1;" + keys_of(arguments),
                                        .delegate_path = arguments.delegate_path,
                                        .allows_cpu = !arguments.excludes_cpu,
                                        .cpu_threads = arguments.threads,
                                        .time_limit_s = arguments.time_limit,
                                        .store_path = arguments.store,
                                        .tries_again = arguments.tries_again,
                                        .on_try = on_try});
  expect(choice.status == kMinibenchmarkSuccess, choice.status, "{}", choice.cause);
  answer = {{"ok", choice.best >= 0}, {"candidates", Json::array()}};
  for (const Candidate& candidate : choice.candidates) {
    if (candidate.is_software) note_software_device();
    answer["candidates"].push_back(describe_candidate(candidate));
  }
  if (choice.candidates.empty()) note("no device matches; see `litejet devices`");
  if (choice.best < 0) return;
  const Candidate& best = choice.candidates[choice.best];
  answer["choice"] = {{"backend", best.backend},
                      {"device", best.device},
                      {"precision", best.precision},
                      {"keys", best.keys.empty() ? Json() : Json(best.keys)}};
}

void embed(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  const auto precision = arguments.keys.find("precision");
  const EmbedOptions options{
      .has_goldens = !arguments.omits_goldens,
      .allows_16_bits = precision == arguments.keys.end() || precision->second != "f32",
      .max_error = arguments.max_error};
  const std::vector<Bytes> jpegs = read_jpegs(arguments, model);
  Samples samples = jpegs.empty() ? read_samples(arguments, model) : Samples();
  if (arguments.inputs.empty()) {
    samples = generate_samples(inputs_of(model), kGeneratedSamples);
  }
  show_progress("running the CPU's kernels");
  const Model embedded =
      jpegs.empty() ? validation::embed(model, samples, options)
                    : embed_jpegs(model, jpegs, static_cast<float>(1 / arguments.deviation),
                                  static_cast<int>(std::lround(arguments.mean)), options);
  write_file(arguments, arguments.output, embedded.bytes());
  answer = {{"output", arguments.output},
            {"samples", jpegs.size() + samples.size()},
            {"stored_as", jpegs.empty() ? "tensors" : "JPEG"},
            {"goldens", options.has_goldens},
            {"added_bytes", embedded.bytes().size() - model.bytes().size()}};
}

}  // namespace litejet::cli
