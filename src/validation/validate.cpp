#include "validation/validate.h"

#include <algorithm>
#include <cmath>

#include "runtime/model_editor.h"
#include "validation/embedded.h"
#include "validation/noise.h"

namespace litejet::validation {
namespace {

void conclude(Verdict& verdict, Agreement agreement, std::string reason = "") {
  verdict.agreement = agreement;
  verdict.reason = std::move(reason);
}

void settle_by_layers(const Model& model, const Setup& setup, Verdict& verdict) {
  const auto describe_op = [](const OpVerdict& layer) {
    return text("after node {}, {}, {}", layer.node, layer.op, describe(layer.tensor));
  };
  try {
    verdict.layers = check_layers(model, setup, verdict.samples);
  } catch (const Error& error) {
    return conclude(verdict, Agreement::NotChecked,
                    text("the outputs leave doubt, and the layers cannot be run apart, since {}",
                         error.what()));
  }
  if (const auto& wrong = verdict.layers.first_wrong) {
    conclude(verdict, Agreement::Differs, describe_op(*wrong));
  } else if (const auto& doubtful = verdict.layers.first_in_doubt) {
    conclude(verdict, Agreement::NotChecked,
             describe_op(*doubtful) + ", which is too loose to prove anything");
  } else {
    conclude(verdict, Agreement::Agrees);
  }
}

void leave_to_layers(OutputVerdict& output) {
  output.differs = false;
  output.is_in_doubt = true;
}

void judge_outputs(const Model& model, const Runner& runner, const Samples& actual,
                   const Answers& answers, Verdict& verdict) {
  const Rounding rounding{runner.allows_16_bits(), has_quantized_tensors(model)};
  // With no spread to go by, only the layers can tell amplified rounding from a fault.
  const bool lacks_spread =
      (rounding.has_halves || rounding.is_quantized) && !runtime::can_choose_kernels();
  for (size_t k = 0; k < actual.front().size(); ++k) {
    OutputVerdict& output =
        verdict.outputs.emplace_back(judge(actual, answers, k, rounding, &verdict.metrics));
    if (lacks_spread && output.differs && output.error <= kLargestLimit) leave_to_layers(output);
  }
}

void settle(const Model& model, const Setup& setup, Verdict& verdict) {
  const auto first = [&](bool OutputVerdict::* flag) {
    const auto found = std::ranges::find(verdict.outputs, true, flag);
    return found != verdict.outputs.end() ? &*found : nullptr;
  };
  if (const OutputVerdict* wrong = first(&OutputVerdict::differs)) {
    conclude(verdict, Agreement::Differs, describe(*wrong));
  } else if (const OutputVerdict* empty = first(&OutputVerdict::lacks_numbers)) {
    conclude(
        verdict, Agreement::NotChecked,
        text("'{}' holds NaN, or nothing finite, on the CPU too; give other samples", empty->name));
  } else if (first(&OutputVerdict::is_in_doubt) != nullptr) {
    settle_by_layers(model, setup, verdict);
  } else {
    conclude(verdict, Agreement::Agrees);
  }
}

/// The model's own metrics must be met. Where they allow more than the built-in limit, the layers
/// decide.
void judge_by_own_metrics(const Model& model, const Setup& setup, Embedded& embedded,
                          Findings& findings, Verdict& verdict) {
  findings.golden = embedded.goldens(findings.actual);
  try {
    Answers answers = Reference(model).answer(verdict.samples);
    judge_outputs(model, *findings.runner, findings.actual, answers, verdict);
    if (findings.golden.empty()) findings.golden = std::move(answers.golden);
  } catch (const Failure&) {
    // Stored goldens are how a model is checked whose ops the CPU lacks.
    if (findings.golden.empty()) throw;
    judge_outputs(model, *findings.runner, findings.actual, {findings.golden, findings.golden},
                  verdict);
    for (OutputVerdict& output : verdict.outputs) output.is_in_doubt = false;
  }
  Embedded::Judgement own = embedded.judge(findings.actual, findings.golden);
  verdict.metrics = std::move(own.metrics);
  if (!own.ok) return conclude(verdict, Agreement::Differs, "the model's own metrics are not met");
  for (OutputVerdict& output : verdict.outputs) {
    if (output.error > output.tolerance.limit && std::isfinite(output.error))
      leave_to_layers(output);
  }
  settle(model, setup, verdict);
}

bool suits(const Samples& samples, const std::vector<TensorDetails>& inputs) {
  const auto fits = [](const Value& value, const TensorDetails& input) {
    return value.type == input.type && accepts(input, value.shape) &&
           (value.scale == input.scale && value.zero_point == input.zero_point);
  };
  return std::ranges::all_of(
      samples, [&](const Sample& sample) { return std::ranges::equal(sample, inputs, fits); });
}

Verdict validate_signature(const Model& whole, const runtime::Signature& signature,
                           const Setup& setup, const Samples& given) {
  const Model model = runtime::with_main(whole, signature.subgraph);
  Verdict verdict{signature};
  Answers answers;
  try {
    verdict.samples = !given.empty() && suits(given, inputs_of(model))
                          ? given
                          : generate_samples(model, kGeneratedSamples);
    answers = Reference(model).answer(verdict.samples);
  } catch (const Error& error) {
    conclude(verdict, Agreement::NotChecked, text("the CPU has no answer, since {}", error.what()));
    return verdict;
  }
  {
    Runner runner(model, setup);
    judge_outputs(model, runner, runner.run_all(verdict.samples), answers, verdict);
  }
  settle(model, setup, verdict);
  return verdict;
}

}  // namespace

const Verdict& Findings::worst() const {
  return *std::ranges::max_element(verdicts, {}, &Verdict::agreement);
}

std::string Findings::reason() const {
  const Verdict& verdict = worst();
  if (verdict.agreement == Agreement::Agrees || verdicts.size() == 1) return verdict.reason;
  return text("in the signature '{}', {}", verdict.signature.key, verdict.reason);
}

Metrics Findings::metrics() const {
  Metrics all;
  for (const Verdict& verdict : verdicts) {
    const std::string prefix = verdict.signature.subgraph == 0 ? "" : verdict.signature.key + "/";
    for (const auto& [name, values] : verdict.metrics) all[prefix + name] = values;
  }
  return all;
}

void validate(const Model& model, const Setup& setup, Samples samples, Findings& findings) {
  std::optional<Embedded> embedded;
  if (samples.empty() && has_embedded_validation(model)) {
    samples = embedded.emplace(model).samples();
  }
  const std::vector<runtime::Signature> signatures = runtime::signatures_of(model);
  Verdict verdict{signatures.front(),
                  samples.empty() ? generate_samples(model, kGeneratedSamples) : samples};
  auto runner = std::make_unique<Runner>(model, setup, &findings.delegate_error);
  runner->feed(verdict.samples.front());
  findings.runner = std::move(runner);
  findings.actual = findings.runner->run_all(verdict.samples, &findings.times_us);

  if (embedded && embedded->has_metrics()) {
    judge_by_own_metrics(model, setup, *embedded, findings, verdict);
  } else {
    Answers answers = Reference(model).answer(verdict.samples);
    judge_outputs(model, *findings.runner, findings.actual, answers, verdict);
    findings.golden = std::move(answers.golden);
    settle(model, setup, verdict);
  }
  findings.verdicts.push_back(std::move(verdict));
  for (const runtime::Signature& signature : std::span(signatures).subspan(1)) {
    findings.verdicts.push_back(validate_signature(model, signature, setup, samples));
  }
}

}  // namespace litejet::validation
