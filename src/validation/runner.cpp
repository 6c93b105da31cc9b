#include "validation/runner.h"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/keys.h"
#include "base/shared_library.h"
#include "litejet/litejet.h"

namespace litejet::validation {
namespace {

constexpr size_t kFewestRuns = 3;
constexpr size_t kMostRuns = 100'000;
constexpr int kXnnpackForcesHalves = 4;

template <typename Body>
double microseconds_for(const Body& body) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  body();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace

MadeDelegate make_external_delegate(const std::string& library, const std::string& keys) {
  const SharedLibrary plugin = failing_as(kMinibenchmarkCannotLoadGpuModule, [&] {
    return SharedLibrary({library.empty() ? delegate_library() : library});
  });
  using Create =
      TfLiteDelegate*(const char* const*, const char* const*, size_t, void (*)(const char*));
  expect(plugin.find("tflite_plugin_create_delegate") != nullptr,
         kMinibenchmarkDelegatePluginNotFound, "{} is not an external delegate", library);

  const KeyValues pairs = parse_keys(keys);
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : pairs) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  thread_local std::string problem;
  problem = "the delegate could not be made";
  const auto destroy = plugin.get<void(TfLiteDelegate*)>("tflite_plugin_destroy_delegate");
  TfLiteDelegate* const handle = plugin.get<Create>("tflite_plugin_create_delegate")(
      names.data(), values.data(), names.size(), [](const char* message) { problem = message; });
  require(handle != nullptr, "{}", problem);
  return {{handle, destroy}};
}

std::string delegate_library() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&LitejetDelegateReport), &info);
  return info.dli_fname;
}

template <typename Step>
void Runner::attempt(Status status, const Step& step) {
  const auto note_error = [&] {
    if (delegate_error_ == nullptr || delegate_.error_code == nullptr) return;
    *delegate_error_ = delegate_.error_code(delegate_.handle.get());
  };
  try {
    failing_as(status, step);
  } catch (const Failure&) {
    note_error();
    throw;
  }
  note_error();
}

Runner::Runner(const Model& model, const Setup& setup, int* delegate_error)
    : delegate_error_(delegate_error) {
  failing_as(kMiniBenchmarkCannotLoadSupportLibrary, runtime::runtime_path);
  startup_us_ = microseconds_for([&] {
    if (setup.make_delegate) {
      delegate_ = failing_as(kMinibenchmarkDelegateCreateFailed, setup.make_delegate);
    }
    attempt(kMinibenchmarkInterpreterBuilderFailed, [&] {
      runtime::SessionOptions options{{}, setup.threads, setup.uses_xnnpack, setup.xnnpack_flags};
      if (delegate_.handle) options.delegates.push_back(delegate_.handle.get());
      session_ = std::make_unique<runtime::Session>(model, options);
    });
  });
  allows_16_bits_ = setup.make_delegate ? !contains(report(), R"("precision":"f32")")
                                        : (setup.xnnpack_flags & kXnnpackForcesHalves) != 0;
}

std::vector<TensorDetails> Runner::inputs() const {
  std::vector<TensorDetails> details(session_->input_count());
  for (size_t i = 0; i < details.size(); ++i) details[i] = session_->input(i);
  return details;
}

void Runner::feed(const Sample& inputs, Shapes shapes) {
  expect(inputs.size() == session_->input_count(), kMinibenchmarkValidationInputMissing,
         "a sample has {} inputs, and the model takes {}", inputs.size(), session_->input_count());
  const double taken = microseconds_for([&] {
    attempt(kMinibenchmarkAllocateTensorsFailed, [&] {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (shapes == Shapes::Any || accepts(session_->input(i), inputs[i].shape)) {
          session_->resize(i, inputs[i].shape);
        }
      }
      session_->allocate();
    });
  });
  if (!std::exchange(has_allocated_, true)) startup_us_ += taken;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::span<std::byte> place = session_->input_data(i);
    const TensorDetails input = session_->input(i);
    expect(inputs[i].data.size() == place.size() && inputs[i].type == input.type,
           kMinibenchmarkValidationInputMissing,
           "input {} is {}, which takes {} bytes, and a sample has {} bytes of {}", i,
           describe(input), place.size(), inputs[i].data.size(), element_type(inputs[i]).name);
    std::ranges::copy(inputs[i].data, place.begin());
  }
}

double Runner::run() {
  return microseconds_for([&] { attempt(kMinibenchmarkInvokeFailed, [&] { session_->run(); }); });
}

Sample Runner::outputs() {
  Sample values;
  for (size_t i = 0; i < session_->output_count(); ++i) {
    const ByteView data = session_->output_data(i);
    Value& value = values.emplace_back(Value{session_->output(i), {data.begin(), data.end()}});
    if (value.type == DataType::Complex64) {
      value.type = DataType::Float32;
      value.shape.push_back(2);
    }
    value.signature = value.shape;
  }
  return values;
}

Samples Runner::run_all(const Samples& samples, std::vector<double>* times_us) {
  Samples results;
  for (const Sample& sample : samples) {
    feed(sample);
    const double taken = run();
    if (times_us != nullptr) times_us->push_back(taken);
    results.push_back(outputs());
  }
  return results;
}

std::vector<double> Runner::time_runs(double seconds) {
  std::vector<double> times;
  double total = 0;
  while (times.size() < kFewestRuns || (total < seconds * 1e6 && times.size() < kMostRuns)) {
    total += times.emplace_back(run());
  }
  std::ranges::sort(times);
  return times;
}

std::string Runner::report() const {
  const std::unique_ptr<char, void (*)(char*)> json(LitejetDelegateReport(delegate_.handle.get()),
                                                    LitejetFreeText);
  return json ? json.get() : "";
}

}  // namespace litejet::validation
