// The verb that runs a model on each sample.
#include "cli/describing.h"
#include "cli/saving.h"
#include "cli/verbs.h"

namespace litejet::cli {
namespace {

Json describe_output(const Value& output) {
  const media::Summary summary = media::summarize(output);
  const size_t finite = summary.count - summary.nans - summary.infinities;
  if (finite < summary.count) {
    note(text("of the {} values of the output '{}', {} are NaN and {} infinite", summary.count,
              output.name, summary.nans, summary.infinities));
  }
  Json row = describe_tensor(output);
  row["min"] = finite == 0 ? Json() : Json(summary.lowest);
  row["max"] = finite == 0 ? Json() : Json(summary.highest);
  row["nan"] = summary.nans;
  row["infinite"] = summary.infinities;
  row["first_values"] = Json::array();
  for (const double value : summary.first_values) row["first_values"].push_back(number(value));
  return row;
}

Sample stacked(Samples calls) {
  Sample outputs = std::move(calls.front());
  for (size_t i = 0; calls.size() > 1 && i < outputs.size(); ++i) {
    Value& whole = outputs[i];
    for (const Sample& call : std::span(calls).subspan(1)) {
      require(call[i].shape == whole.shape, "the output '{}' changes its shape along the sound",
              whole.name);
      whole.data.insert(whole.data.end(), call[i].data.begin(), call[i].data.end());
    }
    whole.shape.insert(whole.shape.begin(), static_cast<int>(calls.size()));
    whole.signature = whole.shape;
  }
  return outputs;
}

/// What was found, or else the range of each output.
std::string in_one_line(const Json& answer) {
  const auto figure = [](const Json& value) {
    return value.is_number() ? text("{:.4g}", value.get<double>()) : dump(value);
  };
  std::vector<std::string> items;
  bool has_meaning = false;
  for (const char* key : {"top", "detections", "areas"}) {
    has_meaning = has_meaning || answer.contains(key);
    for (const Json& row : answer.value(key, Json::array())) {
      std::string& item = items.emplace_back(
          row["label"].is_null() ? "class " + dump(row["class"]) : row["label"].get<std::string>());
      item += row.contains("score") ? text(" {}", figure(row["score"]))
                                    : text(" {}%", figure(row["percent"]));
      if (!row.contains("left")) continue;
      item += text(" at {},{},{},{}", figure(row["left"]), figure(row["top"]), figure(row["right"]),
                   figure(row["bottom"]));
    }
  }
  if (has_meaning) return items.empty() ? "nothing" : join(items, "; ");
  for (const Json& row : answer.value("outputs", Json::array())) {
    items.push_back(text("{} from {} to {}", row["name"].get<std::string>(), figure(row["min"]),
                         figure(row["max"])));
  }
  return join(items, "; ");
}

class Run {
 public:
  explicit Run(const Arguments& arguments)
      : arguments_(arguments),
        model_(load_model(arguments)),
        reader_(arguments, model_),
        results_(arguments, model_, reader_.meanings()),
        saver_(arguments, reader_, has_many_samples()) {}

  bool has_many_samples() const { return arguments_.has_folder || reader_.sample_count() > 1; }

  void on_one_sample(Json& answer) {
    const bool is_given = reader_.sample_count() > 0;
    Given given = is_given ? reader_.read(0) : Given{{reader_.one_sample()}};
    const Json found = on(0, std::move(given));
    if (!is_given) note("no input is given, so the model runs on noise");
    describe_delegate(*runner_, answer);
    answer.update(found);
  }

  /// Each sample is printed and forgotten before the next is read.
  void on_many_samples(Json& answer) {
    const size_t count = reader_.sample_count();
    size_t unread = 0;
    for (size_t i = 0; i < count; ++i) {
      const std::span<const std::string> files = reader_.files_of(i);
      show_progress(text("sample {} of {}", i + 1, count));
      Json line{{"files", std::vector(files.begin(), files.end())}};
      Given given;
      std::string cause;
      if (status_of([&] { given = reader_.read(i); }, cause) == kMinibenchmarkSuccess) {
        line.update(on(i, std::move(given)));
        if (!arguments_.wants_json) print(text("{}: {}\n", join(files, " "), in_one_line(line)));
      } else {
        ++unread;
        note(cause);
        line["error"] = cause;
      }
      if (arguments_.wants_json) print_answer(arguments_, line);
    }
    expect(unread == 0, kMinibenchmarkValidationInputMissing,
           "{} of the {} samples could not be used", unread, count);
    if (!arguments_.wants_json) print("\n");
    describe_delegate(*runner_, answer);
    answer["samples"] = count;
    answer["starts"] = starts_;
  }

 private:
  Json on(size_t sample, Given given) {
    // No sample's result may depend on those before it.
    if (!runner_ || reader_.meanings().keeps_state) {
      runner_.emplace(model_, gpu_setup(arguments_));
      ++starts_;
    }
    Sample outputs = stacked(runner_->run_all(given.calls));
    const Outcome outcome{std::move(given), std::move(outputs)};
    Json found = Json::object();
    for (const Value& output : outcome.outputs) found["outputs"].push_back(describe_output(output));
    results_.describe(outcome, found);
    saver_.save(sample, outcome, results_);
    return found;
  }

  const Arguments& arguments_;
  Model model_;
  InputReader reader_;
  Results results_;
  Saver saver_;
  std::optional<Runner> runner_;
  size_t starts_ = 0;
};

}  // namespace

void run(const Arguments& arguments, Json& answer) {
  Run work(arguments);
  if (work.has_many_samples()) return work.on_many_samples(answer);
  work.on_one_sample(answer);
}

}  // namespace litejet::cli
