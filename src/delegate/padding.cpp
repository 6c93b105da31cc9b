#include "delegate/padding.h"

#include <algorithm>

#include "base/bulk_copy.h"
#include "base/error.h"

namespace litejet {
namespace {

/// Gives the end of what it wrote.
std::byte* copy_live(const std::byte* padded, std::span<const int64_t> capacity,
                     std::span<const int64_t> shape, int64_t width, std::byte* dense) {
  if (shape.empty() || std::ranges::equal(shape.subspan(1), capacity.subspan(1))) {
    const int64_t bytes = width * element_count(shape);
    if (bytes > 0) bulk_copy(dense, padded, static_cast<size_t>(bytes));
    return dense + bytes;
  }
  const int64_t stride = width * element_count(capacity.subspan(1));
  for (int64_t i = 0; i < shape[0]; ++i)
    dense = copy_live(padded + i * stride, capacity.subspan(1), shape.subspan(1), width, dense);
  return dense;
}

}  // namespace

bool is_live_output(const Plan& plan, size_t count, size_t output) {
  return plan.outputs.size() - plan.checks.size() > count && !plan.outputs[count + output].constant;
}

std::span<const Place> Padding::enter(const Plan& plan, std::span<const Place> places,
                                      size_t inputs) {
  const size_t count = places.size() - inputs;
  outputs_.resize(plan.outputs.size() - plan.checks.size() > count ? count : 0);
  if (outputs_.empty()) return places;
  places_.assign(places.begin(), places.end());
  for (size_t i = 0; i < count; ++i) {
    const auto& [capacity, constant, slot] = plan.outputs[i];
    Output& output = outputs_[i];
    output.shape.resize(capacity.size());
    places_.push_back({output.shape.data()});
    output.is_padded = is_live_output(plan, count, i);
    if (!output.is_padded) continue;
    require(!places[inputs + i].buffer, "an output whose shape depends on the data cannot be bound");
    output.elements.resize(constant ? constant->view.size()
                                    : static_cast<size_t>(plan.slots[slot].bytes));
    places_[inputs + i] = {output.elements.data()};
  }
  return places_;
}

std::optional<Shape> Padding::shape_of(size_t output) const {
  if (output >= outputs_.size() || !outputs_[output].is_padded) return std::nullopt;
  return Shape(outputs_[output].shape.begin(), outputs_[output].shape.end());
}

void Padding::copy_output(const Plan& plan, size_t output, void* target) const {
  const Shape shape = shape_of(output).value();
  const Shape& capacity = plan.outputs[output].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0 && shape[axis] <= capacity[axis],
            "an output of shape {} does not fit its capacity, {}", describe(shape),
            describe(capacity));
  }
  if (element_count(shape) == 0) return;
  const Bytes& elements = outputs_[output].elements;
  const int64_t width = std::ssize(elements) / element_count(capacity);
  require(width > 0, "an int4 output cannot have a shape that depends on the data");
  copy_live(elements.data(), capacity, shape, width, static_cast<std::byte*>(target));
}

}  // namespace litejet
