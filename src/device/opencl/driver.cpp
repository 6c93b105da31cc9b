#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "device/adoption.h"
#include "device/cuda/assembler.h"
#include "device/opencl/recording.h"
#include "device/quirks.h"

namespace litejet {
namespace opencl {
namespace {

// From the extension cl_nv_device_attribute_query.
constexpr cl_device_info kComputeCapabilityMajor = 0x4000;
constexpr cl_device_info kComputeCapabilityMinor = 0x4001;
/// From cl_intel_required_subgroup_size.
constexpr cl_device_info kSubgroupSizes = 0x4108;
/// From cl_khr_icd: a loader's answer when no driver is installed.
constexpr cl_int kNoPlatform = -1001;

DeviceInfo describe_device(const Api& api, cl_device_id device, int index) {
  const auto get = [&](cl_device_info which) {
    return query_text(api.clGetDeviceInfo, device, which);
  };
  const std::string platform =
      query_text(api.clGetPlatformInfo,
                 query_value<cl_platform_id>(api.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
                 cl_platform_info{CL_PLATFORM_VERSION});
  const auto type = query_value<cl_device_type>(api.clGetDeviceInfo, device, CL_DEVICE_TYPE);
  return {Backend::OpenCl, index, get(CL_DEVICE_NAME),
          text("{} ({})", get(CL_DRIVER_VERSION), platform), (type & CL_DEVICE_TYPE_CPU) != 0};
}

class ClDevice final : public Device {
 public:
  /// Makes a context, unless it is given the caller's.
  ClDevice(const Api& api, cl_device_id device, int index, cl_context adopted = nullptr)
      : info_(describe_device(api, device, index)),
        session_{api, device, adopted, info_.is_software} {
    const std::string language =
        query_text(api.clGetDeviceInfo, device, cl_device_info{CL_DEVICE_OPENCL_C_VERSION});
    require(!language.starts_with("OpenCL C 1.0") && !language.starts_with("OpenCL C 1.1"),
            "it offers {}, and 1.2 is needed", language);
    read_capabilities();
    if (capabilities_.ieee_floats) options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    cl_int status = CL_SUCCESS;
    if (adopted != nullptr) {
      status = api.clRetainContext(adopted);
    } else {
      session_.context = api.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    }
    opencl::check(status, "create a context");
  }

  ~ClDevice() override { session_.api.clReleaseContext(session_.context); }

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    return build_all(sources, [&](size_t i, cl_int* status) {
      const char* code = sources[i].code.c_str();
      return session_.api.clCreateProgramWithSource(session_.context, 1, &code, nullptr, status);
    });
  }

  std::vector<Bytes> save(const Programs& programs) override {
    std::vector<Bytes> binaries(programs.size());
    parallel_for(programs.size(), [&](size_t i) {
      binaries[i] = static_cast<const ClProgram&>(*programs[i]).binary();
    });
    if (capabilities_.dialect != Dialect::OpenClWithPtx) return binaries;
    // NVIDIA's binary is PTX, which each load would compile again. It also loads machine code.
    try {
      return cuda::assemble(binaries, ptx_architecture());
    } catch (const Error&) {
      return binaries;
    }
  }

  Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) override {
    return build_all(sources, [&](size_t i, cl_int* status) {
      const size_t size = binaries[i].size();
      const auto* data = reinterpret_cast<const unsigned char*>(binaries[i].data());
      return session_.api.clCreateProgramWithBinary(session_.context, 1, &session_.device, &size,
                                                    &data, nullptr, status);
    });
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) override {
    return opencl::allocate(session_, bytes, contents);
  }

  std::unique_ptr<Recording> record(const Commands& commands, Programs programs) override {
    return opencl::record(session_, commands, std::move(programs));
  }

