#include <map>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "base/parallel.h"
#include "device/cuda/ferry.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda/recording.h"
#include "device/joined_binaries.h"
#include "device/quirks.h"

namespace litejet {
namespace cuda {

void Api::check(Result result, const char* action) const {
  if (result == 0) return;
  const char* description = nullptr;
  cuGetErrorString(result, &description);
  fail("CUDA could not {}: {} (error {})", action, description != nullptr ? description : "unknown",
       result);
}

namespace {

constexpr int64_t kMaxHostWriteBytes = int64_t{256} * 1024;

class CudaDevice final : public Device {
 public:
  CudaDevice(const Api& api, DeviceInfo info, int driver_version)
      : info_(std::move(info)), session_{.api = api, .driver_version = driver_version} {
    int handle = 0;
    api.check(api.cuDeviceGet(&handle, info_.index), "find the device");
    const auto attribute = [&](int which) {
      int value = 0;
      api.check(api.cuDeviceGetAttribute(&value, which, handle), "query the device");
      return value;
    };
    architecture_ = attribute(kComputeCapabilityMajor) * 10 + attribute(kComputeCapabilityMinor);
    capabilities_ = cuda_capabilities(architecture_, attribute(kMultiprocessorCount),
                                      attribute(kMaxSharedBytesOptIn));
    capabilities_.max_host_write_bytes = kMaxHostWriteBytes;
    session_.overlaps_kernels = architecture_ >= 90 && api.add_edges != nullptr;
    session_.cache_bytes = attribute(kCacheBytes);
    session_.has_loops_in_graphs = driver_version >= 12040 && api.create_condition != nullptr;
    // The primary context is the one that other libraries in the process use too.
    api.check(api.cuDevicePrimaryCtxRetain(&session_.context, handle), "create a context");
  }

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    const Nvrtc& compiler = nvrtc();
    Programs programs(sources.size());
    const size_t ferries = session_.ferries.is_known() ? 0 : 1;
    parallel_for(sources.size() + ferries, [&](size_t i) {
      if (i == sources.size()) return session_.ferries.set(compiler.compile(ferry_source()));
      programs[i] =
          std::make_shared<CudaProgram>(session_, sources[i], compiler.compile(sources[i]));
    });
    return programs;
  }

  /// The first is joined to the ferries' binary.
  std::vector<Bytes> save(const Programs& programs) override {
    std::vector<Bytes> binaries;
    for (const auto& program : programs) {
      const Bytes& own = static_cast<const CudaProgram&>(*program).binary();
      binaries.push_back(binaries.empty() ? joined(session_.ferries.get(), own) : own);
    }
    return binaries;
  }

  Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) override {
    Programs programs;
    for (size_t i = 0; i < sources.size(); ++i) {
      const auto [ferries, own] =
          i == 0 ? split_joined(binaries[i]) : std::pair(ByteView(), binaries[i]);
      programs.push_back(
          std::make_shared<CudaProgram>(session_, sources[i], Bytes(own.begin(), own.end())));
      if (i == 0) session_.ferries.set(ferries);
    }
    return programs;
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) override {
    return cuda::allocate(session_, bytes, contents);
  }

  std::unique_ptr<Recording> record(const Commands& commands, Programs programs) override {
    return cuda::record(session_, commands, std::move(programs));
  }

  void check(const Buffer& buffer, bool /*is_written*/) override {
    const Api& api = session_.api;
    const CurrentContext current(api, session_.context);
    // For a pointer that CUDA does not know, these stay zero.
    unsigned type = 0;
    int device = 0;
    Pointer start = 0;
    size_t size = 0;
    std::array attributes{kPointerMemoryType, kPointerDevice, kPointerRangeStart,
                          kPointerRangeSize};
    std::array<void*, attributes.size()> answers{&type, &device, &start, &size};
    api.check(api.cuPointerGetAttributes(attributes.size(), attributes.data(), answers.data(),
                                         buffer.handle),
              "describe a pointer");
    require(type == kDeviceMemory, "the pointer is not to the memory of a CUDA device");
    require(device == info_.index,
            "the pointer is on CUDA device {}, and the delegate on device {}", device, info_.index);
    require_holds(static_cast<int64_t>(start + size - buffer.handle), buffer);
  }

 private:
  /// Loaded on first use: it is large, and a start from the cache does not need it.
  const Nvrtc& nvrtc() {
    const std::lock_guard lock(mutex_);
    if (!nvrtc_) nvrtc_.emplace(session_.driver_version / 1000, architecture_);
    return *nvrtc_;
  }

  DeviceInfo info_;
  Session session_;
  int architecture_ = 0;
  std::mutex mutex_;
  std::optional<Nvrtc> nvrtc_;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver() {
    api_.check(api_.cuInit(0), "start");
    api_.check(api_.cuDriverGetVersion(&version_), "tell its version");
    api_.check(api_.cuDeviceGetCount(&count_), "count its devices");
  }

  int device_count() const override { return count_; }

  DeviceInfo describe(int index) override {
    int handle = 0;
    std::array<char, 256> name{};
    api_.check(api_.cuDeviceGet(&handle, index), "find the device");
    api_.check(api_.cuDeviceGetName(name.data(), name.size() - 1, handle), "name the device");
    return {Backend::Cuda, index, name.data(),
            text("CUDA {}.{}", version_ / 1000, version_ % 1000 / 10)};
  }

  Device& open(int index) override {
    return devices_.try_emplace(index, api_, describe(index), version_).first->second;
  }

 private:
  Api api_;
  int version_ = 0;
  int count_ = 0;
  std::map<int, CudaDevice> devices_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Driver> load_cuda() { return std::make_unique<cuda::CudaDriver>(); }

}  // namespace litejet
