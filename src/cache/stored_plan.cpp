#include "cache/stored_plan.h"

#include <algorithm>

#include "base/error.h"
#include "cache/consistency.h"
#include "entry_generated.h"

namespace litejet {
namespace {

constexpr int64_t kUnused = -1;

template <typename Range, typename Convert>
auto each(const Range& items, const Convert& convert) {
  std::vector<decltype(convert(*items.begin()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

template <typename T>
std::vector<T> numbers(const flatbuffers::Vector<T>* stored) {
  return {stored->begin(), stored->end()};
}

ByteView view_of(const flatbuffers::Vector<uint8_t>* stored) {
  return std::as_bytes(std::span(stored->data(), stored->size()));
}

class Writer {
 public:
  Bytes write(const StoredPlan& stored) {
    const Plan& plan = stored.plan;
    const auto tables = [&](const auto& items) {
      return each(items, [&](const auto& item) { return write(item); });
    };
    auto binary = stored.binaries.begin();
    const auto programs = each(plan.sources, [&](const Source& source) {
      const auto name = builder_.CreateString(source.name);
      const Run views = write(std::as_bytes(std::span(source.views)));
      return entry::CreateProgram(builder_, name, source.threads, source.shared_bytes,
                                  write(*binary++), views);
    });
    const auto slots = tables(plan.slots);
    const auto dispatches = tables(plan.dispatches);
    const auto steps = tables(plan.steps);
    const auto outputs = tables(plan.outputs);
    const auto copies = tables(plan.copies);
    const auto checks =
        each(plan.checks, [&](const std::string& check) { return builder_.CreateString(check); });
    const auto inputs = each(plan.inputs, [](const std::optional<size_t>& slot) {
      return slot ? static_cast<int64_t>(*slot) : kUnused;
    });
    const auto updates = each(plan.updates, [](const Plan::Update& update) {
      return entry::Update(update.input, update.output);
    });
    const MemoryRules& given = plan.rules;
    const entry::Rules rules(given.alignment, given.max_block_bytes,
                             given.max_separate_upload_bytes, given.max_separate_download_bytes,
                             given.isolates_slots, given.poisons_scratch);
    entry::FinishPlanBuffer(
        builder_, entry::CreatePlanDirect(builder_, &programs, &slots, &rules, &dispatches, &steps,
                                          &inputs, &outputs, &updates, &copies, &checks));
    const ByteView whole =
        std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    return {whole.begin(), whole.end()};
  }

 private:
  using Run = flatbuffers::Offset<flatbuffers::Vector<uint8_t>>;

  Run write(ByteView bytes) {
    // FlatBuffers aborts at its limit of 2 GiB.
    require(builder_.GetSize() + bytes.size() < size_t{1} << 30, "the plan is too large to store");
    return builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  flatbuffers::Offset<entry::Slot> write(const Slot& slot) {
    const bool is_weights = slot.kind == Slot::Kind::Weights;
    const entry::Key key(slot.key.low, slot.key.high);
    return entry::CreateSlot(builder_, static_cast<uint8_t>(slot.kind), slot.bytes,
                             is_weights ? &key : nullptr,
                             is_weights && !is_stored_apart(slot) ? write(slot.packed()) : Run());
  }

  flatbuffers::Offset<entry::Dispatch> write(const Dispatch& dispatch) {
    const auto slots = each(dispatch.arguments, [](const Region& slot) { return slot.block; });
    const auto body = each(dispatch.body, [&](const Dispatch& inner) { return write(inner); });
    return entry::CreateDispatchDirect(builder_, dispatch.program, dispatch.groups, &slots,
                                       &dispatch.written, &body, dispatch.steps,
                                       dispatch.is_conditional, dispatch.estimated_cycles);
  }

  flatbuffers::Offset<entry::Step> write(const Plan::Step& step) {
    const auto schedule = builder_.CreateString(step.schedule);
    return entry::CreateStep(builder_, schedule, builder_.CreateVector(step.origins));
  }

  flatbuffers::Offset<entry::Output> write(const Plan::Output& output) {
    const auto shape = builder_.CreateVector(output.shape);
    return entry::CreateOutput(builder_, shape,
                               output.constant ? write(output.constant->view) : Run(), output.slot);
  }

  flatbuffers::FlatBufferBuilder builder_;
};

std::vector<TensorView> read_views(ByteView stored) {
  std::vector<TensorView> views(stored.size() / sizeof(TensorView));
  const std::span bytes = std::as_writable_bytes(std::span(views));
  std::ranges::copy(stored.first(bytes.size()), bytes.begin());
  return views;
}

Slot read_slot(const entry::Slot& stored, const SharedBytes& whole) {
  constexpr int64_t kMoreThanAnyDevice = int64_t{1} << 40;
  Slot slot{static_cast<Slot::Kind>(stored.kind()), stored.bytes()};
  require(slot.kind <= Slot::Kind::Alarm && slot.bytes > 0 && slot.bytes < kMoreThanAnyDevice &&
              (slot.kind != Slot::Kind::Alarm || slot.bytes == kAlarmBytes),
          "a stored plan has a slot that cannot be");
  if (slot.kind != Slot::Kind::Weights) return slot;
  require(stored.key() != nullptr && (is_stored_apart(slot) || stored.contents() != nullptr),
          "a stored plan lacks some weights");
  slot.key = {stored.key()->low(), stored.key()->high()};
  if (is_stored_apart(slot)) return slot;
  const SharedBytes contents{view_of(stored.contents()), whole.owner};
  require(std::ssize(contents.view) == slot.bytes, "a stored plan has weights of another size");
  slot.pack = [contents](std::span<std::byte> place) {
    std::ranges::copy(contents.view, place.begin());
  };
  return slot;
}

std::vector<Dispatch> read_dispatches(
    const flatbuffers::Vector<flatbuffers::Offset<entry::Dispatch>>& stored,
    const std::vector<Slot>& slots) {
  const auto region = [&](size_t slot) {
    require(slot < slots.size(), "a stored plan lacks a slot");
    return Region{slot, 0, slots[slot].padded_bytes()};
  };
  return each(stored, [&](const entry::Dispatch* dispatch) {
    return Dispatch{dispatch->program(),
                    dispatch->groups(),
                    each(*dispatch->slots(), region),
                    numbers(dispatch->written()),
                    read_dispatches(*dispatch->body(), slots),
                    dispatch->steps(),
                    dispatch->is_conditional(),
                    dispatch->estimated_cycles()};
  });
}

}  // namespace

Bytes serialize(const StoredPlan& stored) { return Writer().write(stored); }

StoredPlan deserialize(const SharedBytes& bytes) {
  constexpr flatbuffers::uoffset_t kMaxDepth = 32;
  constexpr flatbuffers::uoffset_t kMaxTables = 1 << 26;
  const auto* const data = reinterpret_cast<const uint8_t*>(bytes.view.data());
  require(bytes.view.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "a stored plan is too large");
  flatbuffers::Verifier verifier(data, bytes.view.size(), kMaxDepth, kMaxTables);
  require(entry::VerifyPlanBuffer(verifier), "a stored plan is malformed");
  const entry::Plan& root = *entry::GetPlan(data);

  StoredPlan stored;
  Plan& plan = stored.plan;
  for (const entry::Program* program : *root.programs()) {
    plan.sources.push_back({program->name()->str(), "", program->threads(), program->shared_bytes(),
                            read_views(view_of(program->views()))});
    stored.binaries.push_back(view_of(program->binary()));
  }
  plan.slots =
      each(*root.slots(), [&](const entry::Slot* slot) { return read_slot(*slot, bytes); });
  const entry::Rules& rules = *root.rules();
  plan.rules = {rules.alignment(),
                rules.max_block_bytes(),
                rules.max_separate_upload_bytes(),
                rules.max_separate_download_bytes(),
                rules.isolates_slots(),
                rules.poisons_scratch()};
  plan.dispatches = read_dispatches(*root.dispatches(), plan.slots);
  plan.copies = read_dispatches(*root.copies(), plan.slots);
  plan.steps = each(*root.steps(), [](const entry::Step* step) {
    return Plan::Step{step->schedule()->str(), numbers(step->origins())};
  });
  plan.inputs = each(*root.inputs(), [](int64_t slot) {
    return slot == kUnused ? std::nullopt : std::optional(static_cast<size_t>(slot));
  });
  for (const entry::Output* output : *root.outputs()) {
    plan.outputs.push_back({.shape = numbers(output->shape()), .slot = output->slot()});
    if (output->constant() == nullptr) continue;
    // A copy, or the plan would keep its whole entry in memory.
    const ByteView constant = view_of(output->constant());
    plan.outputs.back().constant = SharedBytes::take({constant.begin(), constant.end()});
  }
  plan.updates = each(*root.updates(), [](const entry::Update* update) {
    return Plan::Update{update->input(), update->output()};
  });
  plan.checks = each(*root.checks(), [](const flatbuffers::String* check) { return check->str(); });
  require(is_consistent(plan), "a stored plan's parts do not fit together");
  return stored;
}

}  // namespace litejet
