#include "import/attention_scores.h"

#include <algorithm>
#include <array>
#include <map>

#include "host/int_array.h"
#include "import/op.h"

namespace litejet::import {
namespace {

constexpr std::array<std::string_view, 7> kScoreSteps{"ADD",  "DIV",    "MUL",      "SUB",
                                                      "TANH", "SELECT", "SELECT_V2"};

struct Score {
  int made_of = host::kAbsent;
  bool follows_softmax = false;
};

}  // namespace

std::set<int> find_attention_scores(host::Context& context) {
  std::map<int, int> readers;
  host::for_each_node(context, [&](int /*index*/, const host::Node& node, const auto& /*op*/) {
    for (const int input : node.inputs->items()) ++readers[input];
  });
  std::map<int, Score> open;
  std::set<int> scores;
  host::for_each_node(context, [&](int /*index*/, const host::Node& node, const auto& op) {
    const auto inputs = node.inputs->items();
    if (inputs.empty() || node.outputs->items().size() != 1) return;
    const int output = node.outputs->items()[0];
    const std::string name = op_name(node, op);
    const auto read = std::ranges::find_if(
        inputs, [&](int input) { return open.contains(input) && readers[input] == 1; });
    const bool is_weighed = read != inputs.end() && open[*read].follows_softmax;
    if (name == "BATCH_MATMUL") {
      const bool is_mixed = is_weighed && read == inputs.begin();
      for (int score = is_mixed ? *read : host::kAbsent; score != host::kAbsent;
           score = open[score].made_of)
        scores.insert(score);
      open[output] = {};
    } else if (read != inputs.end() && name == "RESHAPE") {
      open[output] = {*read, is_weighed};
    } else if (read != inputs.end() && !is_weighed &&
               (name == "SOFTMAX" || std::ranges::count(kScoreSteps, name) > 0)) {
      open[output] = {*read, name == "SOFTMAX"};
    }
  });
  return scores;
}

}  // namespace litejet::import
