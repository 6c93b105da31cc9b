#include "host/handles.h"

#include "base/text.h"
#include "host/op_names.h"
#include "host/op_params.h"
#include "host/subgraphs.h"

namespace litejet::host {
namespace {

std::string name_of(const VarHandleParams& params) {
  const std::string name = text("variable '{}'", params.name != nullptr ? params.name : "");
  const bool has_container = params.container != nullptr && *params.container != '\0';
  return has_container ? text("{} of '{}'", name, params.container) : name;
}

}  // namespace

std::map<int, std::string> find_handles(Context& context, std::map<int, std::string> given) {
  std::map<int, std::string> handles = std::move(given);
  for_each_model_node(context, [&](int, const Node& node, const Registration& registration) {
    // A loop that exchanges handles stays on the CPU, and so do all of their variables.
    const bool is_loop = registration.builtin_code == kWhileCode;
    for (int i = 0; is_loop && i < std::min(node.inputs->size, node.outputs->size); ++i) {
      const auto passed = handles.find(node.inputs->items()[static_cast<size_t>(i)]);
      const int output = node.outputs->items()[static_cast<size_t>(i)];
      if (passed != handles.end() && output != kAbsent) handles[output] = passed->second;
    }
    if (registration.builtin_code != kVarHandleCode || node.builtin_data == nullptr) return;
    for (const int tensor : node.outputs->items()) {
      if (tensor != kAbsent)
        handles[tensor] = name_of(*static_cast<const VarHandleParams*>(node.builtin_data));
    }
  });
  return handles;
}

}  // namespace litejet::host
