#include "device/bound_recording.h"

#include <algorithm>

#include "base/integers.h"
#include "shader/kernel.h"

namespace litejet {
namespace {

using Route = BoundRecording::Route;

/// Kernels may touch all of the aligned words that hold a tensor.
Region padded(const Region& tensor) {
  return {tensor.block, tensor.offset, round_up(tensor.bytes, shader::kWidestAccess)};
}

std::vector<Route> choose_routes(const Commands& commands, const BoundBuffers& buffers) {
  std::vector<Route> routes;
  const auto add = [&](const Region& tensor, bool is_alone) {
    const std::optional<Buffer>& buffer = buffers[routes.size()];
    const bool fits = buffer && is_alone && padded(tensor) == tensor &&
                      (!buffer->is_address() || buffer->handle % shader::kWidestAccess == 0);
    routes.push_back(fits ? Route::Direct : (buffer ? Route::Copied : Route::Host));
  };
  for (const Region& input : commands.inputs) add(input, true);
  // Outputs that are always equal are computed once.
  for (const Region& output : commands.outputs)
    add(output, std::ranges::count(commands.outputs, output) == 1);
  return routes;
}

/// The commands again, with a block at the end for each bound buffer, in order.
class Rerouting {
 public:
  Rerouting(const Commands& original, const Recording& lender, const std::vector<Route>& routes,
            const BoundBuffers& buffers)
      : original_(original),
        commands_{
            .blocks = original.blocks, .dispatches = original.dispatches, .alarm = original.alarm} {
    for (size_t i = 0; i < commands_.blocks.size(); ++i) {
      if (!commands_.blocks[i].is_write_only) commands_.blocks[i].borrowed = lender.lend(i);
    }
    for (size_t i = 0; i < routes.size(); ++i) add_tensor(i, routes[i], buffers[i]);
    commands_.uploads = transfers_for(commands_.inputs, original.inputs, original.uploads);
    commands_.downloads = transfers_for(commands_.outputs, original.outputs, original.downloads);
    redirect_arguments();
  }

  const Commands& commands() const { return commands_; }

 private:
  /// A tensor's place in the plan, and where kernels find it instead.
  using Move = std::pair<Region, Region>;

  void add_tensor(size_t position, Route route, const std::optional<Buffer>& buffer) {
    const size_t inputs = original_.inputs.size();
    const bool is_input = position < inputs;
    const Region own = is_input ? original_.inputs[position] : original_.outputs[position - inputs];
    const Region theirs{commands_.blocks.size(), 0, own.bytes};
    if (buffer) commands_.blocks.push_back({.bytes = own.bytes, .borrowed = buffer->handle});
    if (route == Route::Host) (is_input ? commands_.inputs : commands_.outputs).push_back(own);
    if (route == Route::Copied && is_input) commands_.copies_in.push_back({theirs, own});
    if (route == Route::Copied && !is_input) commands_.copies_out.push_back({own, theirs});
    (is_input ? input_moves_ : output_moves_)
        .emplace_back(padded(own), route == Route::Direct ? theirs : padded(own));
  }

  /// A transfer that held a bound tensor gives way to one for each tensor that is left.
  std::vector<Region> transfers_for(const std::vector<Region>& left, const std::vector<Region>& all,
                                    const std::vector<Region>& transfers) {
    std::vector<Region> kept;
    for (const Region& transfer : transfers) {
      const auto holds = [&](const Region& tensor) { return transfer.overlaps(tensor); };
      if (std::ranges::count_if(left, holds) == std::ranges::count_if(all, holds)) {
        kept.push_back(transfer);
        continue;
      }
      commands_.blocks[transfer.block].is_write_only = false;
      for (const Region& tensor : left) {
        if (holds(tensor) && std::ranges::count(kept, tensor) == 0) kept.push_back(tensor);
      }
    }
    return kept;
  }

  /// Tensors share memory over time. An input's place is the input's until it is written. A scratch
  /// tensor that has exactly an output's place moves along with it, which does no harm.
  void redirect_arguments() {
    for (Dispatch& dispatch : commands_.dispatches) {
      for (const size_t written : dispatch.written) {
        std::erase_if(input_moves_, [&](const Move& move) {
          return move.first.overlaps(dispatch.arguments[written]);
        });
      }
      for (Region& argument : dispatch.arguments) {
        const auto input = std::ranges::find(input_moves_, argument, &Move::first);
        const auto output = std::ranges::find(output_moves_, argument, &Move::first);
        if (input != input_moves_.end()) {
          argument = input->second;
        } else if (output != output_moves_.end()) {
          argument = output->second;
        }
      }
    }
  }

  const Commands& original_;
  Commands commands_;
  std::vector<Move> input_moves_;
  std::vector<Move> output_moves_;
};

}  // namespace

BoundRecording::BoundRecording(Device& device, const Commands& commands, const Programs& programs,
                               const Recording& lender, const BoundBuffers& buffers)
    : original_(commands),
      routes_(choose_routes(commands, buffers)),
      recording_(
          device.record(Rerouting(commands, lender, routes_, buffers).commands(), programs)) {}

bool BoundRecording::try_rebind(const BoundBuffers& buffers) {
  if (choose_routes(original_, buffers) != routes_) return false;
  size_t block = original_.blocks.size();
  for (const std::optional<Buffer>& buffer : buffers) {
    if (buffer) recording_->borrow(block++, buffer->handle);
  }
  return true;
}

bool BoundRecording::run(std::span<const void* const> inputs, std::span<void* const> outputs,
                         Wait wait) {
  host_inputs_.clear();
  host_outputs_.clear();
  auto route = routes_.begin();
  for (const void* input : inputs) {
    if (*route++ == Route::Host) host_inputs_.push_back(input);
  }
  for (void* output : outputs) {
    if (*route++ == Route::Host) host_outputs_.push_back(output);
  }
  return recording_->run(host_inputs_, host_outputs_, wait);
}

}  // namespace litejet
