#include "graph/loop_body.h"

#include <algorithm>
#include <map>

namespace litejet::graph {
namespace {

/// Products hoisted out of a loop keep the results of all steps, so there is a bound on those.
constexpr int64_t kMaxHoistedElements = 1 << 26;

/// Constants, and the expressions of constants that a kernel computes where it reads them.
std::vector<bool> find_static(const Graph& graph) {
  std::vector<bool> is_static(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    is_static[id] = graph[id].is<Constant, Iota, Map, Cast, Reshape, Strided, Pad, Concat>() &&
                    std::ranges::all_of(graph[id].inputs, [&](NodeId x) { return is_static[x]; });
  }
  return is_static;
}

class BodyWriter {
 public:
  BodyWriter(const Loop& loop, const std::vector<Carry>& carries, const std::vector<bool>& inside)
      : loop_(loop),
        carries_(carries),
        inside_(inside),
        outer_(carries.front().initial.graph()),
        is_static_(find_static(outer_)) {}

  /// Gives the body, and the inputs of its Loop.
  std::pair<Graph, Tensors> run() {
    for (const Carry& carry : carries_) copies_[carry.current.id()] = add_input(carry.initial);
    const std::vector<bool> is_needed = find_needed();
    for (NodeId id = 0; id < is_needed.size(); ++id) {
      if (is_needed[id] && !copies_.contains(id)) copies_[id] = bring_in(id);
    }
    for (const Carry& carry : carries_) add_output(carry);
    return {std::move(body_), std::move(inputs_)};
  }

 private:
  /// A kernel reads through views and constant expressions, so those need no memory outside.
  bool is_copied(NodeId id) const {
    return inside_[id] || is_static_[id] || outer_[id].is<Reshape, Strided>();
  }

  /// The Gather by which a product takes its rows, step by step, from a tensor outside the loop.
  const Node* hoistable_gather(NodeId id) const {
    const Node& product = outer_[id];
    if (!product.is<MatMul>() || product.shape[0] != 1 || inside_[product.inputs[1]])
      return nullptr;
    const Node* rows = &outer_[product.inputs[0]];
    const int64_t depth = rows->shape.back();
    while (rows->is<Reshape>()) rows = &outer_[rows->inputs[0]];
    if (!rows->is<Gather>() || inside_[rows->inputs[0]] || rows->shape[3] % depth != 0)
      return nullptr;
    const Node& sequence = outer_[rows->inputs[0]];
    // A constant that a loop of unknown length reads is a table, such as an embedding.
    const bool reads_most = sequence.shape[2] <= 2 * loop_.steps * rows->shape[2] &&
                            !(loop_.is_conditional && is_static_[rows->inputs[0]]);
    const bool fits = sequence.size() / depth * product.shape[2] <= kMaxHoistedElements;
    return loop_.steps > 1 && reads_most && fits ? rows : nullptr;
  }

  std::vector<bool> find_needed() const {
    std::vector<bool> is_needed(inside_.size());
    for (const Carry& carry : carries_) is_needed[carry.next.id()] = true;
    for (NodeId id = is_needed.size(); id-- > 0;) {
      if (!is_needed[id] || !is_copied(id)) continue;
      if (const Node* gather = hoistable_gather(id)) {
        is_needed[gather->inputs[1]] = true;
      } else {
        for (const NodeId input : outer_[id].inputs) is_needed[input] = true;
      }
    }
    return is_needed;
  }

  Tensor add_input(Tensor outside) {
    inputs_.push_back(outside);
    body_.set_origin(outside.node().origin);
    return body_.add_input(outside.type(), outside.shape());
  }

  Tensor bring_in(NodeId id) {
    if (!is_copied(id)) return add_input({&outer_, id});
    Node node = outer_[id];
    if (const Node* gather = hoistable_gather(id)) return hoist(node, *gather);
    for (NodeId& input : node.inputs) input = copies_.at(input).id();
    return body_.append(std::move(node));
  }

  /// Multiplies all the rows before the loop, and has each step gather its results.
  Tensor hoist(const Node& product, const Node& gather) {
    const Tensor sequence(&outer_, gather.inputs[0]);
    const Tensor weights(&outer_, product.inputs[1]);
    const Tensor rows = reshape(sequence, {1, -1, weights.size(2)});
    const Tensor all = add_input(outer_.add(product.primitive, {rows, weights}, product.type,
                                            {1, rows.size(1), weights.size(1)}));
    const Tensor by_step = reshape(all, {sequence.size(0), sequence.size(1), sequence.size(2), -1});
    Shape shape = gather.shape;
    shape[3] = by_step.size(3);
    return reshape(body_.add(Gather{}, {by_step, copies_.at(gather.inputs[1])}, all.type(), shape),
                   product.shape);
  }

  /// Only its own input may be updated in place. A constant needs a kernel to write it.
  void add_output(const Carry& carry) {
    Tensor next = copies_.at(carry.next.id());
    NodeId old = next.id();
    while (body_[old].is<Update>()) old = body_[old].inputs[0];
    if (next.node().is<Constant>() ||
        (body_[old].is<Input>() && old != copies_.at(carry.current.id()).id()))
      next = body_.append({Reshape{}, {next.id()}, next.type(), next.shape(), next.node().origin});
    body_.set_origin(next.node().origin);
    body_.add_output(next);
  }

  const Loop& loop_;
  const std::vector<Carry>& carries_;
  const std::vector<bool>& inside_;
  Graph& outer_;
  std::vector<bool> is_static_;
  Graph body_;
  Tensors inputs_;
  std::map<NodeId, Tensor> copies_;
};

}  // namespace

std::vector<bool> find_varying(const std::vector<Carry>& carries) {
  const Graph& graph = carries.front().current.graph();
  std::vector<bool> varies(graph.size());
  for (const Carry& carry : carries) varies[carry.current.id()] = true;
  for (NodeId id = std::ranges::find(varies, true) - varies.begin(); id < graph.size(); ++id) {
    for (const NodeId input : graph[id].inputs) varies[id] = varies[id] || varies[input];
  }
  return varies;
}

Tensors add_loop(Loop loop, const std::vector<Carry>& carries, const std::vector<bool>& inside) {
  Graph& graph = carries.front().initial.graph();
  auto [body, inputs] = BodyWriter(loop, carries, inside).run();
  loop.body = std::make_shared<const Graph>(std::move(body));
  const Tensor node = graph.add(std::move(loop), inputs, Type::Bool, {});
  Tensors results;
  for (const Carry& carry : carries) {
    results.push_back(
        graph.add(Carried{results.size()}, {node}, carry.initial.type(), carry.initial.shape()));
  }
  return results;
}

}  // namespace litejet::graph
