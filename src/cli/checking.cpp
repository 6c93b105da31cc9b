// The verbs that are about right answers.
#include "cli/describing.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/verbs.h"
#include "runtime/model_editor.h"
#include "validation/embed.h"
#include "validation/first_difference.h"
#include "validation/model_source.h"
#include "validation/noise.h"
#include "validation/store.h"
#include "validation/validate.h"

namespace litejet::cli {
namespace {

const char* name_of(Agreement agreement) {
  return std::array{"ok", "not checked", "differs"}.at(static_cast<size_t>(agreement));
}

Json describe_errors(const OutputVerdict& output) {
  return {{"tensor", output.name},
          {"error", number(output.error)},
          {"limit", output.tolerance.limit},
          {"channel_error", number(output.channel.error)},
          {"channel_limit", output.tolerance.channel_limit}};
}

/// An output that leaves doubt is as good as the layers.
bool is_ok(const OutputVerdict& output, const Verdict& verdict) {
  return !output.differs && !output.lacks_numbers &&
         (!output.is_in_doubt || verdict.agreement == Agreement::Agrees);
}

Json describe_op(const OpVerdict& verdict) {
  Json described{{"node", verdict.node}, {"op", verdict.op}};
  described.update(describe_errors(verdict.tensor));
  return described;
}

Json first_difference(const Model& model, const Verdict& verdict, const Arguments& arguments) {
  if (verdict.layers.first_wrong) return describe_op(*verdict.layers.first_wrong);
  note("the results differ; looking for the op where that starts");
  try {
    const auto found = find_first_difference(
        runtime::with_main(model, verdict.signature.subgraph), gpu_setup(arguments),
        verdict.samples, [](size_t ops) { note(text("trying the first {} ops", ops)); });
    if (found) return describe_op(*found);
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
          {"outcome", validation::name_of(result.outcome)},
          {"latency_us", time(result.latency_us)},
          {"startup_us", time(result.startup_us)},
          {"remembered", candidate.is_remembered},
          {"device", candidate.device},
          {"detail", result.detail}};
}

}  // namespace

void validate(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  Findings findings;
  validation::validate(model, gpu_setup(arguments), InputReader(arguments, model).all_samples(),
                       findings);
  const Verdict& worst = findings.worst();
  answer["ok"] = worst.agreement == Agreement::Agrees;
  answer["verdict"] = name_of(worst.agreement);
  if (worst.agreement != Agreement::Agrees) answer["reason"] = findings.reason();
  describe_delegate(*findings.runner, answer);
  if (findings.runner->delegated_kernels() == 0)
    note("no op ran on the GPU; see `litejet inspect`");
  answer["samples"] = findings.actual.size();
  size_t layers = 0;
  for (const Verdict& verdict : findings.verdicts) layers += verdict.layers.count;
  answer["layers_checked"] = layers;
  for (const auto& [name, values] : findings.metrics()) {
    for (const float value : values) answer["metrics"][name].push_back(number(value));
  }
  const bool has_several = findings.verdicts.size() > 1;
  for (const Verdict& verdict : findings.verdicts) {
    const Json signature =
        has_several ? Json{{"signature", verdict.signature.key}} : Json::object();
    if (has_several) {
      answer["signatures"].emplace_back(signature)["verdict"] = name_of(verdict.agreement);
    }
    for (const OutputVerdict& output : verdict.outputs) {
      Json& row = answer["outputs"].emplace_back(signature);
      row.update(describe_errors(output));
      row["ok"] = is_ok(output, verdict);
    }
  }
  if (worst.agreement == Agreement::Differs) {
    answer["first_difference"] = first_difference(model, worst, arguments);
  }
}

void choose(const Arguments& arguments, Json& answer) {
  Model model = load_model(arguments);
  if (const Samples samples = InputReader(arguments, model).all_samples(); !samples.empty()) {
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
  const InputReader reader(arguments, model);
  const auto [jpegs, pixels] = reader.as_jpegs();
  Samples samples = jpegs.empty() ? reader.all_samples() : Samples();
  if (arguments.inputs.empty()) {
    samples = generate_samples(model, kGeneratedSamples);
  }
  show_progress("running the CPU's kernels");
  const Model embedded =
      jpegs.empty() ? validation::embed(model, samples, options)
                    : embed_jpegs(model, jpegs, static_cast<float>(1 / pixels.deviation(0)),
                                  static_cast<int>(std::lround(pixels.mean(0))), options);
  Writer(arguments).write(arguments.output, embedded.bytes());
  answer = {{"output", arguments.output},
            {"samples", jpegs.size() + samples.size()},
            {"stored_as", jpegs.empty() ? "tensors" : "JPEG"},
            {"goldens", options.has_goldens},
            {"added_bytes", embedded.bytes().size() - model.bytes().size()}};
}

}  // namespace litejet::cli
