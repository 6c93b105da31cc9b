#include "validation/subgraph_writer.h"

#include <flatbuffers/flexbuffers.h>

#include "base/error.h"
#include "host/op_names.h"

namespace litejet::validation {
namespace {

int builtin_code(const std::string& op) {
  for (int code = 0; code < host::kCompositeCode; ++code) {
    if (host::builtin_name(code) == op) return code;
  }
  fail("there is no builtin op named {}", op);
}

}  // namespace

int SubgraphWriter::add(const NewTensor& tensor) {
  flatbuffers::FlatBufferBuilder& builder = editor_.builder();
  const std::vector<float> scales{tensor.scale};
  const std::vector<int64_t> zero_points{tensor.zero_point};
  const auto quantization = tensor.scale != 0
                                ? schema::CreateQuantizationDirect(builder, &scales, &zero_points)
                                : flatbuffers::Offset<schema::Quantization>();
  const uint32_t buffer = tensor.data.empty() ? 0 : editor_.add_buffer(tensor.data);
  tensors_.push_back(schema::CreateTensorDirect(builder, &tensor.shape, tensor.type, buffer,
                                                tensor.name.c_str(), quantization));
  return static_cast<int>(tensors_.size() - 1);
}

int SubgraphWriter::apply(const std::string& op, const std::vector<int>& inputs,
                          const NewTensor& result) {
  if (!codes_.contains(op)) codes_[op] = editor_.add_code(builtin_code(op));
  const std::vector<int> outputs{add(result)};
  ops_.push_back(schema::CreateOperatorDirect(editor_.builder(), codes_[op], &inputs, &outputs));
  return outputs.front();
}

void SubgraphWriter::custom(const char* op, const std::vector<int>& inputs,
                            const std::vector<int>& outputs,
                            const std::map<std::string, int>& options) {
  if (!codes_.contains(op)) codes_[op] = editor_.add_code(host::kCustomCode, op);
  flexbuffers::Builder map;
  map.Map(options);
  map.Finish();
  ops_.push_back(schema::CreateOperatorDirect(editor_.builder(), codes_[op], &inputs, &outputs, 0,
                                              0, &map.GetBuffer()));
}

int SubgraphWriter::finish(const char* name, const std::vector<int>& inputs,
                           const std::vector<int>& outputs) {
  return static_cast<int>(editor_.add_subgraph(
      schema::CreateSubGraphDirect(editor_.builder(), &tensors_, &inputs, &outputs, &ops_, name)));
}

}  // namespace litejet::validation
