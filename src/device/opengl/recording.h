#pragma once

#include "device/opengl/api.h"
#include "device/opengl/context_thread.h"

namespace litejet::opengl {

/// An open device, as its programs and recordings see it.
struct Session {
  Gl gl;
  ContextThread thread;
  bool is_software = false;
  bool needs_flush_after_barrier = false;
};

class GlProgram final : public Program {
 public:
  /// Call on the session's thread.
  explicit GlProgram(Session& session) : session_(session), handle_(session.gl.glCreateProgram()) {}
  ~GlProgram() override;

  /// The driver's format, then its bytes.
  Bytes binary() const;
  GLuint handle() const { return handle_; }

 private:
  Session& session_;
  GLuint handle_;
};

class GlMemory final : public Memory {
 public:
  GlMemory(Session& session, int64_t bytes, const void* contents, GLenum usage);
  ~GlMemory() override;

  void write(ByteView bytes) override;
  void read(std::span<std::byte> bytes) override;

  /// Call these on the session's thread. Mapping a buffer that kernels use makes drivers move it to
  /// slow memory, so only a copy is mapped.
  void copy_from(GLuint source, int64_t offset) const;
  void map(const std::function<void(void*)>& use) const;

 private:
  GLuint name() const { return static_cast<GLuint>(buffer().handle); }

  Session& session_;
};

/// OpenGL has no command buffers, so a recording issues its calls again on each run.
std::unique_ptr<Recording> record(Session& session, const Commands& commands, Programs programs);

}  // namespace litejet::opengl
