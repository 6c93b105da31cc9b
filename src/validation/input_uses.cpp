#include "validation/input_uses.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.h"
#include "runtime/schema.h"

namespace litejet::validation {
namespace {

using runtime::items;

enum class Role : uint8_t { Moved, Computed, Divisor, Compared, Unknown };

constexpr int kEvery = -1;

struct Operands {
  Role role;
  int position;
  std::string_view ops;  ///< With a space at each end
};

constexpr auto kOperands = std::to_array<Operands>({
    {Role::Moved, 0,
     " BROADCAST_TO CAST DEPTH_TO_SPACE DYNAMIC_UPDATE_SLICE EXPAND_DIMS GATHER GATHER_ND "
     "MIRROR_PAD PAD PADV2 REDUCE_MAX REDUCE_MIN RESHAPE REVERSE_V2 SLICE SPACE_TO_DEPTH SPLIT_V "
     "SQUEEZE STRIDED_SLICE TILE TOPK_V2 TRANSPOSE UNPACK "},
    {Role::Moved, 1, " DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP FILL SCATTER_ND SPLIT "},
    {Role::Moved, kEvery, " BITWISE_XOR CONCATENATION MAXIMUM MINIMUM PACK SELECT SELECT_V2 "},
    {Role::Divisor, 1, " DIV FLOOR_DIV FLOOR_MOD "},
    {Role::Computed, 0, " ABS CUMSUM DIV FLOOR_DIV FLOOR_MOD MEAN NEG RIGHT_SHIFT SIGN SUM "},
    {Role::Computed, kEvery, " ADD ADD_N MUL SQUARE SQUARED_DIFFERENCE SUB "},
    {Role::Compared, 0, " ARG_MAX ARG_MIN RANK SHAPE ZEROS_LIKE "},
    {Role::Compared, kEvery, " EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL "},
});

Role role_of(const std::string& op, int position) {
  const auto* const found = std::ranges::find_if(kOperands, [&](const Operands& row) {
    return (row.position == kEvery || row.position == position) &&
           contains(row.ops, text(" {} ", op));
  });
  return found != kOperands.end() ? found->role : Role::Unknown;
}

const schema::Tensor& tensor_at(const Model& model, int index) {
  return *runtime::subgraph(model).tensors()->Get(index);
}

int gather_axis(const Model& model, const schema::Operator& op) {
  const auto* const options = reinterpret_cast<const schema::GatherOptions*>(op.options());
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(model.bytes().data()),
                                 model.bytes().size());
  return options != nullptr && verifier.VerifyTable(options) ? options->axis() : 0;
}

/// Empty unless that operand is an index.
std::vector<int> index_ends(const Model& model, const schema::Operator& op, int position) {
  const std::string name = runtime::op_name(model, op);
  const std::vector<int> operands = items(op.inputs());
  if (operands.size() < 2 || std::ranges::min(operands) < 0) return {};
  const auto shape = [&](int tensor) {
    Shape sizes = items(tensor_at(model, tensor).shape());
    const Shape signature = items(tensor_at(model, tensor).shape_signature());
    for (size_t axis = 0; axis < std::min(sizes.size(), signature.size()); ++axis) {
      if (signature[axis] < 0) sizes[axis] = std::max(sizes[axis], kOpenSize);
    }
    return sizes;
  };
  const auto part = [](const Shape& sizes, int begin, int count) {
    const bool is_inside = begin >= 0 && count > 0 && count <= std::ssize(sizes) - begin;
    return is_inside ? Shape(sizes.begin() + begin, sizes.begin() + begin + count) : Shape();
  };
  const auto constant = [&](int tensor) {
    const ByteView data = runtime::data_of(model, tensor_at(model, tensor));
    Shape numbers(tensor_at(model, tensor).type() == schema::Type_Int32 ? data.size() / 4 : 0);
    if (!numbers.empty()) std::memcpy(numbers.data(), data.data(), numbers.size() * 4);
    return numbers;
  };
  const Shape own = shape(operands[position]);
  const int columns = own.empty() ? 1 : own.back();

  if (position == 0) {
    if (name == "EMBEDDING_LOOKUP") return part(shape(operands[1]), 0, 1);
    if (name == "ONE_HOT") return constant(operands[1]);
    if (name == "SCATTER_ND") return part(constant(operands.back()), 0, columns);
    return {};
  }
  Shape sizes = shape(operands[0]);
  if (name == "GATHER") {
    const int axis = gather_axis(model, op);
    return part(sizes, axis < 0 ? axis + static_cast<int>(sizes.size()) : axis, 1);
  }
  if (name == "GATHER_ND") return part(sizes, 0, columns);
  if (name != "DYNAMIC_UPDATE_SLICE" || position != 2) return {};
  // The op clamps a start, so the axis with the most room decides.
  const Shape update = shape(operands[1]);
  int room = 0;
  for (size_t axis = 0; axis < std::min(sizes.size(), update.size()); ++axis) {
    room = std::max(room, sizes[axis] - std::max(update[axis], 1));
  }
  return {room + 1};
}

/// Columns keep their own ends only while the input itself is the one index.
void add_ends(std::vector<int>& ends, std::vector<int> more, bool is_input_itself) {
  const bool keeps_columns = ends.empty() && is_input_itself;
  more.insert(more.end(), ends.begin(), ends.end());
  ends = keeps_columns ? more : std::vector{std::ranges::min(more)};
}

}  // namespace

InputUses uses_of(const Model& model, const TensorDetails& input) {
  const auto is_real = [](const TensorDetails& tensor) {
    return !holds_real_numbers(tensor) || element_type(tensor).kind == 'f' || tensor.scale != 0;
  };
  // Floats and narrow integers are mostly signals, which only a cast turns into indices.
  const bool follows_reals = !is_real(input) && element_type(input).size > 2;
  InputUses uses;
  std::set<int> reached{input.index};
  for (const schema::Operator* op : items(runtime::subgraph(model).operators())) {
    const std::vector<int> operands = items(op->inputs());
    for (int position = 0; position < std::ssize(operands); ++position) {
      const int tensor = operands[position];
      if (!reached.contains(tensor)) continue;
      const std::string name = runtime::op_name(model, *op);
      Role role = role_of(name, position);
      if (is_real(details_of(tensor_at(model, tensor)))) {
        if (role != Role::Moved && role != Role::Compared) {
          role = follows_reals ? Role::Computed : Role::Compared;
        }
      } else if (const std::vector<int> ends = index_ends(model, *op, position); !ends.empty()) {
        add_ends(uses.index_ends, ends, tensor == input.index);
        continue;
      }
      uses.may_be_size |= role == Role::Unknown;
      uses.is_divisor |= role == Role::Divisor;
      uses.is_computed_with |= role == Role::Computed || role == Role::Divisor || name == "CAST";
      if (role == Role::Unknown || role == Role::Compared) continue;
      for (const int result : items(op->outputs())) {
        if (result != host::kAbsent && tensor_at(model, result).type() != schema::Type_Bool) {
          reached.insert(result);
        }
      }
    }
  }
  return uses;
}

}  // namespace litejet::validation