  void check(const Buffer& buffer, bool is_written) override {
    const auto query = session_.api.clGetMemObjectInfo;
    const auto memory = reinterpret_cast<cl_mem>(buffer.handle);
    require(query_value<cl_context>(query, memory, CL_MEM_CONTEXT) == session_.context,
            "the buffer belongs to another context; give that to LitejetDelegateUseOpenClContext");
    require(query_value<cl_mem_object_type>(query, memory, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER,
            "the memory object is an image, not a buffer");
    // Kernels may read an output that they have written.
    const auto flags = query_value<cl_mem_flags>(query, memory, CL_MEM_FLAGS);
    require((flags & CL_MEM_WRITE_ONLY) == 0,
            "the buffer is CL_MEM_WRITE_ONLY, and kernels read it");
    require(!is_written || (flags & CL_MEM_READ_ONLY) == 0,
            "the buffer is CL_MEM_READ_ONLY, and kernels write it");
    require_holds(static_cast<int64_t>(query_value<size_t>(query, memory, CL_MEM_SIZE)), buffer);
  }

 private:
  template <typename T>
  T get(cl_device_info which) const {
    return query_value<T>(session_.api.clGetDeviceInfo, session_.device, which);
  }

  int ptx_architecture() const {
    return static_cast<int>(get<cl_uint>(kComputeCapabilityMajor) * 10 +
                            get<cl_uint>(kComputeCapabilityMinor));
  }

  bool has_full_profile() const {
    return query_text(session_.api.clGetDeviceInfo, session_.device,
                      cl_device_info{CL_DEVICE_PROFILE}) == "FULL_PROFILE";
  }

  /// The embedded profile allows looser library functions.
  bool has_ieee_floats() const {
    constexpr cl_device_fp_config kNeeded =
        CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return (get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & kNeeded) == kNeeded &&
           has_full_profile();
  }

  void read_extensions(std::string_view extensions) {
    const auto query = session_.api.clGetDeviceInfo;
    // Khronos's subgroups do not tell their size until a kernel has been compiled.
    if (contains(extensions, "cl_intel_subgroups") &&
        contains(extensions, "cl_intel_required_subgroup_size")) {
      const auto sizes = query_list<size_t>(query, session_.device, kSubgroupSizes);
      if (!sizes.empty()) capabilities_.subgroup_size = static_cast<int>(std::ranges::min(sizes));
    }
    capabilities_.byte_dot = contains(extensions, "cl_arm_integer_dot_product_int8");
    if (!capabilities_.byte_dot && contains(extensions, "cl_khr_integer_dot_product") &&
        query_text(query, session_.device, cl_device_info{CL_DEVICE_VERSION})
            .starts_with("OpenCL 3.")) {
      capabilities_.byte_dot = true;
      options_ = "-cl-std=CL3.0 -w";
    }
  }

  void read_capabilities() {
    const std::string extensions = query_text(session_.api.clGetDeviceInfo, session_.device,
                                              cl_device_info{CL_DEVICE_EXTENSIONS});
    const bool has_ptx = contains(extensions, "cl_nv_device_attribute_query");
    capabilities_ = {
        // Mobile compilers reach their stated limit only for kernels with few registers.
        .max_threads = static_cast<int>(
            std::min<size_t>(get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), has_ptx ? 512 : 256)),
        .max_shared_bytes =
            static_cast<int>(std::min<cl_ulong>(get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), 1 << 16)) -
            64,
        .max_buffers = 16,
        .max_buffer_bytes = static_cast<int64_t>(
            std::min(get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), cl_ulong{1} << 33)),
        .compute_units = static_cast<int>(get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
        .ieee_floats = has_ieee_floats(),
        .exact_arithmetic = true,
        .long_integers = has_full_profile() || contains(extensions, "cles_khr_int64"),
        .rounds_halves = true,
        .narrow_stores = true,
        .half_arithmetic = contains(extensions, "cl_khr_fp16"),
        .runs_on_cpu = info_.is_software};
    if (has_ptx) {
      capabilities_.dialect = Dialect::OpenClWithPtx;
      add_ptx_capabilities(ptx_architecture(), capabilities_);
    } else {
      read_extensions(extensions);
    }
    apply_quirks(info_, capabilities_);
  }

