// A context is a member of the host's Subgraph. A few members later come the list of nodes, a flag,
// and the lists of inputs and outputs. That is no promised ABI, so nothing there is followed until
// the list of nodes has been found by its address and the other two have the expected lengths.
#include "host/subgraph_ends.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace litejet::host {
namespace {

/// A std::vector. libc++ can be built to keep a count in place of the end.
template <typename T>
struct HostVector {
  const T* begin;
  uintptr_t end_or_count;
  uintptr_t capacity;

  bool has_size(size_t count) const {
    return (begin != nullptr || count == 0) && capacity >= end_or_count &&
           (end_or_count == count ||
            end_or_count == reinterpret_cast<uintptr_t>(begin) + count * sizeof(T));
  }
};

struct Lists {
  HostVector<Node> nodes;
  bool is_consistent;
  HostVector<int> inputs;
  HostVector<int> outputs;
};

/// How far from a context's start the lists are looked for. A Subgraph goes on well past this.
constexpr size_t kReach = sizeof(Context) + 16 * sizeof(void*);
constexpr char kUnknownHost[] = "this host hides the order of its decomposition's inputs";

Lists lists_at(const Context& context, size_t offset) {
  Lists lists{};
  std::memcpy(&lists, reinterpret_cast<const std::byte*>(&context) + offset, sizeof(lists));
  return lists;
}

size_t offset_of_lists(Context& context) {
  const uintptr_t from_owner =
      reinterpret_cast<uintptr_t>(&context) - reinterpret_cast<uintptr_t>(context.implementation);
  Node* first = nullptr;
  Registration* registration = nullptr;
  require(
      from_owner <= kReach && context.get_node(&context, 0, &first, &registration) == Status::Ok,
      kUnknownHost);
  for (size_t offset = sizeof(Context); offset < kReach; offset += sizeof(void*)) {
    if (lists_at(context, offset).nodes.begin == first) return offset;
  }
  fail(kUnknownHost);
}

std::vector<int> read_tensors(const HostVector<int>& list, size_t count, const Context& context,
                              int lowest) {
  require(list.has_size(count), "its decomposition has other numbers of inputs and outputs");
  const std::vector<int> tensors(list.begin, list.begin + count);
  const auto exists = [&](int tensor) {
    return tensor >= lowest && tensor < static_cast<int>(context.tensor_count);
  };
  require(std::ranges::all_of(tensors, exists), "its decomposition lacks an input or an output");
  return tensors;
}

}  // namespace

SubgraphEnds subgraph_ends(Context& caller, const Context& callee, size_t inputs, size_t outputs) {
  const Lists lists = lists_at(callee, offset_of_lists(caller));
  return {read_tensors(lists.inputs, inputs, callee, kAbsent),
          read_tensors(lists.outputs, outputs, callee, 0)};
}

}  // namespace litejet::host
