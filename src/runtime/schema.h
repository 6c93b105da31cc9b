// Reads a model's tables. Model has checked the indices in them.
#pragma once

#include <optional>

#include "model_generated.h"
#include "runtime/model.h"

namespace litejet::runtime {

/// A copy of the items. An absent vector has none.
template <typename T>
auto items(const flatbuffers::Vector<T>* vector) {
  using Items = std::vector<typename flatbuffers::Vector<T>::return_type>;
  Items copied;
  for (uint32_t i = 0; vector != nullptr && i < vector->size(); ++i) {
    copied.push_back(vector->Get(i));
  }
  return copied;
}

inline const schema::SubGraph& subgraph(const Model& model, size_t index = 0) {
  return *model.root().subgraphs()->Get(index);
}

std::optional<size_t> find_subgraph(const Model& model, std::string_view name);

/// One for each subgraph that a program can run. The first subgraph's comes first, and has no key
/// if the model gives it none.
std::vector<Signature> signatures_of(const Model& model);

/// The buffer that describes the first subgraph's inputs and outputs, if there is one.
std::optional<size_t> find_metadata(const Model& model);

ByteView data_of(const Model& model, const schema::Buffer& buffer);
/// Empty for a tensor that is not a constant.
ByteView data_of(const Model& model, const schema::Tensor& tensor);

/// The builtin's name, such as CONV_2D, or the custom op's.
std::string op_name(const Model& model, const schema::Operator& op);

}  // namespace litejet::runtime
