// LiteRT's CompiledModel, as in libLiteRt.so. A delegate enters it only through an accelerator.
#include <atomic>
#include <cstring>
#include <deque>

#include "base/error.h"
#include "base/log.h"
#include "runtime/interpreter.h"
#include "runtime/litert_api.h"
#include "runtime/schema.h"

namespace litejet::runtime {
namespace {

using litert::Handle;
using litert::Status;

constexpr char kAcceleratorName[] = "Litejet session";

void check(Status status) {
  require(status == Status::Ok, "LiteRT failed with status {}", static_cast<int>(status));
}

/// Null on failure.
template <typename Create, typename... Args>
Owned make(Create* create, void (*destroy)(Handle), Args... args) {
  Handle object = nullptr;
  return {create(args..., &object) == Status::Ok ? object : nullptr, destroy};
}

/// LiteRT asks each accelerator for its delegate in turn, and passes it no state.
thread_local std::deque<TfLiteDelegate*> delegates_to_lend;

Status lend_delegate(const litert::RuntimeContext* context, Handle /*environment*/,
                     Handle /*accelerator*/, Handle /*options*/, Handle* wrapper) {
  TfLiteDelegate* const delegate = delegates_to_lend.front();
  delegates_to_lend.pop_front();
  return context->wrap_delegate(delegate, [](TfLiteDelegate*) {}, wrapper);
}

/// LiteRT applies accelerators in the order that they were registered, and registers XNNPACK as the
/// environment is made. Only the GPU's comes before that, so the first delegate takes its place.
Owned make_environment(const litert::Api& api, bool uses_xnnpack) {
  static constexpr litert::Accelerator kFirst{.get_name = litert::answer<kAcceleratorName>,
                                              .get_version = litert::answer<litert::Version{}>,
                                              .get_hardware = litert::answer<litert::kCpu>,
                                              .is_only_on_request = litert::answer<false>,
                                              .create_delegate = lend_delegate};
  using enum litert::EnvironmentOption::Tag;
  using enum litert::EnvironmentOption::Type;
  const auto options = std::to_array<litert::EnvironmentOption>(
      {{HardwareToRegister, Integer, litert::kGpu | (uses_xnnpack ? litert::kCpu : 0)},
       {GpuAccelerator, Pointer, reinterpret_cast<intptr_t>(&kFirst)},
       {LogSeverity, Integer, litert::kSilent}});
  Owned environment = make(api.create_environment, api.destroy_environment,
                           static_cast<int>(options.size()), options.data());
  require(environment != nullptr, "LiteRT could not make an environment");
  return environment;
}

class CompiledModel : public Interpreter {
 public:
  explicit CompiledModel(const Blueprint& blueprint)
      : api_{blueprint.library}, observer_(blueprint.observer) {
    create_environment(blueprint.options);
    load(blueprint.model);
    if (!model_) return;
    create_options(blueprint.options);
    compiled_ =
        make(api_.compile, api_.destroy_compiled, environment_.get(), model_.get(), options_.get());
    if (!compiled_) return;
    if (blueprint.options.threads > 1 && observer_.cpu_threads() != blueprint.options.threads) {
      Log()(LogLevel::Warning, "{} did not take the CPU's options, so it does not use {} threads",
            api_.library.path(), blueprint.options.threads);
    }
    const litert::TensorType byte{static_cast<int>(host::DataType::UInt8), {1, 0, {1}}};
    sink_ = make(api_.create_buffer, api_.destroy_buffer, &byte, &sink_byte_, 1, nullptr);
    require(sink_ != nullptr, "LiteRT could not make a buffer");
    for (const schema::Signature* signature : items(blueprint.model.root().signatures())) {
      const schema::SubGraph& graph = subgraph(blueprint.model, signature->subgraph());
      Entry& entry = entries_.emplace_back(Entry{items(graph.inputs()), items(graph.outputs())});
      entry.no_inputs.resize(entry.inputs.size());
      entry.sinks.assign(entry.outputs.size(), sink_.get());
    }
    check(api_.set_cancellation(compiled_.get(), this, [](void* data) {
      auto& self = *static_cast<CompiledModel*>(data);
      self.reveal();
      return self.is_cancelled_.load();
    }));
  }

  bool is_built() const { return compiled_ != nullptr; }

  bool resize(size_t entry, size_t input, const Shape& shape) override {
    return api_.resize(compiled_.get(), entry, input, shape.data(), shape.size()) == Status::Ok;
  }

  bool allocate(size_t entry) override {
    const size_t count = entries_[entry].outputs.size();
    std::vector<litert::Layout> layouts(count + 1);  // a rank above 16 spills over
    return api_.get_output_layouts(compiled_.get(), entry, count, layouts.data(), true) ==
           Status::Ok;
  }

  bool invoke(size_t entry) override {
    Entry& ends = entries_[entry];
    hide(ends, observer_.tensors(entry));
    const Status status = api_.run(compiled_.get(), entry, ends.no_inputs.size(),
                                   ends.no_inputs.data(), ends.sinks.size(), ends.sinks.data());
    reveal();
    return status == Status::Ok;
  }

  void set_cancelled(bool is_cancelled) override { is_cancelled_ = is_cancelled; }

