#include "host/op_versions.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace litejet::host {
namespace {

struct Version {
  int number;
  std::string_view ops;
};

/// Those of ai-edge-litert 2.3, and of MediaPipe. Before raising one, read what the new version
/// adds in the converter's op_version.cc.
constexpr auto kNewest = std::to_array<Version>({
    {2,
     "COS DEPTH_TO_SPACE DIV EXP FAKE_QUANT FLOOR_MOD GREATER L2_NORMALIZATION LEAKY_RELU "
     "LESS_EQUAL LOG "
     "LOG_SOFTMAX RANGE REDUCE_PROD SELECT_V2 SIGN SIN SPACE_TO_DEPTH SQRT SQUARED_DIFFERENCE "
     "SQUEEZE SUM Landmarks2TransformMatrix TransformLandmarks TransformTensorBilinear"},
    {3,
     "ARG_MAX ARG_MIN AVERAGE_POOL_2D FLOOR_DIV GELU GREATER_EQUAL LESS LOGISTIC MAX_POOL_2D "
     "MEAN MIRROR_PAD REDUCE_MAX REDUCE_MIN RELU RELU6 RSQRT SPARSE_TO_DENSE SPLIT_V TANH TILE "
     "TOPK_V2 "
     "BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN RNN UNIDIRECTIONAL_SEQUENCE_RNN"},
    {4,
     "BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_TO LSTM MAXIMUM MINIMUM NOT_EQUAL "
     "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SELECT SOFTMAX SPACE_TO_BATCH_ND "
     "SVDF UNIDIRECTIONAL_SEQUENCE_LSTM"},
    {5, "ABS EMBEDDING_LOOKUP EQUAL FILL PACK SPLIT SUB TRANSPOSE_CONV"},
    {6, "ADD DYNAMIC_UPDATE_SLICE GATHER_ND PAD PADV2 QUANTIZE UNPACK"},
    {7, "CONCATENATION DEPTHWISE_CONV_2D"},
    {8, "CONV_2D GATHER MUL SLICE STRIDED_SLICE"},
    {9, "CAST DEQUANTIZE TRANSPOSE"},
    {14, "FULLY_CONNECTED"},
});

}  // namespace

int newest_known_version(std::string_view op_name) {
  for (const auto& [number, ops] : kNewest) {
    if (std::ranges::count(split(ops, ' '), op_name) > 0) return number;
  }
  return 1;
}

}  // namespace litejet::host
