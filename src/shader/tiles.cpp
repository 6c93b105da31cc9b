#include "shader/tiles.h"

#include <algorithm>
#include <bit>

#include "base/integers.h"

namespace litejet::shader {
namespace {

constexpr int64_t kSubgroupThreads = 32;
constexpr int64_t kSquadSubgroups = kSquadThreads / kSubgroupThreads;
constexpr int64_t kRegisterStep = 8;
constexpr int64_t kCopierRegisters = 32;
constexpr int64_t kMostRegisters = 248;

Value place_of(Builder& builder, const Index& byte) {
  return (byte / kWidestAccess).value(builder);
}

Value place_of_slice(Builder& builder, const Tile& tile, int64_t slice) {
  const int64_t depth = slice * kSliceBytes;
  const int64_t offset =
      tile.is_transposed
          ? depth / 2 * tile.line_bytes
          : depth / tile.line_bytes * tile.lines * tile.line_bytes + depth % tile.line_bytes;
  return place_of(builder, tile.first_byte + offset);
}

Values handles_of(std::span<const Variable> variables) {
  Values handles(variables.size());
  std::ranges::transform(variables, handles.begin(), &Variable::handle);
  return handles;
}

void emit_tile_fma(TileProduct product, Values operands, const Tile& right, int64_t slice,
                   Value keeps_sums, std::span<const Variable> sums) {
  Builder& builder = keeps_sums.builder();
  product.right_buffer = static_cast<uint8_t>(right.buffer);
  product.right_line_bytes = static_cast<uint8_t>(right.line_bytes);
  product.is_transposed = right.is_transposed;
  product.panel_lines = static_cast<uint16_t>(right.lines);
  operands.insert(operands.end(), {place_of_slice(builder, right, slice), keeps_sums});
  std::ranges::copy(handles_of(sums), std::back_inserter(operands));
  builder.emit_effect(Opcode::TileFma, operands, 0, std::bit_cast<int64_t>(product));
}

bool shares_out_registers(const Crew& crew) { return crew.squads > 1 && crew.residents == 1; }

/// Of every thread, at the start. Each of a unit's four parts has its own.
int64_t even_registers(const Crew& crew, const Capabilities& device) {
  const int64_t squads = ceil_div(crew.threads() * crew.residents, kSquadThreads);
  return std::min(kMostRegisters,
                  device.unit.registers / (squads * kSquadThreads) / kRegisterStep * kRegisterStep);
}

}  // namespace

Tile Tile::from_row(const Index& row) const {
  return {buffer, first_byte + row * line_bytes, line_bytes, lines};
}

Ring::Ring(Builder& builder, int64_t stages, int64_t stage_bytes, int64_t reading_squads)
    : builder_(builder),
      stages_(stages),
      stage_bytes_(stage_bytes),
      buffer_(builder.add_buffer(BufferKind::Shared, shared_bytes(stages, stage_bytes))) {
  builder.when(less(builder, builder.thread(), stages), [&] {
    for (const bool is_full : {true, false}) {
      const Value arrivals = builder.integer(is_full ? 1 : reading_squads * kSquadSubgroups);
      builder.emit_effect(Opcode::StartSignal,
                          {signal(at_most(builder.thread(), stages - 1), is_full), arrivals},
                          buffer_);
    }
  });
}

int64_t Ring::shared_bytes(int64_t stages, int64_t stage_bytes) {
  return round_up(stages * (stage_bytes + 2 * kWidestAccess), kTileAlignment);
}

Value Ring::signal(const Index& turn, bool is_full) const {
  return place_of(builder_, (turn % stages_ + (is_full ? 0 : stages_)) * kWidestAccess +
                                stages_ * stage_bytes_);
}

void Ring::claim(const Index& turn) const {
  await_release(turn - stages_);
  builder_.emit_effect(Opcode::Signal, {signal(turn, true)}, buffer_, stage_bytes_);
}

void Ring::copy(const Index& turn, int64_t offset, int64_t view, const Coordinates& at) const {
  Values operands{place_of(builder_, first_byte(turn) + offset), signal(turn, true)};
  for (const Index& coordinate : at) operands.push_back(coordinate.value(builder_));
  builder_.emit_effect(Opcode::CopyTile, operands, buffer_, view);
}

void Ring::await_copies(const Index& turn) const {
  builder_.emit_effect(Opcode::AwaitSignal,
                       {signal(turn, true), (turn / stages_ % 2).value(builder_)}, buffer_);
}

void Ring::release(const Index& turn) const {
  const Value place = signal(turn, false);
  builder_.when(less(builder_, builder_.thread() % kSubgroupThreads, 1),
                [&] { builder_.emit_effect(Opcode::Signal, {place}, buffer_); });
}

void Ring::await_release(const Index& turn) const {
  builder_.emit_effect(Opcode::AwaitSignal,
                       {signal(turn, false), (turn / stages_ % 2).value(builder_)}, buffer_);
}

int64_t Crew::threads() const {
  return squads * kSquadThreads + (shares_out_registers(*this) ? kSquadThreads : kSubgroupThreads);
}

int64_t Crew::registers(const Capabilities& device) const {
  const int64_t even = even_registers(*this, device);
  if (!shares_out_registers(*this)) return even;
  return (even * (squads + 1) - kCopierRegisters) / squads / kRegisterStep * kRegisterStep;
}

int64_t Crew::max_shared_bytes(const Capabilities& device) const {
  // The driver keeps some for each work group.
  return (device.max_shared_bytes + kTileAlignment) / residents - kTileAlignment;
}

void Crew::run(Builder& builder, const std::function<void()>& copy,
               const std::function<void(const Index&)>& multiply) const {
  builder.leave_registers_for(residents);
  const Index squad(builder.emit(Opcode::Squad, ScalarType::Int, {}), {0, squads});
  const int64_t own = registers(builder.capabilities());
  const int64_t rest = even_registers(*this, builder.capabilities()) * (squads + 1) - own * squads;
  builder.barrier();
  const Value multiplies = less(builder, squad, squads);
  builder.when(!multiplies, [&] {
    if (shares_out_registers(*this)) builder.emit_effect(Opcode::SetRegisters, {}, rest, 0);
    builder.when(less(builder, builder.thread() % kSquadThreads, 1), copy);
  });
  builder.when(multiplies, [&] {
    if (shares_out_registers(*this)) builder.emit_effect(Opcode::SetRegisters, {}, own, 1);
    multiply(at_most(squad, squads - 1));
  });
}

void tile_fma(MatrixType type, std::span<const Variable> sums, const Tile& left, const Tile& right,
              int64_t slice, Value keeps_sums) {
  emit_tile_fma({type, static_cast<uint8_t>(left.buffer), static_cast<uint8_t>(left.line_bytes)},
                {place_of_slice(keeps_sums.builder(), left, slice)}, right, slice, keeps_sums,
                sums);
}

void tile_fma(std::span<const Variable> sums, std::span<const Variable> left, const Tile& right,
              int64_t slice) {
  emit_tile_fma({}, handles_of(left), right, slice, sums.front().handle().builder().boolean(true),
                sums);
}

void start_batch(std::span<const Variable> variables, const std::function<void()>& body) {
  Builder& builder = variables.front().handle().builder();
  builder.emit_effect(Opcode::BeginTileFmas, handles_of(variables));
  body();
  builder.emit_effect(Opcode::CommitTileFmas);
}

void await_batches(Builder& builder, int64_t pending, std::span<const Variable> freed) {
  builder.emit_effect(Opcode::AwaitTileFmas, handles_of(freed), pending);
}

}  // namespace litejet::shader
