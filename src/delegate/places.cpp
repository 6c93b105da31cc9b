#include "delegate/places.h"

#include <algorithm>
#include <utility>

#include "base/halves.h"
#include "host/int_array.h"
#include "host/subgraphs.h"
#include "import/carried_state.h"

namespace litejet {
namespace {

/// Up to here a tensor crosses in one transfer with the others, at next to no cost.
constexpr size_t kMaxSmallBytes = size_t{64} << 10;

bool look_alike(const host::Tensor& a, const host::Tensor& b) {
  return a.type == b.type && host::to_vector(a.dims) == host::to_vector(b.dims);
}

}  // namespace

std::map<int, int> count_users(host::Context& context) {
  std::map<int, int> users;
  host::for_each_node(context, [&](int, const host::Node& node, const host::Registration&) {
    for (const host::IntArray* tensors : {node.inputs, node.outputs}) {
      for (const int tensor : host::to_vector(tensors)) ++users[tensor];
    }
  });
  return users;
}

Places::Places(Engine& engine, const import::Partition& partition)
    : engine_(engine),
      partition_(partition),
      inputs_(partition.inputs().size() + partition.variables().read.size()),
      device_(engine.shared_device()) {
  for (const import::Partition::Input& input : partition.inputs())
    entries_.push_back({input.tensor});
  entries_.resize(inputs_);
  for (const int output : partition.outputs()) entries_.push_back({output});
  entries_.resize(entries_.size() + partition.variables().written.size());
  bound_.resize(entries_.size());
  places_.resize(entries_.size());
  managed_.resize(entries_.size());
  partners_.resize(entries_.size());
}

bool Places::can_offer(const host::Context& context, size_t position,
                       const std::map<int, int>& users) const {
  if (entries_[position].tensor == host::kAbsent) return false;
  const host::Tensor& tensor = context.tensors[entries_[position].tensor];
  const auto count = users.find(entries_[position].tensor);
  if (count == users.end() || count->second > 1 || tensor.bytes == 0 ||
      (tensor.allocation != host::Allocation::Arena && tensor.allocation != host::Allocation::Lent))
    return false;
  const auto& inputs = partition_.inputs();
  if (position >= inputs_)
    return !partition_.has_live_outputs() &&
           std::ranges::none_of(inputs, &import::Partition::Input::decides_shapes);
  // The host goes on making buffers of the offered size after a resize, until it next allocates.
  // So those that programs resize stay the host's: open sizes, and a lone input such as a picture.
  return inputs.size() > 1 && !inputs[position].decides_shapes &&
         std::ranges::count(host::to_vector(tensor.dims_signature), -1) == 0;
}

void Places::offer_buffers(host::Context& context, const std::map<int, int>& users) {
  const BufferHost* const host = engine_.buffer_host();
  if (host == nullptr) return;
  std::vector<size_t> open;
  for (size_t position = 0; position < entries_.size(); ++position) {
    if (can_offer(context, position, users)) open.push_back(position);
  }
  for (const size_t position : open) {
    Entry& entry = entries_[position];
    const host::Tensor& tensor = context.tensors[entry.tensor];
    entry.is_state = std::ranges::any_of(open, [&](size_t other) {
      return (other < inputs_) != (position < inputs_) &&
             look_alike(tensor, context.tensors[entries_[other].tensor]);
    });
  }
  // Only an offered tensor's buffer tells its type, and LiteRT-LM takes logits as halves.
  const bool has_state = std::ranges::any_of(entries_, &Entry::is_state);
  for (const size_t position : open) {
    Entry& entry = entries_[position];
    const size_t bytes = context.tensors[entry.tensor].bytes;
    const bool gains =
        entry.is_state || bytes > kMaxSmallBytes || (has_state && position >= inputs_);
    if (gains && host->offer(context, entry.tensor)) entry.offered_bytes = bytes;
  }
  if (has_state) find_carried(context);
}

void Places::find_carried(const host::Context& context) {
  const std::map<int, std::set<int>> sources = import::carried_state(partition_.ops());
  for (size_t output = 0; output < partition_.outputs().size(); ++output) {
    const auto found = sources.find(partition_.outputs()[output]);
    if (found == sources.end()) continue;
    std::vector<size_t> inputs;
    for (size_t input = 0; input < partition_.inputs().size(); ++input) {
      const int tensor = entries_[input].tensor;
      if (found->second.contains(tensor) &&
          look_alike(context.tensors[tensor], context.tensors[found->first]))
        inputs.push_back(input);
    }
    if (inputs.size() == 1) carried_.push_back({inputs[0], output});
  }
}

bool Places::expects_host_memory() const {
  return std::ranges::none_of(
      entries_, [](const Entry& entry) { return entry.is_state && entry.offered_bytes > 0; });
}

bool Places::has_bound_buffers() const {
  return std::ranges::any_of(bound_, [](const auto& buffer) { return buffer.has_value(); });
}

void Places::note_plan(host::Context& context) {
  bindings_version_ = 0;
  for (Entry& entry : entries_) {
    if (entry.offered_bytes == 0) continue;
    const size_t bytes = context.tensors[entry.tensor].bytes;
    if (bytes > entry.offered_bytes && engine_.buffer_host()->offer(context, entry.tensor))
      entry.offered_bytes = bytes;
  }
}

void Places::find_given(host::Context& context, size_t position) {
  Entry& entry = entries_[position];
  const int index = entry.tensor;
  if (index == host::kAbsent) return;
  const host::Tensor& tensor = context.tensors[index];
  places_[position] = {tensor.data, bound_[position]};
  managed_[position] = nullptr;
  entry.halves.reset();
  const BufferHost* const host = engine_.buffer_host();
  if (host == nullptr || tensor.allocation != host::Allocation::Lent || bound_[position]) return;
  const BufferHost::Given given = host->find(context, index);
  if (position >= inputs_ && !partners_[position] && tensor.type == host::DataType::Float32 &&
      given.type == host::DataType::Float16 && std::cmp_equal(2 * given.bytes, tensor.bytes)) {
    entry.halves = given;
    entry.floats.resize(tensor.bytes / sizeof(float));
    places_[position].host = entry.floats.data();
    return;
  }
  // In a larger buffer, a cache's rows would be in the wrong places.
  require(partners_[position] ? std::cmp_equal(given.bytes, tensor.bytes)
                              : std::cmp_greater_equal(given.bytes, tensor.bytes),
          "tensor {} ({}) takes {} bytes, and its buffer has {}", index,
          tensor.name != nullptr ? tensor.name : "unnamed", tensor.bytes, given.bytes);
  places_[position].host = given.host;
  managed_[position] = given.managed;
}

void Places::place_managed(const host::Context& context, const Plan& plan, const Padding& padding,
                           Traffic& traffic) {
  const std::span inputs(managed_.data(), inputs_);
  for (size_t position = 0; position < entries_.size(); ++position) {
    ManagedBuffer* const buffer = managed_[position];
    const bool is_used = position < inputs_ ? plan.inputs[position].has_value()
                                            : !plan.outputs[position - inputs_].constant;
    if (buffer == nullptr || (position < inputs_ && !is_used)) continue;
    const Entry& entry = entries_[position];
    const std::optional<size_t> partner = partners_[position];
    const ManagedBuffer::Use use{device_, traffic, entry.is_state || partner};
    if (position < inputs_) {
      places_[position] =
          padding.is_padded(position) ? Place{buffer->lock(false)} : buffer->place_to_read(use);
    } else if (!is_used || padding.is_padded(position) ||
               std::cmp_greater(buffer->bytes(), context.tensors[entry.tensor].bytes)) {
      places_[position] = buffer->place_on_host(traffic);
    } else {
      const int in_place = partner && managed_[*partner] == buffer ? 1 : 0;
      places_[position] =
          buffer->place_to_write(use, std::ranges::count(inputs, buffer) > in_place);
    }
  }
}

std::span<Place> Places::find(host::Context& context, const Plan& plan, const Padding& padding,
                              Traffic& traffic) {
  const Bindings& bindings = engine_.bindings();
  if (const uint64_t version = bindings.version(); version != bindings_version_) {
    bound_ = bindings.buffers_for(context, partition_, plan.updates);
    bindings_version_ = version;
  }
  std::ranges::fill(partners_, std::nullopt);
  for (const auto& [input, output] : plan.updates) {
    partners_[input] = inputs_ + output;
    partners_[inputs_ + output] = input;
  }
  for (size_t position = 0; position < entries_.size(); ++position) find_given(context, position);
  // A caller that passes a buffer only for the output wants that updated.
  for (const auto& [input, output] : carried_) {
    const auto allocation = [&](size_t position) {
      return context.tensors[entries_[position].tensor].allocation;
    };
    if (entries_[input].offered_bytes == 0 || bound_[input] ||
        allocation(input) != host::Allocation::Arena ||
        allocation(inputs_ + output) != host::Allocation::Lent)
      continue;
    places_[input] = places_[inputs_ + output];
    managed_[input] = managed_[inputs_ + output];
  }
  place_managed(context, plan, padding, traffic);
  return places_;
}

void Places::note_written() {
  for (size_t position = inputs_; position < entries_.size(); ++position) {
    if (managed_[position] != nullptr) managed_[position]->note_written(places_[position]);
    if (const std::optional<BufferHost::Given>& halves = entries_[position].halves) {
      write_halves(entries_[position].floats,
                   halves->managed != nullptr ? halves->managed->lock(true) : halves->host);
    }
  }
}

}  // namespace litejet
