// Quantized arithmetic, rounded as the stock reference kernels round it.
#pragma once

#include "import/activation.h"

namespace litejet::import {

Tensor dequantize(Tensor stored, const Quantization& quantization);
Tensor quantize(Tensor real, const TensorInfo& output);

/// The nearest Int32, with ties away from zero.
Tensor round_to_int(Tensor x, graph::Cast conversion = {});

/// Stored values less their zero point.
Tensor centered(Tensor stored, const TensorInfo& info);

/// Int32 values times one factor, or one for each index of the last axis, in 31-bit fixed point.
/// A result beyond 2^29 is only sure to be beyond it.
Tensor rescale(Tensor x, const std::vector<double>& factors);
/// The same for Int64 values, rounded once, with factors of only `bits` bits.
Tensor rescale_long(Tensor x, const std::vector<double>& factors, int bits);

/// Adds the output's zero point to centered values, and clamps them to its type and to `bounds`.
Tensor saturate(Tensor centered, const TensorInfo& output,
                Bounds bounds = bounds_of(host::Activation::None));

Tensor requantize(Tensor stored, const TensorInfo& input, const TensorInfo& output,
                  Bounds bounds = bounds_of(host::Activation::None));

}  // namespace litejet::import