 private:
  struct Entry {
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<Handle> no_inputs;  ///< Null leaves an input in the interpreter's own memory
    std::vector<Handle> sinks;
  };

  struct Hidden {
    host::Tensor* tensor;
    host::DataType type;
    host::Allocation allocation;
    void* data;
  };

  void create_environment(const SessionOptions& options) {
    environment_ = make_environment(api_, options.uses_xnnpack);
    delegates_to_lend = {observer_.first(), observer_.last()};
    Handle last = nullptr;
    check(api_.create_accelerator(&last));
    check(api_.set_name(last, litert::answer<kAcceleratorName>));
    check(api_.set_hardware(last, litert::answer<litert::kCpu>));
    check(api_.set_delegate(last, lend_delegate));
    check(api_.register_accelerator(environment_.get(), last, nullptr, nullptr));
  }

  /// The loader verifies the bytes, and then refuses what only its own graph lacks, such as an
  /// LSTM's state. The interpreter reads the bytes anew, so such a model is loaded while it looks
  /// empty.
  void load(const Model& model) {
    Handle loaded = nullptr;
    const auto attempt = [&] {
      return api_.create_model(environment_.get(), model.bytes().data(), model.bytes().size(),
                               &loaded);
    };
    if (attempt() == Status::Unsupported) {
      const auto length = [](const void* vector) -> uint32_t& {
        return *static_cast<uint32_t*>(const_cast<void*>(vector));
      };
      const uint32_t subgraphs = std::exchange(length(model.root().subgraphs()), 0);
      const uint32_t signatures = std::exchange(length(model.root().signatures()), 0);
      attempt();
      length(model.root().subgraphs()) = subgraphs;
      length(model.root().signatures()) = signatures;
    }
    model_ = {loaded, api_.destroy_model};
  }

  void create_options(const SessionOptions& options) {
    options_ = make(api_.create_options, api_.destroy_options);
    check(api_.ask_for_hardware(options_.get(), litert::kCpu));
    std::string toml = text("num_threads = {}\n", options.threads);
    if (options.xnnpack_flags != 0) toml += text("flags = {}\n", options.xnnpack_flags);
    // The functions that name these options are not exported. LiteRT 2.4 looks for the first name,
    // and 2.3 for the other two: one for the interpreter, and one for XNNPACK.
    for (const char* name : {"cpu_options", "cpu_delegate", "xnnpack"}) {
      Handle cpu = nullptr;
      check(api_.create_opaque(name, strdup(toml.c_str()), std::free, &cpu));
      check(api_.add_opaque(options_.get(), cpu));
    }
  }

  /// CompiledModel moves each output into a buffer of the caller's, which fails for a tensor whose
  /// size is known only after the run. It leaves constants in place unless they are strings, so
  /// outputs pose as constant bytes until it polls for cancellation, before the first op. So do
  /// dynamic inputs, for which it would prepare the graph again meanwhile.
  void hide(const Entry& entry, std::span<host::Tensor> tensors) {
    const auto pose = [&](host::Tensor& tensor) {
      hidden_.push_back({&tensor, std::exchange(tensor.type, host::DataType::UInt8),
                         std::exchange(tensor.allocation, host::Allocation::Constant),
                         std::exchange(tensor.data, this)});
    };
    for (const int index : entry.outputs) pose(tensors[index]);
    for (const int index : entry.inputs) {
      if (tensors[index].allocation == host::Allocation::Dynamic) pose(tensors[index]);
    }
  }

  void reveal() {
    for (; !hidden_.empty(); hidden_.pop_back()) {
      const auto& [tensor, type, allocation, data] = hidden_.back();
      tensor->type = type;
      tensor->allocation = allocation;
      tensor->data = data;
    }
  }

  litert::Api api_;
  Observer& observer_;
  std::vector<Entry> entries_;
  std::vector<Hidden> hidden_;
  std::atomic<bool> is_cancelled_ = false;
  alignas(64) std::byte sink_byte_{};
  Owned sink_{nullptr, nullptr};
  Owned environment_{nullptr, nullptr};
  Owned model_{nullptr, nullptr};
  Owned options_{nullptr, nullptr};
  Owned compiled_{nullptr, nullptr};
};

}  // namespace

void check_litert_version(const SharedLibrary& library) {
  require(library.find("LiteRtCreateEnvironment") != nullptr, "{} is neither kind of runtime",
          library.path());
  // LiteRT passes over an accelerator of another ABI in silence.
  const litert::Api api{library};
  const Owned environment = make_environment(api, false);
  Handle first = nullptr;
  const char* name = nullptr;
  require(
      api.get_accelerator(environment.get(), 0, &first) == Status::Ok &&
          api.get_name(first, &name) == Status::Ok && name == std::string_view(kAcceleratorName),
      "{} has another accelerator ABI, and Litejet knows {}", library.path(), litert::kKnownAbi);
}

std::unique_ptr<Interpreter> open_litert(const Blueprint& blueprint) {
  auto compiled = std::make_unique<CompiledModel>(blueprint);
  return compiled->is_built() ? std::move(compiled) : nullptr;
}

}  // namespace litejet::runtime
