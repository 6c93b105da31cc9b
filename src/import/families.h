// Every op that Litejet takes. docs/ops.md is generated from this.
#pragma once

#include "import/op.h"

namespace litejet::import {

const std::vector<OpFamily>& families();

/// Throws if there is no such op.
std::pair<const OpFamily&, const OpEntry&> find_op(const std::string& name, int builtin_code);

OpFamily unary_ops();
OpFamily binary_ops();
OpFamily bit_ops();
OpFamily conversion_ops();
OpFamily shape_ops();
OpFamily movement_ops();
OpFamily slicing_ops();
OpFamily indexing_ops();
OpFamily windowed_indexing_ops();
OpFamily spreading_ops();
OpFamily segment_ops();
OpFamily searching_ops();
OpFamily selection_ops();
OpFamily reduction_ops();
OpFamily ordering_ops();
OpFamily convolution_ops();
OpFamily matmul_ops();
OpFamily pooling_ops();
OpFamily window_ops();
OpFamily resize_ops();
OpFamily normalization_ops();
OpFamily recurrent_ops();
OpFamily spectral_ops();
OpFamily audio_ops();
OpFamily detection_ops();
OpFamily landmark_ops();
OpFamily variable_ops();
OpFamily control_flow_ops();
OpFamily composite_ops();

}  // namespace litejet::import
