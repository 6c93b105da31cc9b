#pragma once

#include <mutex>

#include "device/device.h"
#include "device/opencl/api.h"

namespace litejet::opencl {

/// An open device, as its programs and recordings see it.
struct Session {
  const Api& api;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  bool is_software = false;
  mutable std::mutex transferring;
  /// Shared by the memory that has been read or written, and released with the last of it.
  mutable std::weak_ptr<_cl_command_queue> transfer_queue;
};

class ClProgram final : public Program {
 public:
  /// Takes over `handle`.
  ClProgram(const Api& api, cl_program handle, const Source& source)
      : api_(api),
        handle_(handle),
        name_(source.name),
        threads_(static_cast<size_t>(source.threads)) {}
  ~ClProgram() override { api_.clReleaseProgram(handle_); }

  Bytes binary() const;
  cl_program handle() const { return handle_; }
  const std::string& name() const { return name_; }
  size_t threads() const { return threads_; }

 private:
  const Api& api_;
  cl_program handle_;
  std::string name_;
  size_t threads_;
};

std::shared_ptr<Memory> allocate(const Session& session, int64_t bytes, const void* contents);

/// Makes a queue, and a kernel object with its arguments set for each dispatch.
std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs);

}  // namespace litejet::opencl
