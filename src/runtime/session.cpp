#include "runtime/session.h"

#include <algorithm>

#include "base/error.h"
#include "host/int_array.h"
#include "runtime/interpreter.h"
#include "runtime/model_editor.h"

namespace litejet::runtime {
namespace {

/// libLiteRt.so runs only signatures, and finds tensors by names that a model need not keep apart.
Model with_own_signature(const Model& model) {
  ModelEditor editor(model);
  const auto name_all = [&](const char* kind, const flatbuffers::Vector<int>* tensors) {
    std::vector<flatbuffers::Offset<schema::NamedTensor>> named;
    for (const int tensor : items(tensors)) {
      const std::string name = text("{} {}", kind, named.size());
      named.push_back(schema::CreateNamedTensorDirect(editor.builder(), name.c_str(), tensor));
    }
    return named;
  };
  const auto inputs = name_all("input", subgraph(model).inputs());
  const auto outputs = name_all("output", subgraph(model).outputs());
  editor.set_signature(schema::CreateSignatureDirect(editor.builder(), &inputs, &outputs, "main"));
  return editor.finish();
}

void check(bool succeeded, const char* step) {
  const std::string cause = take_messages();
  require(succeeded, "the runtime could not {}{}{}", step, cause.empty() ? "" : ": ", cause);
}

int index_at(const flatbuffers::Vector<int>* tensors, size_t position, const char* kind) {
  const size_t count = flatbuffers::VectorLength(tensors);
  require(position < count, "there is no {} {}: the model has {}", kind, position, count);
  return tensors->Get(position);
}

}  // namespace

struct Session::State {
  Model model;
  bool has_delegate;
  Observer observer;
  std::unique_ptr<Interpreter> interpreter;
  bool is_allocated = false;

  int input(size_t position) const { return index_at(subgraph(model).inputs(), position, "input"); }
  int output(size_t position) const {
    return index_at(subgraph(model).outputs(), position, "output");
  }

  TensorDetails details(int index) const {
    const host::Tensor& tensor = observer.tensor(index);
    const Shape shape = host::to_vector(tensor.dims);
    const bool has_signature = tensor.dims_signature != nullptr && tensor.dims_signature->size > 0;
    return {.index = index,
            .name = flatbuffers::GetString(subgraph(model).tensors()->Get(index)->name()),
            .type = tensor.type,
            .shape = shape,
            .signature = has_signature ? host::to_vector(tensor.dims_signature) : shape,
            .scale = tensor.scale,
            .zero_point = tensor.zero_point,
            .bytes = tensor.bytes};
  }

  std::span<std::byte> data(int index) const {
    const host::Tensor& tensor = observer.tensor(index);
    return {static_cast<std::byte*>(tensor.data), tensor.data != nullptr ? tensor.bytes : 0};
  }
};

Session::Session(const Model& model, const SessionOptions& options)
    : state_(new State{with_own_signature(model), options.delegate != nullptr,
                       Observer(options.delegate)}) {
  require(output_count() > 0, "the model has no outputs");
  // The runtime shows no delegate a subgraph with such a name, the observer included.
  require(!flatbuffers::GetString(subgraph(model).name()).starts_with("VALIDATION:"),
          "the model's first subgraph is for validation");
  const Blueprint blueprint{runtime_library(), state_->model, options, state_->observer};
  state_->interpreter = (is_classic(blueprint.library) ? open_classic : open_litert)(blueprint);
  check(state_->interpreter != nullptr, "build the model");
}

Session::~Session() = default;

size_t Session::input_count() const {
  return flatbuffers::VectorLength(subgraph(state_->model).inputs());
}

size_t Session::output_count() const {
  return flatbuffers::VectorLength(subgraph(state_->model).outputs());
}

TensorDetails Session::input(size_t index) const { return state_->details(state_->input(index)); }

TensorDetails Session::output(size_t index) const { return state_->details(state_->output(index)); }

void Session::resize(size_t input_index, const Shape& shape) {
  if (std::ranges::equal(state_->observer.tensor(state_->input(input_index)).dims->items(),
                         shape)) {
    return;
  }
  state_->is_allocated = false;
  check(state_->interpreter->resize(input_index, shape),
        text("resize input {} to [{}]", input_index, join(shape)).c_str());
}

void Session::allocate() {
  if (state_->is_allocated) return;
  check(state_->interpreter->allocate(), "allocate the tensors");
  state_->is_allocated = true;
}

std::span<std::byte> Session::input_data(size_t index) {
  allocate();
  const int tensor = state_->input(index);
  require(state_->observer.tensor(tensor).allocation != host::Allocation::Constant,
          "input {} is a constant", index);
  return state_->data(tensor);
}

ByteView Session::output_data(size_t index) {
  allocate();
  return state_->data(state_->output(index));
}

void Session::run() {
  allocate();
  check(state_->interpreter->invoke(), "run the model");
}

int Session::delegated_kernels() const {
  return state_->has_delegate ? state_->observer.other_kernels()
                              : state_->observer.xnnpack_kernels();
}

}  // namespace litejet::runtime
