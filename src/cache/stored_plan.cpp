#include "cache/stored_plan.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace litejet {
namespace {

// Each struct's fields are listed once, for both directions.
void fields(auto& visit, Source& source) {
  visit(source.name, source.threads, source.shared_bytes);
}
void fields(auto& visit, Block& block) { visit(block.bytes, block.contents, block.is_write_only); }
void fields(auto& visit, Region& region) { visit(region.block, region.offset, region.bytes); }
void fields(auto& visit, Dispatch& dispatch) {
  visit(dispatch.program, dispatch.groups, dispatch.arguments, dispatch.written);
}
void fields(auto& visit, Commands& commands) {
  visit(commands.blocks, commands.dispatches, commands.uploads, commands.downloads, commands.inputs,
        commands.outputs, commands.alarm);
}
void fields(auto& visit, Plan::Output& output) { visit(output.shape, output.constant); }
void fields(auto& visit, Plan::Step& step) { visit(step.schedule, step.origins); }
void fields(auto& visit, Plan& plan) {
  visit(plan.sources, plan.commands, plan.steps, plan.inputs, plan.outputs, plan.checks);
}
void fields(auto& visit, StoredPlan& stored) { visit(stored.plan, stored.binaries); }

/// Walks a value. `Stream` moves plain numbers, lengths and runs of bytes, in either direction.
template <typename Stream>
class Walker {
 public:
  explicit Walker(Stream& stream) : stream_(stream) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (walk(values), ...);
  }

 private:
  void walk(SharedBytes& bytes) { stream_.run(bytes); }

  void walk(bool& flag) {
    uint8_t byte = flag ? 1 : 0;
    walk(byte);
    flag = byte != 0;
  }

  template <typename T>
  void walk(std::optional<T>& value) {
    if (stream_.length(value ? 1 : 0) != 0) walk(value ? *value : value.emplace());
  }

  template <typename T>
  void walk(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      stream_.number(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(stream_.length(value.size()));
      for (auto& item : value) walk(item);
    } else {
      fields(*this, value);
    }
  }

  Stream& stream_;
};

struct Writer {
  Bytes bytes;

  void number(ByteView value) { bytes.insert(bytes.end(), value.begin(), value.end()); }
  uint64_t length(uint64_t value) {
    number(std::as_bytes(std::span(&value, 1)));
    return value;
  }
  void run(const SharedBytes& value) { number(value.view.first(length(value.view.size()))); }
};

struct Reader {
  SharedBytes rest;

  ByteView take(size_t count) {
    require(count <= rest.view.size(), "a stored plan ends early");
    return std::exchange(rest.view, rest.view.subspan(count)).first(count);
  }
  void number(std::span<std::byte> value) { std::ranges::copy(take(value.size()), value.begin()); }
  uint64_t length(uint64_t value) {
    number(std::as_writable_bytes(std::span(&value, 1)));
    require(value <= rest.view.size(), "a stored plan ends early");
    return value;
  }
  void run(SharedBytes& value) {
    const ByteView view = take(length(0));
    value = view.empty() ? SharedBytes() : SharedBytes{view, rest.owner};
  }
};

bool is_consistent(const StoredPlan& stored) {
  const Plan& plan = stored.plan;
  const Commands& commands = plan.commands;
  const auto in_block = [&](const Region& region) {
    return region.block < commands.blocks.size() && region.offset >= 0 && region.bytes >= 0 &&
           region.bytes <= commands.blocks[region.block].bytes &&
           region.offset <= commands.blocks[region.block].bytes - region.bytes;
  };
  const auto is_runnable = [&](const Dispatch& dispatch) {
    return dispatch.program < plan.sources.size() &&
           std::ranges::all_of(
               dispatch.written, [&](size_t i) { return i < dispatch.arguments.size(); }) &&
           std::ranges::all_of(dispatch.arguments, in_block);
  };
  const auto is_whole = [](const Block& block) {
    constexpr int64_t kMoreThanAnyDevice = int64_t{1} << 40;
    return block.bytes >= 0 && block.bytes < kMoreThanAnyDevice &&
           (block.contents.view.empty() || std::ssize(block.contents.view) == block.bytes);
  };
  const auto computed = std::ranges::count_if(
      plan.outputs, [](const Plan::Output& output) { return !output.constant; });
  const bool has_sound_alarm = !commands.alarm || (in_block({*commands.alarm, 0, kAlarmBytes}) &&
                                                   commands.blocks[*commands.alarm].is_write_only);
  return has_sound_alarm && stored.binaries.size() == plan.sources.size() &&
         plan.inputs.size() == commands.inputs.size() && computed == std::ssize(commands.outputs) &&
         plan.checks.size() <= plan.outputs.size() &&
         std::ranges::all_of(commands.blocks, is_whole) &&
         std::ranges::all_of(commands.dispatches, is_runnable) &&
         std::ranges::all_of(commands.inputs, in_block) &&
         std::ranges::all_of(commands.outputs, in_block) &&
         std::ranges::all_of(commands.uploads, in_block) &&
         std::ranges::all_of(commands.downloads, in_block);
}

}  // namespace

Bytes serialize(StoredPlan stored) {
  Writer writer;
  Walker walker(writer);
  walker(stored);
  return std::move(writer.bytes);
}

StoredPlan deserialize(const SharedBytes& bytes) {
  Reader reader{bytes};
  StoredPlan stored;
  Walker walker(reader);
  walker(stored);
  require(reader.rest.view.empty() && is_consistent(stored),
          "a stored plan's parts do not fit together");
  return stored;
}

}  // namespace litejet
