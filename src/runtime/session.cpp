#include "runtime/session.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/error.h"
#include "host/int_array.h"
#include "runtime/interpreter.h"
#include "runtime/model_editor.h"

namespace litejet::runtime {
namespace {

using NamedTensors = flatbuffers::Vector<flatbuffers::Offset<schema::NamedTensor>>;

std::vector<size_t> runnable_subgraphs(const Model& model) {
  std::vector<size_t> subgraphs;
  for (const Signature& signature : signatures_of(model)) subgraphs.push_back(signature.subgraph);
  return subgraphs;
}

/// libLiteRt.so runs only signatures, and finds tensors by names that a model need not keep apart.
Model with_own_signatures(const Model& model, const std::vector<size_t>& subgraphs) {
  ModelEditor editor(model);
  const auto name_all = [&](const char* kind, const flatbuffers::Vector<int>* tensors) {
    std::vector<flatbuffers::Offset<schema::NamedTensor>> named;
    for (const int tensor : items(tensors)) {
      const std::string name = text("{} {}", kind, named.size());
      named.push_back(schema::CreateNamedTensorDirect(editor.builder(), name.c_str(), tensor));
    }
    return named;
  };
  std::vector<flatbuffers::Offset<schema::Signature>> signatures;
  for (const size_t index : subgraphs) {
    const auto inputs = name_all("input", subgraph(model, index).inputs());
    const auto outputs = name_all("output", subgraph(model, index).outputs());
    signatures.push_back(schema::CreateSignatureDirect(editor.builder(), &inputs, &outputs,
                                                       text("subgraph {}", index).c_str(), index));
  }
  editor.set_signatures(std::move(signatures));
  return editor.finish();
}

/// A tensor that is not among `ends` gets the position after them, which nothing accepts.
std::map<std::string, size_t> positions_of(const NamedTensors* named,
                                           const std::vector<int>& ends) {
  std::map<std::string, size_t> positions;
  for (const schema::NamedTensor* entry : items(named)) {
    positions[flatbuffers::GetString(entry->name())] =
        std::ranges::find(ends, static_cast<int>(entry->tensor())) - ends.begin();
  }
  return positions;
}

std::vector<SignatureDetails> describe_signatures(const Model& model) {
  std::vector<SignatureDetails> all;
  for (const schema::Signature* signature : items(model.root().signatures())) {
    const schema::SubGraph& graph = subgraph(model, signature->subgraph());
    all.push_back({flatbuffers::GetString(signature->key()), signature->subgraph(),
                   positions_of(signature->inputs(), items(graph.inputs())),
                   positions_of(signature->outputs(), items(graph.outputs()))});
  }
  return all;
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
  State(const Model& original, const SessionOptions& options)
      : signatures(describe_signatures(original)),
        subgraphs(runnable_subgraphs(original)),
        model(with_own_signatures(original, subgraphs)),
        has_delegate(!options.delegates.empty()),
        observer(options.delegates, subgraphs),
        is_allocated(subgraphs.size()) {}

  std::vector<SignatureDetails> signatures;
  std::vector<size_t> subgraphs;
  Model model;
  bool has_delegate;
  Observer observer;
  std::unique_ptr<Interpreter> interpreter;
  size_t entry = 0;  ///< The selected one of `subgraphs`
  std::vector<bool> is_allocated;
  std::atomic<bool> is_cancelled = false;

  const schema::SubGraph& graph() const { return subgraph(model, subgraphs[entry]); }
  host::Tensor& tensor_at(int index) const { return observer.tensors(entry)[index]; }
  int input(size_t position) const { return index_at(graph().inputs(), position, "input"); }
  int output(size_t position) const { return index_at(graph().outputs(), position, "output"); }

  TensorDetails details(int index) const {
    const host::Tensor& tensor = tensor_at(index);
    const Shape shape = host::to_vector(tensor.dims);
    const bool has_signature = tensor.dims_signature != nullptr && tensor.dims_signature->size > 0;
    return {.index = index,
            .name = flatbuffers::GetString(graph().tensors()->Get(index)->name()),
            .type = tensor.type,
            .shape = shape,
            .signature = has_signature ? host::to_vector(tensor.dims_signature) : shape,
            .scale = tensor.scale,
            .zero_point = tensor.zero_point,
            .bytes = tensor.bytes};
  }

  std::span<std::byte> data(int index) const {
    const host::Tensor& tensor = tensor_at(index);
    return {static_cast<std::byte*>(tensor.data), tensor.data != nullptr ? tensor.bytes : 0};
  }
};

Session::Session(const Model& model, const SessionOptions& options)
    : state_(std::make_unique<State>(model, options)) {
  require(output_count() > 0, "the model has no outputs");
  // The runtime shows no delegate a subgraph with such a name, the observer included.
  require(!flatbuffers::GetString(subgraph(model).name()).starts_with("VALIDATION:"),
          "the model's first subgraph is for validation");
  const Blueprint blueprint{runtime_library(), state_->model, options, state_->observer};
  state_->interpreter = (is_classic(blueprint.library) ? open_classic : open_litert)(blueprint);
  check(state_->interpreter != nullptr, "build the model");
}

Session::~Session() = default;

const std::vector<SignatureDetails>& Session::signatures() const { return state_->signatures; }

void Session::select(size_t subgraph) {
  const auto found = std::ranges::find(state_->subgraphs, subgraph);
  require(found != state_->subgraphs.end(), "no signature runs subgraph {}", subgraph);
  state_->entry = found - state_->subgraphs.begin();
}

size_t Session::input_count() const { return flatbuffers::VectorLength(state_->graph().inputs()); }

size_t Session::output_count() const {
  return flatbuffers::VectorLength(state_->graph().outputs());
}

TensorDetails Session::input(size_t index) const { return state_->details(state_->input(index)); }

TensorDetails Session::output(size_t index) const { return state_->details(state_->output(index)); }

void Session::resize(size_t input_index, const Shape& shape) {
  if (std::ranges::equal(state_->tensor_at(state_->input(input_index)).dims->items(), shape)) {
    return;
  }
  state_->is_allocated[state_->entry] = false;
  check(state_->interpreter->resize(state_->entry, input_index, shape),
        text("resize input {} to [{}]", input_index, join(shape)).c_str());
}

void Session::allocate() {
  if (state_->is_allocated[state_->entry]) return;
  check(state_->interpreter->allocate(state_->entry), "allocate the tensors");
  state_->is_allocated[state_->entry] = true;
}

std::span<std::byte> Session::input_data(size_t index) {
  allocate();
  const int tensor = state_->input(index);
  require(state_->tensor_at(tensor).allocation != host::Allocation::Constant,
          "input {} is a constant", index);
  return state_->data(tensor);
}

std::span<std::byte> Session::string_input_data(size_t index, size_t bytes) {
  allocate();
  host::Tensor& tensor = state_->tensor_at(state_->input(index));
  require(tensor.allocation == host::Allocation::Dynamic, "input {} has a fixed size", index);
  // The runtime releases a dynamic tensor's memory with free().
  void* const memory = std::malloc(std::max<size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  std::free(std::exchange(tensor.data, memory));
  tensor.bytes = bytes;
  return {static_cast<std::byte*>(memory), bytes};
}

ByteView Session::output_data(size_t index) {
  allocate();
  return state_->data(state_->output(index));
}

void Session::run() {
  allocate();
  const bool has_run = !state_->is_cancelled && state_->interpreter->invoke(state_->entry);
  if (!has_run && state_->is_cancelled) {
    take_messages();
    fail("the run was cancelled");
  }
  check(has_run, "run the model");
}

void Session::reset_variable_tensors() {
  allocate();
  for (const host::Tensor& tensor : state_->observer.tensors(state_->entry)) {
    if (!tensor.is_variable || tensor.data == nullptr) continue;
    const int zero = tensor.type == host::DataType::Int8 ? tensor.zero_point : 0;
    std::memset(tensor.data, zero, tensor.bytes);
  }
}

void Session::set_cancelled(bool is_cancelled) {
  state_->is_cancelled = is_cancelled;
  state_->interpreter->set_cancelled(is_cancelled);
}

int Session::delegated_kernels() const {
  return state_->has_delegate ? state_->observer.other_kernels()
                              : state_->observer.xnnpack_kernels();
}

}  // namespace litejet::runtime