  /// A kernel with many registers allows fewer threads than the device does.
  void require_launchable(cl_program program, const Source& source) const {
    const Api& api = session_.api;
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = api.clCreateKernel(program, source.name.c_str(), &status);
    opencl::check(status, "create a kernel");
    size_t most = 0;
    status = api.clGetKernelWorkGroupInfo(kernel, session_.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof(most), &most, nullptr);
    api.clReleaseKernel(kernel);
    opencl::check(status, "answer a query");
    if (std::cmp_greater(source.threads, most)) {
      throw RefusedKernel(text("OpenCL rejected kernel {}: it has {} threads, and may have {}",
                               source.name, source.threads, most),
                          source);
    }
  }

  Programs build_all(std::span<const Source> sources,
                     const std::function<cl_program(size_t, cl_int*)>& create) const {
    const Api& api = session_.api;
    Programs programs(sources.size());
    parallel_for(sources.size(), [&](size_t i) {
      // Oclgrind's compiler is not thread-safe, and PoCL's takes a lock of its own.
      std::unique_lock lock(compiler_, std::defer_lock);
      if (info_.is_software) lock.lock();
      cl_int status = CL_SUCCESS;
      cl_program handle = create(i, &status);
      opencl::check(status, "create a program");
      programs[i] = std::make_shared<ClProgram>(api, handle, sources[i]);
      status = api.clBuildProgram(handle, 1, &session_.device, options_.c_str(), nullptr, nullptr);
      if (status != CL_SUCCESS) {
        const std::string log = query_text(api.clGetProgramBuildInfo, handle, session_.device,
                                           cl_program_build_info{CL_PROGRAM_BUILD_LOG});
        throw RefusedKernel(
            text("OpenCL rejected kernel {} (error {}): {}", sources[i].name, status, log),
            sources[i]);
      }
      // NVIDIA's compiler fits a kernel to its stated size, and yet always answers 256.
      if (capabilities_.dialect != Dialect::OpenClWithPtx) require_launchable(handle, sources[i]);
    });
    return programs;
  }

  mutable std::mutex compiler_;
  DeviceInfo info_;
  Session session_;
  std::string options_ = "-cl-std=CL1.2 -w";
};

class ClDriver final : public Driver {
 public:
  ClDriver() {
    cl_uint count = 0;
    const cl_int status = api_.clGetPlatformIDs(0, nullptr, &count);
    if (status != kNoPlatform) check(status, "count its platforms");
    std::vector<cl_platform_id> platforms(count);
    if (count > 0)
      check(api_.clGetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");
    cl_int failure = CL_SUCCESS;
    for (cl_platform_id platform : platforms) {
      // One broken platform must not hide the devices of the others.
      const cl_int found = api_.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
      if (found != CL_SUCCESS && found != CL_DEVICE_NOT_FOUND) failure = found;
      if (found != CL_SUCCESS) continue;
      handles_.resize(handles_.size() + count);
      check(api_.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                &handles_[handles_.size() - count], nullptr),
            "list its devices");
    }
    if (handles_.empty()) check(failure, "count its devices");
  }

  int device_count() const override { return static_cast<int>(handles_.size()); }

  DeviceInfo describe(int index) override {
    return describe_device(api_, handles_.at(static_cast<size_t>(index)), index);
  }

  Device& open(int index) override {
    return devices_.try_emplace(index, api_, handles_.at(static_cast<size_t>(index)), index)
        .first->second;
  }

 private:
  Api api_;
  std::vector<cl_device_id> handles_;
  std::map<int, ClDevice> devices_;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Driver> load_opencl() { return std::make_unique<opencl::ClDriver>(); }

std::unique_ptr<Device> open_on_opencl_context(void* context) {
  static const auto* const api = new opencl::Api;
  auto* const adopted = static_cast<cl_context>(context);
  const auto devices = opencl::query_list<cl_device_id>(api->clGetContextInfo, adopted,
                                                        cl_context_info{CL_CONTEXT_DEVICES});
  return std::make_unique<opencl::ClDevice>(*api, devices.at(0), 0, adopted);
}

}  // namespace litejet
