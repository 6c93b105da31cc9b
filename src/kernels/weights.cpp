#include "kernels/weights.h"

#include <algorithm>

#include "base/integers.h"
#include "shader/kernel.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kVectorBits = shader::kWidestAccess * 8;
constexpr int64_t kRegisterTile = 4;

/// Of each eight columns, a matrix unit gives two to each of four threads.
shader::Index shuffled(const shader::Index& column) {
  const auto [pair, within_pair] = divmod(column, 2);
  const auto [eight, within_eight] = divmod(pair, 4);
  const auto [group, thread] = divmod(eight, 4);
  return ((group * 4 + within_eight) * 4 + thread) * 2 + within_pair;
}

}  // namespace

Weights weights_of(Bytes bytes) {
  const SharedBytes kept = SharedBytes::take(std::move(bytes));
  return {Hash().add_bytes(kept.view), std::ssize(kept.view),
          [kept] { return Bytes(kept.view.begin(), kept.view.end()); }};
}

int64_t depth_of_one_load(int64_t bits, bool suits_matrix_units) {
  return suits_matrix_units ? kVectorBits / bits : std::max<int64_t>(4, 32 / bits);
}

WeightLayout::WeightLayout(Type type, const Shape& shape, WeightReader reader)
    : type_(type),
      batches_(shape[0]),
      columns_(shape[1]),
      depth_(shape[2]),
      run_(reader != WeightReader::Registers ? kMatrixRunBytes * 8 / bits_of(type)
                                             : depth_of_one_load(bits_of(type), false)),
      tile_(reader != WeightReader::Registers || columns_ <= 2 ? 1 : kRegisterTile),
      is_shuffled_(reader == WeightReader::Tiles && consecutive_tile_columns(columns_) > 2) {}

WeightLayout::WeightLayout(Type type, int64_t size) : type_(type), depth_(size), run_(size) {}

int64_t WeightLayout::padded_columns() const { return round_up(columns_, tile_); }

int64_t WeightLayout::padded_depth() const { return round_up(depth_, run_); }

int64_t WeightLayout::size() const { return batches_ * padded_columns() * padded_depth(); }

shader::Index WeightLayout::position(const shader::Index& batch, const shader::Index& column,
                                     const shader::Index& depth) const {
  // A tile's share of a run is cut into vectors, and neighbouring tiles' vectors lie side by side.
  const int64_t tiles = ceil_div(columns_, tile_);
  const int64_t per_vector = std::clamp<int64_t>(kVectorBits / (bits_of(type_) * run_), 1, tile_);
  const auto [tile, within_tile] = divmod(is_shuffled_ ? shuffled(column) : column, tile_);
  const auto [vector, within_vector] = divmod(within_tile, per_vector);
  const shader::Index line = (vector * tiles + tile) * per_vector + within_vector;
  if (run_ == padded_depth()) return (batch * (tiles * tile_) + line) * run_ + depth;
  const auto [run, within_run] = divmod(depth, run_);
  return ((batch * (padded_depth() / run_) + run) * (tiles * tile_) + line) * run_ + within_run;
}

Bytes WeightLayout::pack(Type given_type, ByteView given) const {
  Bytes packed(static_cast<size_t>(round_up(byte_count(type_, size()), shader::kWidestAccess)));
  const int64_t bits = bits_of(type_);
  const int64_t run_stride = padded_columns() * run_;
  for (int64_t line = 0; line < batches_ * columns_; ++line) {
    int64_t to = position(line / columns_, line % columns_, 0).constant();
    for (int64_t first = 0; first < depth_; first += run_, to += run_stride) {
      const int64_t from = line * depth_ + first;
      const int64_t count = std::min(run_, depth_ - first);
      if (given_type == type_ && (from | count) * bits % 8 == 0) {
        std::copy_n(given.begin() + from * bits / 8, count * bits / 8,
                    packed.begin() + to * bits / 8);
        continue;
      }
      for (int64_t i = 0; i < count; ++i)
        write_element(type_, packed, to + i, read_element(given_type, given, from + i));
    }
  }
  return packed;
}

Weights WeightLayout::apply(const graph::Node& constant) const {
  const SharedBytes data = constant.as<graph::Constant>().data;
  Hash key;
  key.add_bytes(data.view).add(constant.type).add(type_);
  key.add_all(Shape{batches_, columns_, depth_, run_, tile_}).add(is_shuffled_);
  return {key, round_up(byte_count(type_, size()), shader::kWidestAccess),
          [layout = *this, type = constant.type, data] { return layout.pack(type, data.view); }};
}

}  // namespace litejet::kernels
