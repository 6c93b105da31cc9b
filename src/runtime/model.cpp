#include "runtime/model.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "host/abi.h"
#include "host/op_names.h"
#include "runtime/schema.h"

namespace litejet::runtime {
namespace {

void verify(ByteView tables) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(tables.data()), tables.size());
  require(schema::VerifyModelBuffer(verifier),
          "the model is cut short or damaged: its tables do not fit in its {} bytes",
          tables.size());
}

/// For a buffer or an operator.
template <typename Table>
void check_outside_data(const Table& table, size_t file_size) {
  require(table.offset() <= 1 ||
              (table.offset() <= file_size && table.size() <= file_size - table.offset()),
          "the model is cut short: it has data beyond its {} bytes", file_size);
}

void check_index(int64_t index, size_t count, const char* what) {
  require(index >= 0 && std::cmp_less(index, count), "the model is damaged: it names {} {} of {}",
          what, index, count);
}

void check_subgraph(const schema::Model& root, const schema::SubGraph& graph, size_t file_size) {
  const auto tensors = items(graph.tensors());
  for (const schema::Tensor* tensor : tensors) {
    // Buffer 0 means none, even in a model with no buffers.
    if (tensor->buffer() != 0) check_index(tensor->buffer(), root.buffers()->size(), "buffer");
  }
  for (const auto* list : {graph.inputs(), graph.outputs()}) {
    for (const int index : items(list)) check_index(index, tensors.size(), "tensor");
  }
  for (const schema::Operator* op : items(graph.operators())) {
    check_index(op->code_index(), flatbuffers::VectorLength(root.codes()), "op code");
    check_outside_data(*op, file_size);
    for (const auto* list : {op->inputs(), op->outputs()}) {
      for (const int index : items(list)) {
        if (index != host::kAbsent) check_index(index, tensors.size(), "tensor");
      }
    }
  }
}

}  // namespace

Bytes read_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  Bytes bytes;
  // A pipe or a device has no size, and may never end.
  if (struct stat facts{}; file && fstat(fileno(file.get()), &facts) == 0 && S_ISREG(facts.st_mode))
    bytes.reserve(facts.st_size);
  const size_t most = std::max(bytes.capacity(), kLargestTables);
  std::array<std::byte, 1 << 16> block;
  while (const size_t count = file ? std::fread(block.data(), 1, block.size(), file.get()) : 0) {
    bytes.insert(bytes.end(), block.begin(), block.begin() + count);
    require(bytes.size() <= most, "cannot read {}: it is a stream of over 2 GB", path);
  }
  if (!file || std::ferror(file.get()) != 0) fail("cannot read {}: {}", path, std::strerror(errno));
  return bytes;
}

Model::Model(Bytes bytes) : bytes_(SharedBytes::take(std::move(bytes))) {
  const auto* const data = reinterpret_cast<const uint8_t*>(bytes_.view.data());
  const size_t size = bytes_.view.size();
  require(size > 0, "the model is empty");
  require(size >= 8 && schema::ModelBufferHasIdentifier(data),
          "this is not a TensorFlow Lite model: it lacks the mark TFL3");
  tables_ = bytes_.view.first(std::min(size, kLargestTables));
  verify(tables_);
  require(flatbuffers::VectorLength(root().subgraphs()) > 0 && root().buffers() != nullptr,
          "the model is damaged: it has no subgraph, or no table of buffers");
  for (const schema::Buffer* buffer : *root().buffers()) check_outside_data(*buffer, size);
  if (size > kLargestTables) {
    for (const schema::Buffer* buffer : *root().buffers()) {
      if (buffer->offset() > 1) tables_ = tables_.first(std::min(tables_.size(), buffer->offset()));
    }
    verify(tables_);
  }
  for (const schema::SubGraph* graph : *root().subgraphs()) check_subgraph(root(), *graph, size);
  for (const schema::Signature* signature : items(root().signatures())) {
    check_index(signature->subgraph(), root().subgraphs()->size(), "subgraph");
  }
}

const schema::Model& Model::root() const { return *schema::GetModel(bytes_.view.data()); }

std::optional<size_t> find_subgraph(const Model& model, std::string_view name) {
  for (size_t i = 0; i < model.root().subgraphs()->size(); ++i) {
    if (flatbuffers::GetString(subgraph(model, i).name()) == name) return i;
  }
  return std::nullopt;
}

std::vector<Signature> signatures_of(const Model& model) {
  std::vector<Signature> all(1);
  for (const schema::Signature* signature : items(model.root().signatures())) {
    auto known = std::ranges::find(all, signature->subgraph(), &Signature::subgraph);
    if (known == all.end()) known = all.insert(known, {.subgraph = signature->subgraph()});
    if (known->key.empty()) known->key = flatbuffers::GetString(signature->key());
  }
  return all;
}

std::optional<size_t> find_metadata(const Model& model) {
  for (const schema::NamedBuffer* entry : items(model.root().metadata())) {
    if (flatbuffers::GetString(entry->name()) == "TFLITE_METADATA" &&
        entry->buffer() < model.root().buffers()->size()) {
      return entry->buffer();
    }
  }
  return std::nullopt;
}

ByteView data_of(const Model& model, const schema::Buffer& buffer) {
  if (buffer.offset() > 1) return model.bytes().subspan(buffer.offset(), buffer.size());
  if (buffer.data() == nullptr) return {};
  return std::as_bytes(std::span(buffer.data()->data(), buffer.data()->size()));
}

ByteView data_of(const Model& model, const schema::Tensor& tensor) {
  if (tensor.buffer() == 0) return {};
  return data_of(model, *model.root().buffers()->Get(tensor.buffer()));
}

std::string op_name(const Model& model, const schema::Operator& op) {
  const schema::OperatorCode& entry = *model.root().codes()->Get(op.code_index());
  const int code = std::max<int>(entry.short_code(), entry.code());
  return code == host::kCustomCode ? flatbuffers::GetString(entry.custom_name())
                                   : host::builtin_name(code);
}

}  // namespace litejet::runtime
