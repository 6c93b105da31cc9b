#include "host/subgraphs.h"

#include "base/error.h"

namespace litejet::host {

void for_each_node(Context& context,
                   const std::function<void(int index, const Node&, const Registration&)>& visit) {
  const IntArray* plan = nullptr;
  require(context.get_execution_plan(&context, &plan) == Status::Ok,
          "the host gave no execution plan");
  for (const int index : plan->items()) {
    Node* node = nullptr;
    Registration* registration = nullptr;
    require(context.get_node(&context, index, &node, &registration) == Status::Ok,
            "the host has no node {}", index);
    visit(index, *node, *registration);
  }
}

const Context* sibling(Context& context, int index) {
  Context* found = nullptr;
  require(context.acquire_subgraph(&context, index, &found) == Status::Ok,
          "the host has no subgraph {}", index);
  // Releasing its own would end the delegate's access to that.
  if (found != &context) context.release_subgraph(&context, index);
  return found;
}

}  // namespace litejet::host
