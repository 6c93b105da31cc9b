#include "import/variables.h"

#include <algorithm>
#include <set>

#include "import/decomposition.h"

namespace litejet::import {

std::string initialiser_name(int subgraph) { return text("initialiser {}", subgraph); }

std::vector<VariableUse> variable_uses(const Op& op) {
  std::vector<VariableUse> uses;
  for_each_inlined(op, [&](const Op& part) {
    if (const std::optional<VariableUse>& use = part.variable()) uses.push_back(*use);
  });
  return uses;
}

bool uses_variables(const Ops& ops) {
  return std::ranges::any_of(ops, [](const auto& op) { return !variable_uses(*op).empty(); });
}

VariableFlow::VariableFlow(const Ops& ops) {
  std::set<std::string> known;
  for (const auto& op : ops) {
    // What is inlined may not run, and then it leaves the value that it found.
    const bool is_certain = op->variable().has_value();
    for (const VariableUse& use : variable_uses(*op)) {
      if (use.access == VariableUse::Access::Initialises) {
        initialisers.push_back(op);
        break;
      }
      if (use.access == VariableUse::Access::Names) continue;
      const bool is_write = use.access == VariableUse::Access::Writes;
      if (known.insert(use.name).second && !(is_write && is_certain))
        read.push_back({use, is_certain});
      if (is_write && std::ranges::count(written, use.name, &VariableUse::name) == 0)
        written.push_back(use);
    }
  }
}

}  // namespace litejet::import
