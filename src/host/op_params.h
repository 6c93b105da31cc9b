// The attributes of builtin ops. Each struct stops at the last field that TensorFlow Lite 2.14 has,
// since reading further would overrun that host's allocation.
#pragma once

#include <array>
#include <cstdint>

namespace litejet::host {

enum class Padding : int { Same = 1, Valid = 2 };
enum class Activation : int { None, Relu, ReluN1To1, Relu6, Tanh, SignBit, Sigmoid };
enum class Combiner : int { Sum, Mean, RootOfSquares };
enum class MirrorMode : int { Reflect = 1, Symmetric = 2 };

/// The start of every windowed op's attributes.
struct StrideParams {
  Padding padding;
  int stride_width;
  int stride_height;
};

struct ConvParams {
  StrideParams strides;
  Activation activation;
  int dilation_width;
  int dilation_height;
};

struct Conv3dParams {
  StrideParams strides;
  int stride_depth;
  int dilation_width;
  int dilation_height;
  int dilation_depth;
  Activation activation;
};

struct DepthwiseParams {
  StrideParams strides;
  int multiplier;
  Activation activation;
  int dilation_width;
  int dilation_height;
};

struct TransposeConvParams {
  StrideParams strides;
  Activation activation;
};

struct PoolParams {
  StrideParams strides;
  int filter_width;
  int filter_height;
  Activation activation;
};

struct FullyConnectedParams {
  Activation activation;
  int weights_format;
  bool keeps_dims;
};

struct BatchMatMulParams {
  bool transposes_left;
  bool transposes_right;
};

struct ConcatenationParams {
  int axis;
  Activation activation;
};

struct LocalResponseNormParams {
  int radius;
  float bias;
  float alpha;
  float beta;
};

struct LstmCellParams {
  Activation activation;
  float cell_clip;
  float projection_clip;
};

struct LstmParams {
  LstmCellParams cell;
  int is_basic;
};

struct SequenceLstmParams {
  LstmCellParams cell;
  bool is_time_major;
};

struct BidirectionalLstmParams {
  LstmCellParams cell;
  bool merges_outputs;
  bool is_time_major;
};

struct SequenceRnnParams {
  bool is_time_major;
  Activation activation;
};

struct BidirectionalRnnParams {
  bool is_time_major;
  Activation activation;
  bool merges_outputs;
};

struct SvdfParams {
  int rank;
  Activation activation;
};

struct ResizeParams {
  bool aligns_corners;
  bool has_half_pixel_centers;
};

/// Of RESHAPE and SQUEEZE.
struct DimensionsParams {
  std::array<int, 8> values;
  int count;
};

struct GatherParams {
  int axis;
  int batch_dims;
};

/// Of PACK and UNPACK.
struct PackParams {
  int count;
  int axis;
};

struct StridedSliceParams {
  int begin_mask;
  int end_mask;
  int ellipsis_mask;
  int new_axis_mask;
  int shrink_axis_mask;
  bool end_is_offset;
};

struct VarHandleParams {
  const char* container;
  const char* name;
};

struct CaseParams {
  std::array<int, 20> subgraphs;
  uint32_t count;
};

struct BucketizeParams {
  int count;
  const float* boundaries;
};

struct FakeQuantParams {
  float min;
  float max;
  int bits;
  bool has_narrow_range;
};

struct ReverseSequenceParams {
  int axis;
  int batch_axis;
};

struct CumsumParams {
  bool is_exclusive;
  bool is_reversed;
};

struct CompositeParams {
  const char* name;
  int subgraph;
};

}  // namespace litejet::host
