#include "runtime/model_editor.h"

#include <map>

#include "base/error.h"

namespace litejet::runtime {
namespace {

/// The most that a converter aligns anything to.
constexpr size_t kAlignment = 64;
constexpr int kLargestShortCode = 127;

template <typename T>
uint32_t append(std::vector<T>& list, T item) {
  list.push_back(item);
  return static_cast<uint32_t>(list.size() - 1);
}

const flatbuffers::Table& as_table(const void* table) {
  return *static_cast<const flatbuffers::Table*>(table);
}

}  // namespace

ModelEditor::ModelEditor(Model original)
    : original_(std::move(original)), builder_(original_.tables().size() + (1 << 16)) {
  const ByteView bytes = original_.tables();
  builder_.PreAlign(bytes.size(), kAlignment);
  builder_.PushBytes(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  start_ = builder_.GetSize();
  codes_ = keep_all(items(original_.root().codes()));
  subgraphs_ = keep_all(items(original_.root().subgraphs()));
  buffers_ = keep_all(items(original_.root().buffers()));
  if (buffers_.empty()) add_buffer({});  // buffer 0 means none
}

uint32_t ModelEditor::position_of(const void* part) const {
  return static_cast<uint32_t>(static_cast<const std::byte*>(part) - original_.bytes().data());
}

uint32_t ModelEditor::add_buffer(ByteView data) {
  require(builder_.GetSize() + data.size() < kLargestTables,
          "the model's tables would be over 2 GB");
  builder_.ForceVectorAlignment(data.size(), 1, 16);
  const auto stored =
      builder_.CreateVector(reinterpret_cast<const uint8_t*>(data.data()), data.size());
  return append(buffers_, schema::CreateBuffer(builder_, stored));
}

uint32_t ModelEditor::add_code(int code, const char* custom_name) {
  const auto short_code = static_cast<int8_t>(std::min(code, kLargestShortCode));
  return append(codes_,
                schema::CreateOperatorCodeDirect(builder_, short_code, custom_name, 1, code));
}

uint32_t ModelEditor::add_subgraph(Offset<schema::SubGraph> graph) {
  return append(subgraphs_, graph);
}

void ModelEditor::clear_buffer(size_t index) {
  buffers_.at(index) = schema::CreateBuffer(builder_);
}

void ModelEditor::clear_subgraph(size_t index) {
  const auto none = builder_.CreateVector(std::vector<int>());
  subgraphs_.at(index) = schema::CreateSubGraph(builder_, none.o, none, none, none.o);
}

void ModelEditor::set_main(Offset<schema::SubGraph> graph) {
  subgraphs_.front() = graph;
  signatures_.emplace();
}

auto ModelEditor::write_root() -> Offset<schema::Model> {
  using Root = schema::Model;
  // Every field after the version is an offset, so those of a later schema can be carried too.
  std::map<flatbuffers::voffset_t, Offset<void>> fields;
  const flatbuffers::Table& old = as_table(&original_.root());
  const auto end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(old.GetVTable());
  for (size_t slot = Root::VT_CODES; slot < end; slot += sizeof(end)) {
    const uint8_t* const field = old.GetAddressOf(static_cast<flatbuffers::voffset_t>(slot));
    if (field == nullptr) continue;
    const size_t size = original_.tables().size();
    const size_t position = position_of(field);
    require(position % 4 == 0 && position + 4 <= size &&
                position + flatbuffers::ReadScalar<uint32_t>(field) < size,
            "the model is damaged: a field of its root is out of place");
    fields[slot] = keep(old.GetPointer<const Root*>(slot)).Union();
  }
  fields[Root::VT_CODES] = builder_.CreateVector(codes_).Union();
  fields[Root::VT_SUBGRAPHS] = builder_.CreateVector(subgraphs_).Union();
  fields[Root::VT_BUFFERS] = builder_.CreateVector(buffers_).Union();
  if (signatures_) fields[Root::VT_SIGNATURES] = builder_.CreateVector(*signatures_).Union();

  const auto table = builder_.StartTable();
  builder_.AddElement<uint32_t>(Root::VT_VERSION, original_.root().version(), 0);
  for (const auto& [slot, offset] : fields) builder_.AddOffset(slot, offset);
  return builder_.EndTable(table);
}

Model ModelEditor::finish() {
  schema::FinishModelBuffer(builder_, write_root());
  const size_t shift = builder_.GetSize() - start_;
  const auto* const built = reinterpret_cast<const std::byte*>(builder_.GetBufferPointer());
  Bytes bytes(shift + original_.bytes().size());
  std::ranges::copy(original_.bytes(), std::copy_n(built, shift, bytes.begin()));

  // Offsets to data outside the FlatBuffer count from the start of the file.
  const auto move_offset = [&]<typename Table>(const Table* table) {
    if (table->offset() <= 1) return;
    const size_t position = position_of(as_table(table).GetAddressOf(Table::VT_OFFSET));
    flatbuffers::WriteScalar<uint64_t>(&bytes[shift + position], table->offset() + shift);
  };
  for (const schema::Buffer* buffer : *original_.root().buffers()) move_offset(buffer);
  for (const schema::SubGraph* graph : *original_.root().subgraphs()) {
    for (const schema::Operator* op : items(graph->operators())) move_offset(op);
  }
  return Model(std::move(bytes));
}

Model excerpt(const Model& model, const schema::SubGraph& graph,
              const std::vector<const schema::Operator*>& ops, const std::vector<int>& outputs) {
  ModelEditor editor(model);
  flatbuffers::FlatBufferBuilder& builder = editor.builder();
  const auto results = builder.CreateVector(outputs);
  const auto kept = builder.CreateVector(editor.keep_all(ops));
  editor.set_main(schema::CreateSubGraph(builder, editor.keep(graph.tensors()),
                                         editor.keep(graph.inputs()), results, kept));
  return editor.finish();
}

Model with_main(const Model& model, size_t index) {
  if (index == 0) return model;
  const schema::SubGraph& graph = subgraph(model, index);
  return excerpt(model, graph, items(graph.operators()), items(graph.outputs()));
}

Model cut_apart(const Model& model, const std::vector<const schema::Operator*>& ops,
                const std::vector<int>& inputs, const std::vector<int>& outputs) {
  ModelEditor editor(model);
  flatbuffers::FlatBufferBuilder& builder = editor.builder();
  auto tensors = editor.keep_all(items(subgraph(model).tensors()));
  std::map<int, int> copies;
  for (const std::vector<int>& list : {inputs, outputs}) {
    for (const int tensor : list) copies[tensor] = tensor;
  }
  std::vector<flatbuffers::Offset<schema::Operator>> written;
  for (const schema::Operator* op : ops) {
    std::vector<int> results = items(op->outputs());
    for (int& tensor : results) {
      if (!copies.contains(tensor)) continue;
      int& copy = copies[tensor];
      tensor = copy = static_cast<int>(append(tensors, tensors[tensor]));
    }
    const auto* const file = reinterpret_cast<const uint8_t*>(model.bytes().data());
    const auto custom_options = op->offset() > 1
                                    ? builder.CreateVector(file + op->offset(), op->size())
                                    : editor.keep(op->custom_options());
    written.push_back(schema::CreateOperator(
        builder, op->code_index(), editor.keep(op->inputs()), builder.CreateVector(results),
        op->options_type(), editor.keep(op->options()), custom_options, op->custom_options_format(),
        editor.keep(op->mutated_inputs()), editor.keep(op->intermediates()), 0, 0,
        op->later_options_type(), editor.keep(op->later_options())));
  }
  std::vector<int> results;
  for (const int tensor : outputs) results.push_back(copies[tensor]);
  editor.set_main(schema::CreateSubGraphDirect(builder, &tensors, &inputs, &results, &written));
  return editor.finish();
}

}  // namespace litejet::runtime
