#pragma once

#include "graph/graph.h"

namespace litejet::graph {

/// Whether a node's values can leave the range of 16-bit floats, given ordinary activations.
/// Squares, sums and exponentials can, and so can what follows them until something scales it back.
bool may_be_wide(const Graph& graph, const Node& node);

/// Marks as wide all that the logarithm of a power spectrum depends on. A quiet band is what is
/// left when large terms cancel, so in 16 bits it is mostly rounding, which the logarithm
/// magnifies.
void widen_log_spectra(Graph& graph);

}  // namespace litejet::graph
