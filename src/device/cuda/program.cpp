#include <algorithm>

#include "device/cuda/recording.h"

namespace litejet::cuda {
namespace {

constexpr int kNotInterleaved = 0;
constexpr int kSwizzleOf64Bytes = 2;
constexpr int kSwizzleOf128Bytes = 3;
constexpr int kFetches128Bytes = 2;
constexpr int kFillsWithZeros = 0;

/// Drivers up to this one set a bit that must be clear for a small tensor, as NVIDIA's CUTLASS has
/// it.
constexpr int kLastMiscodingDriver = 13010;
constexpr int64_t kSmallTensorBytes = 1 << 17;
constexpr uint64_t kMiscodedBit = 1 << 21;

TensorMap encode(const Session& session, const TensorView& view, Pointer buffer) {
  std::array<uint64_t, TensorView::kMaxRank> sizes{};
  std::array<uint64_t, TensorView::kMaxRank> strides{};
  std::ranges::copy(view.sizes, sizes.begin());
  std::ranges::copy(view.byte_strides, strides.begin());
  const std::array<uint32_t, TensorView::kMaxRank> box{
      static_cast<uint32_t>(view.line_bytes / view.element_bytes),
      static_cast<uint32_t>(view.lines), 1, 1, 1};
  std::array<uint32_t, TensorView::kMaxRank> steps{1, 1, 1, 1, 1};
  const int type = view.element_bytes == 1 ? 0 : 1;
  const auto rank = static_cast<uint32_t>(view.rank);
  const Pointer start = buffer + static_cast<Pointer>(view.first_byte);
  const int swizzle = view.line_bytes == 64 ? kSwizzleOf64Bytes : kSwizzleOf128Bytes;

  const Api& api = session.api;
  TensorMap map;
  Result result = 0;
  if (view.is_windowed()) {
    std::array<int, 2> first{};
    std::array<int, 2> last{};
    for (size_t axis = 0; axis < 2; ++axis) {
      first[axis] = static_cast<int>(view.sweeps[axis].first);
      last[axis] = static_cast<int>(view.sweeps[axis].last);
      steps[axis + 1] = static_cast<uint32_t>(view.sweeps[axis].step);
    }
    result = api.cuTensorMapEncodeIm2col(
        &map, type, rank, start, sizes.data(), &strides[1], first.data(), last.data(), box[0],
        box[1], steps.data(), kNotInterleaved, swizzle, kFetches128Bytes, kFillsWithZeros);
  } else {
    result = api.cuTensorMapEncodeTiled(&map, type, rank, start, sizes.data(), &strides[1],
                                        box.data(), steps.data(), kNotInterleaved, swizzle,
                                        kFetches128Bytes, kFillsWithZeros);
  }
  api.check(result, "describe a tensor");
  int64_t extent = 0;
  for (size_t axis = 0; axis < rank; ++axis)
    extent += (view.sizes[axis] - 1) * view.byte_strides[axis];
  if (session.driver_version <= kLastMiscodingDriver &&
      extent + view.element_bytes < kSmallTensorBytes)
    map.opaque[1] &= ~kMiscodedBit;
  return map;
}

}  // namespace

CudaProgram::CudaProgram(const Session& session, const Source& source, Bytes binary)
    : session_(session), binary_(std::move(binary)), views_(source.views) {
  const Api& api = session.api;
  const CurrentContext current(api, session.context);
  api.check(api.cuModuleLoadData(&module_, binary_.data()), "load a kernel");
  Result result = api.cuModuleGetFunction(&launch_.function, module_, source.name.c_str());
  if (result == 0) {
    result = api.cuFuncSetAttribute(launch_.function, kFunctionMaxDynamicSharedBytes,
                                    source.shared_bytes);
  }
  if (result != 0) api.cuModuleUnload(module_);
  api.check(result, "prepare a kernel");
  launch_.block[0] = static_cast<unsigned>(source.threads);
  launch_.shared_bytes = static_cast<unsigned>(source.shared_bytes);
}

CudaProgram::~CudaProgram() {
  const CurrentContext current(session_.api, session_.context, std::nothrow);
  session_.api.cuModuleUnload(module_);
}

std::vector<TensorMap> CudaProgram::tensor_maps(std::span<const Pointer> arguments) const {
  std::vector<TensorMap> maps;
  maps.reserve(views_.size());
  for (const TensorView& view : views_)
    maps.push_back(encode(session_, view, arguments[static_cast<size_t>(view.buffer)]));
  return maps;
}

}  // namespace litejet::cuda
