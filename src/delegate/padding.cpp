#include "delegate/padding.h"

#include <algorithm>

#include "base/bulk_copy.h"
#include "base/error.h"

namespace litejet {
namespace {

/// The live part of some padded memory, in bytes.
struct Extent {
  int64_t stride() const { return bytes / capacity[0]; }
  Extent row() const { return {capacity.subspan(1), shape.subspan(1), stride()}; }
  bool has_whole_rows() const { return std::ranges::equal(shape.subspan(1), capacity.subspan(1)); }

  std::span<const int64_t> capacity;
  std::span<const int32_t> shape;
  int64_t bytes;
};

/// Each gives the end of what it used of the dense memory.
std::byte* unpad(const std::byte* padded, const Extent& extent, std::byte* dense) {
  if (extent.has_whole_rows()) {
    const int64_t bytes = extent.shape[0] * extent.stride();
    bulk_copy(dense, padded, static_cast<size_t>(bytes));
    return dense + bytes;
  }
  for (int64_t i = 0; i < extent.shape[0]; ++i)
    dense = unpad(padded + i * extent.stride(), extent.row(), dense);
  return dense;
}

/// The last row is repeated, so that the padding holds values of the usual size. Others could make
/// a 16-bit float overflow.
const std::byte* pad(const std::byte* dense, const Extent& extent, bool poisons,
                     std::byte* padded) {
  const int64_t stride = extent.stride();
  const int64_t live = extent.shape[0] * stride;
  if (extent.has_whole_rows()) {
    bulk_copy(padded, dense, static_cast<size_t>(live));
    dense += live;
  } else {
    for (int64_t at = 0; at < live; at += stride)
      dense = pad(dense, extent.row(), poisons, padded + at);
  }
  for (int64_t at = live; at < extent.bytes; at += stride)
    std::copy_n(padded + at - stride, stride, padded + at);
  if (poisons) std::fill(padded + live, padded + extent.bytes, std::byte{0xFF});
  return dense;
}

}  // namespace

void Padding::set_plan(const ChosenPlan& chosen, size_t inputs, size_t outputs) {
  const Plan& plan = chosen.plan();
  inputs_ = inputs;
  reports_shapes_ = plan.outputs.size() - plan.checks.size() > outputs;
  lengths_ = chosen.lengths;
  tensors_.resize(inputs + outputs);
  for (size_t i = 0; i < inputs; ++i) {
    const bool is_padded = chosen.is_padded() && plan.inputs[i] &&
                           chosen.input_shapes[i] != chosen.input_capacities[i];
    tensors_[i].is_padded = is_padded;
    if (is_padded)
      tensors_[i].set(chosen.input_capacities[i], chosen.input_shapes[i],
                      plan.slots[plan.inputs[i].value()].bytes);
  }
  for (size_t i = 0; i < outputs; ++i) {
    const auto& [capacity, constant, slot] = plan.outputs[i];
    const Shape shape = chosen.is_padded() ? chosen.output_shapes[i].value_or(capacity) : capacity;
    Tensor& tensor = tensors_[inputs + i];
    tensor.is_live = reports_shapes_ && !plan.outputs[outputs + i].constant;
    tensor.is_padded = tensor.is_live || shape != capacity;
    const int64_t bytes = constant ? std::ssize(constant->view) : plan.slots[slot].bytes;
    tensor.set(capacity, shape, tensor.is_padded ? bytes : 0);
  }
}

void Padding::Tensor::set(const Shape& whole, const Shape& live, int64_t size) {
  require(size == 0 || size >= element_count(whole), "a tensor of int4 cannot be padded");
  capacity = whole;
  shape.assign(live.begin(), live.end());
  bytes = size;
  // It never shrinks, so that a change of length touches no new pages.
  if (std::ssize(elements) < size) elements.resize(static_cast<size_t>(size));
}

Shape Padding::shape_of(size_t output) const {
  const std::vector<int32_t>& shape = tensors_[inputs_ + output].shape;
  return {shape.begin(), shape.end()};
}

std::span<const Place> Padding::enter(std::span<const Place> places) {
  if (lengths_.empty() && !reports_shapes_) return places;
  places_.assign(places.begin(), places.end());
  for (size_t position = 0; position < tensors_.size(); ++position) {
    Tensor& tensor = tensors_[position];
    if (position >= inputs_ && reports_shapes_) places_.push_back({tensor.shape.data()});
    if (!tensor.is_padded) continue;
    require(!places[position].buffer, "an output whose shape depends on the data cannot be bound");
    if (position < inputs_) {
      pad(static_cast<const std::byte*>(places[position].host),
          {tensor.capacity, tensor.shape, tensor.bytes}, poisons_, tensor.elements.data());
    }
    places_[position] = {tensor.elements.data()};
  }
  if (!lengths_.empty())
    places_.insert(places_.begin() + static_cast<ptrdiff_t>(inputs_), {lengths_.data()});
  return places_;
}

void Padding::copy_output(size_t output, void* target) const {
  const Tensor& tensor = tensors_[inputs_ + output];
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    require(tensor.shape[axis] >= 0 && tensor.shape[axis] <= tensor.capacity[axis],
            "an output of shape {} does not fit its capacity, {}", describe(shape_of(output)),
            describe(tensor.capacity));
  }
  if (std::ranges::count(tensor.shape, 0) > 0) return;
  unpad(tensor.elements.data(), {tensor.capacity, tensor.shape, tensor.bytes},
        static_cast<std::byte*>(target));
}

}  // namespace litejet
