// The values of one interpreter's resource variables, on the device.
#pragma once

#include <set>

#include "plan/executable.h"

namespace litejet {

struct Variable {
  std::optional<Type> type;  ///< Nothing until it is assigned
  Shape shape;
  std::shared_ptr<Memory> memory;
  std::shared_ptr<Memory> spare;  ///< A call writes this, and the two swap if it succeeds
};

/// What the claims of an interpreter's subgraphs have agreed on.
struct VariableHomes {
  std::set<std::string> on_cpu;
  std::set<const void*> called;  ///< The subgraphs that the host itself may run
  bool is_settled = false;
};

struct Variables {
  void add_to(Holdings& holdings) const;

  const VariableHomes homes;
  const std::shared_ptr<Device> device;  ///< Declared before its memory, so that it outlasts that
  std::map<std::string, Variable> values;
  std::set<std::string> initialised;
  mutable std::mutex mutex;  ///< Guards changes to the values against `add_to`
};

}  // namespace litejet
