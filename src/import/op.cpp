#include "import/op.h"

#include <algorithm>

#include "host/int_array.h"
#include "host/op_names.h"
#include "host/op_params.h"
#include "host/op_versions.h"
#include "host/subgraphs.h"
#include "import/decomposition.h"
#include "import/families.h"

namespace litejet::import {
namespace {

/// The host does not tell a builtin's size. Importers ask only for structs that it has.
constexpr size_t kAnyBuiltinSize = 512;

ByteView find_params(const host::Node& node, int code) {
  if (code == host::kCustomCode) {
    return {static_cast<const std::byte*>(node.custom_data),
            static_cast<size_t>(node.custom_data_size)};
  }
  if (node.builtin_data == nullptr) return {};
  return {static_cast<const std::byte*>(node.builtin_data), kAnyBuiltinSize};
}

}  // namespace

std::string op_name(const host::Node& node, const host::Registration& registration) {
  const char* name = nullptr;
  if (registration.builtin_code == host::kCustomCode) name = registration.custom_name;
  if (registration.builtin_code == host::kCompositeCode && node.builtin_data != nullptr) {
    name = static_cast<const host::CompositeParams*>(node.builtin_data)->name;
  }
  return name != nullptr ? name : host::builtin_name(registration.builtin_code);
}

TensorInfo Site::tensor(int index) const {
  const auto passed = constants.find(index);
  if (context.tensors[index].type == host::DataType::Resource && handles.contains(index))
    return {index, handles.at(index)};
  return {context, index, passed != constants.end() ? passed->second : nullptr,
          scores.contains(index)};
}

Op::Op(const Site& site, int node_index, const host::Node& node,
       const host::Registration& registration)
    : index_(node_index),
      name_(op_name(node, registration)),
      site_(&site),
      node_(&node),
      params_(find_params(node, registration.builtin_code)),
      callees_(host::callees(node, registration)) {
  const auto [family, entry] = find_op(name_, registration.builtin_code);
  const int newest = host::newest_known_version(entry.name);
  require(registration.version <= newest, "it has version {}, and Litejet knows it up to {}",
          registration.version, newest);
  for (const int tensor : node.inputs->items()) {
    inputs_.push_back(tensor == host::kAbsent ? std::nullopt : std::optional(site.tensor(tensor)));
  }
  for (const int& tensor : node.outputs->items()) {
    require(tensor != host::kAbsent || !callees_.empty(), "an output is missing");
    if (tensor == host::kAbsent) continue;
    output_positions_.push_back(static_cast<size_t>(&tensor - node.outputs->items().data()));
    const TensorInfo& output = outputs_.emplace_back(site.tensor(tensor));
    require(!output.constant || output.is(kHandle), "an output is a constant");
  }
  if (entry.data_input != OpEntry::kNoInput) expect(entry.data_input, entry.kinds);
  const auto is_unsigned = [](const std::optional<TensorInfo>& x) { return x && x->is(kUnsigned); };
  require((entry.kinds & kUnsigned) != 0 || (std::ranges::none_of(inputs_, is_unsigned) &&
                                             std::ranges::none_of(outputs_, is_unsigned)),
          "it has an unsigned tensor of over 8 bits");
  can_fold_ = family.can_fold;
  lowering_ = entry.import(*this);
  require(!outputs_.empty() || variable_ || !bodies_.empty(), "it has no output");
  site_ = nullptr;
  node_ = nullptr;
  params_ = {};
}

const TensorInfo& Op::input(size_t i) const {
  if (i >= inputs_.size()) fail("input {} is missing", i);
  const std::optional<TensorInfo>& tensor = inputs_[i];
  if (!tensor) fail("input {} is missing", i);
  return *tensor;
}

const TensorInfo& Op::output(size_t i) const {
  require(i < outputs_.size(), "output {} is missing", i);
  return outputs_[i];
}

ByteView Op::raw_attributes() {
  attributes_.add_bytes(params_);
  return params_;
}

const Decomposition& Op::decompose(int subgraph, Role role) {
  return *bodies_.emplace_back(
      std::make_shared<const Decomposition>(*this, *site_, *node_, subgraph, role));
}

int64_t Op::max_loop_steps() {
  attributes_.add(site_->max_loop_steps);
  return site_->max_loop_steps;
}

Quantization Op::host_quantization(int tensor) {
  require(tensor >= 0 && static_cast<size_t>(tensor) < site_->context.tensor_count,
          "it has no tensor {}", tensor);
  const host::Tensor& source = site_->context.tensors[tensor];
  attributes_.add(std::bit_cast<uint32_t>(source.scale)).add(source.zero_point);
  return {{source.scale}, {source.zero_point}};
}

std::vector<Quantization> Op::intermediates() {
  std::vector<Quantization> all;
  for (const int tensor : host::to_vector(node_->intermediates))
    all.push_back(host_quantization(tensor));
  return all;
}

std::vector<std::string> Op::read_subgraph(int index) {
  const host::Subgraphs all(site_->context);
  host::Context* const subgraph = all.find(index);
  require(subgraph != nullptr, "its subgraph is missing");
  attribute_subgraph_ = subgraph;
  std::vector<std::string> names;
  host::for_each_model_node(*subgraph, [&](int, const auto& node, const auto& registration) {
    attributes_.add(names.emplace_back(op_name(node, registration)));
  });
  return names;
}

void Op::expect(size_t i, Kinds kinds) const {
  if (input(i).is(kinds)) return;
  fail("input {} is {}; it must be one of: {}", i, describe_kinds(input(i).kind),
       describe_kinds(kinds));
}

void Op::expect_same_type(std::initializer_list<size_t> inputs) const {
  for (const size_t i : inputs) {
    const bool matches =
        input(i).kind == output().kind && (input(i).type == output().type || input(i).is(kFloat));
    require(matches && input(i).quantization.scales.size() <= 1,
            "input {} and the output have different types", i);
  }
}

void Op::sets_shape(size_t i, Kinds kinds) {
  expect(i, kinds);
  shape_operands_.push_back(input(i).index);
}

void Op::touches(VariableUse use) {
  attributes_.add(use.name).add_all(use.shape);
  variable_ = std::move(use);
}

void Op::add_to(Hash& hash) const {
  hash.add(index_).add(name_).add(attributes_).add(inputs_.size()).add(outputs_.size());
  for (const std::optional<TensorInfo>& tensor : inputs_) {
    hash.add(tensor.has_value());
    if (tensor) tensor->add_to(hash);
  }
  for (const TensorInfo& tensor : outputs_) tensor.add_to(hash);
  for (const auto& body : bodies_) {
    hash.add(body->ops.size()).add_all(body->parameters).add_all(output_positions_);
    for (const auto& op : body->ops) op->add_to(hash);
    for (const TensorInfo& result : body->results) result.add_to(hash);
  }
}

}  // namespace litejet::import
