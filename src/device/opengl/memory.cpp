#include <cstring>

#include "device/opengl/recording.h"

namespace litejet::opengl {

GlMemory::GlMemory(Session& session, int64_t bytes, const void* contents, GLenum usage)
    : Memory(Backend::OpenGl, bytes), session_(session) {
  const Gl& gl = session.gl;
  session.thread.call([&] {
    GLuint made = 0;
    gl.glGenBuffers(1, &made);
    try {
      gl.glBindBuffer(GL_SHADER_STORAGE_BUFFER, made);
      gl.glBufferData(GL_SHADER_STORAGE_BUFFER, bytes, contents, usage);
      gl.check("allocate device memory");
    } catch (const Error&) {
      gl.glDeleteBuffers(1, &made);
      gl.forget_errors();
      throw;
    }
    set_handle(made);
  });
}

GlMemory::~GlMemory() {
  session_.thread.call([this] {
    const GLuint own = name();
    session_.gl.glDeleteBuffers(1, &own);
    session_.gl.forget_errors();
  });
}

void GlMemory::write(ByteView bytes) {
  session_.thread.call([&] {
    session_.gl.glBindBuffer(GL_COPY_WRITE_BUFFER, name());
    session_.gl.glBufferSubData(GL_COPY_WRITE_BUFFER, 0, std::ssize(bytes), bytes.data());
    session_.gl.check("write device memory");
  });
}

void GlMemory::read(std::span<std::byte> bytes) {
  session_.thread.call([&] {
    const GlMemory copy(session_, std::ssize(bytes), nullptr, GL_STREAM_READ);
    copy.copy_from(name(), 0);
    session_.gl.check("read device memory");
    copy.map([&](const void* data) { std::memcpy(bytes.data(), data, bytes.size()); });
  });
}

void GlMemory::copy_from(GLuint source, int64_t offset) const {
  const Gl& gl = session_.gl;
  gl.glBindBuffer(GL_COPY_READ_BUFFER, source);
  gl.glBindBuffer(GL_COPY_WRITE_BUFFER, name());
  gl.glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, 0, buffer().bytes);
}

void GlMemory::map(const std::function<void(void*)>& use) const {
  const Gl& gl = session_.gl;
  gl.glBindBuffer(GL_COPY_READ_BUFFER, name());
  if (void* data = gl.glMapBufferRange(GL_COPY_READ_BUFFER, 0, buffer().bytes, GL_MAP_READ_BIT)) {
    use(data);
    if (gl.glUnmapBuffer(GL_COPY_READ_BUFFER) == GL_TRUE) return;
  }
  gl.check("read an output");
  fail("OpenGL lost an output while it was read");
}

}  // namespace litejet::opengl
