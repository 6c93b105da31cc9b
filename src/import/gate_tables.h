// The logistic and tanh of an integer LSTM, as tables. The CPU approximates both in 16-bit fixed
// point, and a recurrence would pile up any difference from that.
#pragma once

#include "graph/ops.h"

namespace litejet::import {

// `x` is an int16 with so many bits before the point. The results have 15 bits after it.

graph::Tensor fixed_logistic(graph::Tensor x, int integer_bits);
graph::Tensor fixed_tanh(graph::Tensor x, int integer_bits);

}  // namespace litejet::import
