#pragma once

#include "device/opengl/api.h"
#include "device/opengl/context_thread.h"

namespace litejet::opengl {

/// An open device, as its programs and recordings see it.
struct Session {
  Gl gl;
  ContextThread thread;
  bool is_software = false;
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

/// OpenGL has no command buffers, so a recording issues its calls again on each run.
std::unique_ptr<Recording> record(Session& session, const Commands& commands, Programs programs);

}  // namespace litejet::opengl
