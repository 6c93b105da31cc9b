// The one interface that every back end implements.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "shader/target.h"

namespace litejet {

/// In the order that `auto` tries them: fastest first.
enum class Backend : uint8_t { Cuda, OpenCl, OpenGl };

enum class Wait : uint8_t { Spin, Block };

struct DeviceInfo {
  Backend backend = Backend::Cuda;
  int index = 0;  ///< Within its back end
  std::string name;
  std::string driver;
  bool is_software = false;
};

/// One allocation.
struct Block {
  int64_t bytes = 0;
  SharedBytes contents;  ///< All of its first contents, or none
  bool is_write_only =
      false;  ///< It is downloaded whole and no kernel reads it, so it may lie in host memory
};

struct Region {
  size_t block = 0;
  int64_t offset = 0;
  int64_t bytes = 0;

  int64_t end() const { return offset + bytes; }
};

struct Dispatch {
  size_t program = 0;
  int64_t groups = 1;
  std::vector<Region> arguments;
  size_t written = 0;  ///< The one argument that it writes
};

/// One inference: copy the inputs in, run the dispatches in order, copy the outputs out.
struct Commands {
  std::vector<Block> blocks;
  std::vector<Dispatch> dispatches;
  std::vector<Region> uploads;  ///< Each is one copy
  std::vector<Region> downloads;
  std::vector<Region> inputs;  ///< The host's tensors, within those
  std::vector<Region> outputs;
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

/// Commands with their memory, ready to replay. One thread at a time may use it.
class Recording : public Interface {
 public:
  virtual void run(std::span<const void* const> inputs, std::span<void* const> outputs,
                   Wait wait) = 0;
};

/// Any thread may call. Failures are thrown as Error.
class Device : public Interface {
 public:
  virtual const DeviceInfo& info() const = 0;
  virtual Dialect dialect() const = 0;
  virtual const Capabilities& capabilities() const = 0;

  /// In parallel, where the driver allows.
  virtual Programs compile(std::span<const Source> sources) = 0;
  /// What `load` takes. Throws where the driver offers none.
  virtual std::vector<Bytes> save(const Programs& programs) = 0;
  /// The sources' code is not used.
  virtual Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) = 0;
  virtual std::unique_ptr<Recording> record(const Commands& commands, Programs programs) = 0;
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
std::unique_ptr<Driver> load_opengl();

}  // namespace litejet
