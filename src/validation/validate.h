// Compares a delegate's results with the CPU's.
#pragma once

#include "validation/layers.h"

namespace litejet::validation {

/// From the best to the worst.
enum class Agreement : uint8_t { Agrees, NotChecked, Differs };

/// On one signature, or on a first subgraph that has none.
struct Verdict {
  runtime::Signature signature;
  Samples samples;
  Agreement agreement = Agreement::NotChecked;
  std::string reason;  ///< Unless it agrees
  Metrics metrics;
  std::vector<OutputVerdict> outputs;
  LayerVerdicts layers;  ///< Only where the outputs leave doubt
};

/// Filled as far as validation got. All but the verdicts is of the first subgraph.
struct Findings {
  Samples golden;
  Samples actual;
  std::vector<double> times_us;
  int delegate_error = 0;
  std::unique_ptr<Runner> runner;
  std::vector<Verdict> verdicts;

  /// The first of the worst.
  const Verdict& worst() const;
  /// Why not all is well, in one line.
  std::string reason() const;
  /// Those of the other signatures have the signature's key and a slash in front.
  Metrics metrics() const;
};

/// On `samples` if there are any, or else the model's own, or else generated ones. A signature with
/// other inputs than the first subgraph's gets generated ones.
void validate(const Model& model, const Setup& setup, Samples samples, Findings& findings);

}  // namespace litejet::validation
