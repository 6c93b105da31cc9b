// The verb that times a model.
#include "cli/describing.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/verbs.h"

namespace litejet::cli {
namespace {

Json time_on(const std::string& where, Runner& runner, const Sample& sample, double seconds) {
  runner.feed(sample);
  show_progress("timing " + where);
  const double first = runner.run();
  const std::vector<double> times = runner.time_runs(seconds);
  return {{"on", where},
          {"startup_us", runner.startup_us()},
          {"first_run_us", first},
          {"median_us", quantile(times, 0.5)},
          {"p10_us", quantile(times, 0.1)},
          {"p90_us", quantile(times, 0.9)},
          {"runs", times.size()}};
}

/// With a delegate of its own, since profiling would count as start-up.
Json profile(const Model& model, const Sample& sample, const Arguments& arguments) {
  const char* const flags = std::getenv("LITEJET_DEBUG");
  setenv("LITEJET_DEBUG", text("profile;{}", flags != nullptr ? flags : "").c_str(), 1);
  Runner runner(model, gpu_setup(arguments));
  show_progress("timing each kernel");
  runner.run_all({sample});
  const Json kernels = report_of(runner).value("profile", Json::array());
  double total = 0;
  for (const Json& kernel : kernels) total += kernel.at("microseconds").get<double>();
  Json rows = Json::array();
  for (const Json& kernel : kernels) {
    const double time = kernel.at("microseconds");
    rows.push_back({{"time_us", time},
                    {"percent", std::round(1000 * time / total) / 10},
                    {"kernel", kernel.at("kernel")},
                    {"nodes", kernel.at("nodes")},
                    {"ops", kernel.at("ops")}});
  }
  return rows;
}

/// In the Trace Event Format, with the kernels end to end.
std::string trace_of(const Json& kernels) {
  Json events = Json::array();
  double start = 0;
  for (const Json& kernel : kernels) {
    const double time = kernel.at("time_us");
    const std::string ops = join(kernel.at("ops").get<std::vector<std::string>>());
    events.push_back({{"name", ops.empty() ? kernel.at("kernel") : Json(ops)},
                      {"ph", "X"},
                      {"ts", std::exchange(start, start + time)},
                      {"dur", time},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", {{"kernel", kernel.at("kernel")}, {"nodes", kernel.at("nodes")}}}});
  }
  return dump({{"traceEvents", events}});
}

}  // namespace

void bench(const Arguments& arguments, Json& answer) {
  const Writer writer(arguments);
  writer.check(arguments.trace);
  const Model model = load_model(arguments);
  const Sample sample = InputReader(arguments, model).one_sample();
  Runner gpu(model, gpu_setup(arguments));
  Json times = Json::array({time_on("gpu", gpu, sample, arguments.seconds)});
  describe_delegate(gpu, answer);
  try {
    Runner cpu(model, {.threads = arguments.threads});
    times.push_back(time_on("cpu", cpu, sample, arguments.seconds));
    answer["cpu_threads"] = arguments.threads;
    answer["speedup"] = times[1]["median_us"].get<double>() / times[0]["median_us"].get<double>();
  } catch (const Error& error) {
    note(text("the CPU has no time, since {}", error.what()));
  }
  answer["times"] = times;
  if (!arguments.wants_profile && arguments.trace.empty()) return;
  answer["profile"] = profile(model, sample, arguments);
  if (arguments.trace.empty()) return;
  writer.write(arguments.trace, bytes_of(trace_of(answer["profile"])));
}

}  // namespace litejet::cli
