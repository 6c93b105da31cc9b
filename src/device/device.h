// The one interface that every back end implements.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "shader/target.h"

namespace litejet {

/// In the order that `auto` tries them: fastest first.
enum class Backend : uint8_t { Cuda, OpenCl, Vulkan, OpenGl };

enum class Wait : uint8_t {
  Auto,  ///< Spins briefly, and then blocks
  Spin,
  Block,
};

struct DeviceInfo {
  Backend backend = Backend::Cuda;
  int index = 0;  ///< Within its back end
  std::string name;
  std::string driver;
  bool is_software = false;
};

/// Memory on a device, Litejet's or the caller's: a CUDA pointer, a cl_mem, a VkBuffer or a GL
/// buffer's name.
struct Buffer {
  Backend backend = Backend::Cuda;
  uint64_t handle = 0;
  int64_t bytes = 0;
  uint64_t serial = 0;          ///< Tells it from a freed buffer that had the same handle
  std::byte* mapped = nullptr;  ///< Where the host sees it, if memory is unified

  bool is_address() const { return backend == Backend::Cuda; }
};

uint64_t next_serial();

/// Throws if the caller's buffer is smaller than the caller says.
void require_holds(int64_t actual_bytes, const Buffer& buffer);

struct Region {
  size_t block = 0;
  int64_t offset = 0;
  int64_t bytes = 0;

  int64_t end() const { return offset + bytes; }
  bool overlaps(const Region& other) const {
    return block == other.block && offset < other.end() && other.offset < end();
  }
  bool operator==(const Region&) const = default;
};

/// Within the device.
struct Copy {
  Region from;
  Region to;
};

inline constexpr int64_t kCounterBytes = 8;

/// A kernel, or a loop over other dispatches.
struct Dispatch {
  size_t program = 0;
  int64_t groups = 1;
  std::vector<Region> arguments;
  std::vector<size_t> written;  ///< Of the arguments. The alarm does not count

  /// Of a loop, whose arguments are a counter and then all that its steps share with the outside.
  std::vector<Dispatch> body;
  int64_t steps = 0;
  bool is_conditional = false;  ///< It ends sooner if the first byte of `goes_on` is zero

  double estimated_cycles = 0;  ///< Of a kernel

  bool is_loop() const { return steps > 0; }
  const Region& counter() const { return arguments[0]; }
  const Region& goes_on() const { return arguments[1]; }
};

inline constexpr int64_t kAlarmBytes = 16;

/// One inference: copy the inputs in, run the dispatches in order, copy the outputs out.
struct Commands {
  /// Whoever records them keeps these alive. One with no handle is the recording's own, in host
  /// memory: the alarm or one whole download, within `Capabilities::max_host_write_bytes`.
  std::vector<Buffer> blocks;
  size_t bound_blocks = 0;  ///< The first blocks, which each run names anew
  std::vector<Dispatch> dispatches;
  std::vector<Region> uploads;  ///< Each is one copy
  std::vector<Region> downloads;
  std::vector<Region> inputs;  ///< The host's tensors, within those
  std::vector<Region> outputs;
  std::vector<Copy> copies_in;  ///< From and to the caller's buffers, around the dispatches
  std::vector<Copy> copies_out;
  /// A block whose first word any dispatch may set, to say that the results are no good.
  std::optional<size_t> alarm;
};

/// Interfaces are held by pointer, and never copied.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

/// A compiled kernel, for the device that made it.
class Program : public Interface {};

using Programs = std::vector<std::shared_ptr<Program>>;

/// One allocation. Its device must outlive it.
class Memory : public Interface {
 public:
  const Buffer& buffer() const { return buffer_; }
  /// Both start at its first byte, and have finished when they return.
  virtual void write(ByteView bytes) = 0;
  virtual void read(std::span<std::byte> bytes) = 0;

 protected:
  Memory(Backend backend, int64_t bytes) : buffer_{backend, 0, bytes, next_serial()} {}
  void set_handle(uint64_t handle) { buffer_.handle = handle; }
  void set_mapped(void* mapped) { buffer_.mapped = static_cast<std::byte*>(mapped); }

 private:
  Buffer buffer_;
};

/// What one run of a recording works on.
struct Call {
  std::span<const void* const> inputs;
  std::span<void* const> outputs;
  std::span<const Buffer> bound;
  Wait wait = Wait::Block;
  bool is_rehearsal = false;  ///< The results do not matter, so a loop need take only one step
};

/// Commands, ready to replay. One thread at a time may use it.
class Recording : public Interface {
 public:
  /// The device has stopped using every buffer when it returns or throws.
  /// False if the alarm was raised, and then the host's outputs are left as they were.
  virtual bool run(const Call& call) = 0;
};

/// The driver cannot compile or launch a kernel, and might with fewer threads.
class RefusedKernel : public Error {
 public:
  RefusedKernel(const std::string& cause, const Source& source)
      : Error(cause), kernel_(source.name), threads_(source.threads) {}
  const std::string& kernel() const { return kernel_; }
  int threads() const { return threads_; }

 private:
  std::string kernel_;
  int threads_;
};

/// Any thread may call. Failures are thrown as Error.
class Device : public Interface {
 public:
  virtual const DeviceInfo& info() const = 0;
  const Capabilities& capabilities() const { return capabilities_; }
  /// For the probe, which first runs before any other thread has the device.
  void lower_capabilities(const Capabilities& lowered) { capabilities_ = lowered; }

  /// In parallel, where the driver allows.
  virtual Programs compile(std::span<const Source> sources) = 0;
  /// What `load` takes. Throws where the driver offers none.
  virtual std::vector<Bytes> save(const Programs& programs) = 0;
  /// The sources' code is not used.
  virtual Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) = 0;
  /// `contents` are all of its first bytes, or null.
  virtual std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) = 0;
  virtual std::unique_ptr<Recording> record(const Commands& commands, Programs programs) = 0;
  /// Throws unless its recordings can use `buffer`, which is of its back end.
  virtual void check(const Buffer& buffer, bool is_written) = 0;

 protected:
  Capabilities capabilities_;
};

/// A GPU API, loaded at run time.
class Driver : public Interface {
 public:
  virtual int device_count() const = 0;
  virtual DeviceInfo describe(int index) = 0;
  /// The driver keeps the device, so that a process has one context on it.
  virtual Device& open(int index) = 0;
};

/// Each throws where its API is missing.
std::unique_ptr<Driver> load_cuda();
std::unique_ptr<Driver> load_opencl();
std::unique_ptr<Driver> load_vulkan();
std::unique_ptr<Driver> load_opengl();

}  // namespace litejet
