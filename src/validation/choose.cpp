#include "litejet/choose.h"

#include "validation/candidates.h"
#include "validation/embedded.h"
#include "validation/failure.h"
#include "validation/model_source.h"
#include "validation/trial.h"

namespace litejet::validation {
namespace {

using Event = Record::Event;

constexpr size_t kMostTries = 2;

/// The stored result, unless the candidate has earned another try.
std::optional<Result> settled_result(const Store& store, const std::string& id,
                                     double time_limit_s) {
  std::vector<Record> tries;  // the last word on each
  for (const Record& record : store.records()) {
    if (record.id != id) continue;
    if (record.event == Event::Forget) {
      tries.clear();
      continue;
    }
    const bool is_open = !tries.empty() && tries.back().event == Event::Start;
    if (is_open && record.event != Event::Start) tries.pop_back();
    if (record.event != Event::Stop) tries.push_back(record);
  }
  if (tries.empty()) return std::nullopt;
  Record& last = tries.back();
  // A try that has no end took down more than its own process.
  if (last.event == Event::Start) last.result = {Outcome::kCrashed, "it never came to an end"};
  const Outcome outcome = last.result.outcome;
  const bool may_go_better = outcome == Outcome::kCrashed ||
                             (outcome == Outcome::kTimedOut && time_limit_s > last.time_limit_s);
  return may_go_better && tries.size() < kMostTries ? std::nullopt : std::optional(last.result);
}

Candidate settle(const Model& model, const ChooseOptions& options, const Contender& contender,
                 Store& store) {
  Candidate candidate = contender.candidate;
  const std::string label =
      text("{} {} {}", candidate.backend, candidate.precision, candidate.device);
  if (options.tries_again) store.append({contender.id, Event::Forget, label});
  for (candidate.is_remembered = true;; candidate.is_remembered = false) {
    if (const auto result = settled_result(store, contender.id, options.time_limit_s)) {
      candidate.result = *result;
      return candidate;
    }
    if (options.on_try) options.on_try(contender.candidate);
    const Record stop{contender.id, Event::Stop, label};
    const StopNote note = store.append_on_stop(stop);
    store.append({contender.id, Event::Start, label});
    const std::optional<Result> result = failing_as(
        kMinibenchmarkPopenFailed, [&] { return try_safely(model, options, candidate.keys); });
    store.append(result ? Record{contender.id, Event::End, label, *result, options.time_limit_s}
                        : stop);
    expect(result.has_value(), kMinibenchmarkPopenFailed, "the try of {} was stopped", label);
  }
}

void choose(const Model& model, const ChooseOptions& options, Choice& choice) {
  expect(options.time_limit_s > 0 && options.cpu_threads > 0, kMinibenchmarkPreconditionNotMet,
         "the time limit and the number of threads must be above zero");
  failing_as(kMiniBenchmarkCannotLoadSupportLibrary, runtime::runtime_path);
  // What is wrong with the model would be held against every candidate.
  if (has_embedded_validation(model)) const Embedded readable(model);
  Store store(options.store_path);
  const std::vector<Contender> contenders =
      failing_as(kMinibenchmarkPopenFailed, [&] { return list_contenders(model, options); });
  std::optional<double> best_us;
  for (const Contender& contender : contenders) {
    const Result& result =
        choice.candidates.emplace_back(settle(model, options, contender, store)).result;
    if (result.outcome != Outcome::kCorrect || (best_us && *best_us <= result.latency_us)) continue;
    best_us = result.latency_us;
    choice.best = static_cast<int>(choice.candidates.size() - 1);
  }
}

}  // namespace
}  // namespace litejet::validation

litejet::Choice litejet::Choose(tflite::acceleration::ModelLoader& model,
                                const ChooseOptions& options) {
  Choice choice;
  choice.status = validation::status_of(
      [&] { validation::choose(ModelSource::model_of(model), options, choice); }, choice.cause);
  return choice;
}
