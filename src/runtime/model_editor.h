// Makes a model from another. The result is new tables followed by the whole original, which they
// point into, so nothing is lost: not unknown fields, nor files appended to the model.
#pragma once

#include "runtime/schema.h"

namespace litejet::runtime {

class ModelEditor {
 public:
  template <typename T>
  using Offset = flatbuffers::Offset<T>;

  explicit ModelEditor(Model original);

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  /// A table, vector or string of the original, for a new table to refer to. Null stays null.
  template <typename T>
  Offset<T> keep(const T* part) const {
    return part != nullptr ? Offset<T>(start_ - position_of(part)) : Offset<T>();
  }

  template <typename T>
  std::vector<Offset<T>> keep_all(const std::vector<const T*>& parts) const {
    std::vector<Offset<T>> kept;
    for (const T* part : parts) kept.push_back(keep(part));
    return kept;
  }

  /// These return the index of what they add.
  uint32_t add_buffer(ByteView data);
  uint32_t add_code(int code, const char* custom_name = nullptr);
  uint32_t add_subgraph(Offset<schema::SubGraph> graph);

  /// These leave an empty one in its place, so that the others keep their indices.
  void clear_buffer(size_t index);
  void clear_subgraph(size_t index);

  /// Replaces the first subgraph, and drops the signatures, which describe the old one.
  void set_main(Offset<schema::SubGraph> graph);
  /// Replaces the signatures.
  void set_signatures(std::vector<Offset<schema::Signature>> all) { signatures_ = std::move(all); }

  Model finish();

 private:
  uint32_t position_of(const void* part) const;
  Offset<schema::Model> write_root();

  Model original_;
  flatbuffers::FlatBufferBuilder builder_;
  uint32_t start_ = 0;  ///< Of the original, counted from the builder's end
  std::vector<Offset<schema::OperatorCode>> codes_;
  std::vector<Offset<schema::SubGraph>> subgraphs_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::optional<std::vector<Offset<schema::Signature>>> signatures_;
};

/// A model that runs `ops` of one of `model`'s subgraphs, from its inputs to `outputs`.
Model excerpt(const Model& model, const schema::SubGraph& graph,
              const std::vector<const schema::Operator*>& ops, const std::vector<int>& outputs);

/// A model that runs the subgraph at `index`.
Model with_main(const Model& model, size_t index);

/// A model that runs `ops` of the first subgraph. An op that makes one of `inputs` or `outputs`
/// writes a copy of it, so the ops that read it get the input.
Model cut_apart(const Model& model, const std::vector<const schema::Operator*>& ops,
                const std::vector<int>& inputs, const std::vector<int>& outputs);

}  // namespace litejet::runtime
