#include "device/opengl/recording.h"

#include <cstring>

#include "base/integers.h"
#include "device/cleanups.h"
#include "device/dependencies.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::opengl {
namespace {

/// MAP_PERSISTENT_BIT_EXT and MAP_COHERENT_BIT_EXT, from GL_EXT_buffer_storage.
constexpr GLbitfield kStaysMapped = 0x0040 | 0x0080;

class GlRecording final : public Recording {
 public:
  GlRecording(Session& session, const Commands& commands, Programs programs)
      : session_(session),
        gl_(session.gl),
        programs_(std::move(programs)),
        dispatches_(commands.dispatches),
        uploads_{GL_MAP_WRITE_BIT, {commands.inputs, commands.uploads}, commands.uploads},
        downloads_{GL_MAP_READ_BIT, {commands.outputs, commands.downloads}, commands.downloads} {
    for (const Block& block : commands.blocks)
      buffers_.push_back(create_buffer(block.bytes, block.contents.view.data(), 0));
    for (Transfers* transfers : {&uploads_, &downloads_}) {
      for (const Region& region : transfers->regions)
        transfers->copies.push_back(create_buffer(region.bytes, nullptr, transfers->access));
      if (stays_mapped()) map(*transfers);
    }
    // A barrier waits for everything before it, so one serves until the next conflict.
    size_t settled = 0;
    for (const std::vector<size_t>& earlier : find_dependencies(dispatches_)) {
      needs_barrier_.push_back(!earlier.empty() && earlier.front() >= settled);
      if (needs_barrier_.back()) settled = needs_barrier_.size() - 1;
    }
  }

  ~GlRecording() override {
    session_.thread.call([this] { cleanups_.run(); });
  }

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Wait wait) override {
    // A software device needs the core that spinning would take.
    if (session_.is_software) wait = Wait::Block;
    const auto job = [&] {
      while_mapped(uploads_, [&] { uploads_.staging.copy_from(inputs); });
      copy(uploads_);
      for (size_t i = 0; i < dispatches_.size(); ++i) {
        if (needs_barrier_[i]) gl_.glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
        launch(dispatches_[i]);
      }
      gl_.glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT);
      copy(downloads_);
      finish(wait);
      while_mapped(downloads_, [&] { downloads_.staging.copy_to(outputs); });
    };
    session_.thread.call(std::ref(job), wait);
  }

 private:
  /// The host touches only copies. Drivers move a buffer that it touches to slow memory.
  struct Transfers {
    GLbitfield access;
    Staging staging;
    std::vector<Region> regions;
    std::vector<GLuint> copies;
  };

  bool stays_mapped() const { return session_.buffer_storage != nullptr; }

  GLuint create_buffer(int64_t bytes, const void* contents, GLbitfield access) {
    GLuint buffer = 0;
    gl_.glGenBuffers(1, &buffer);
    cleanups_.add([this, buffer] { gl_.glDeleteBuffers(1, &buffer); });
    gl_.glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    if (stays_mapped()) {
      session_.buffer_storage(GL_COPY_WRITE_BUFFER, bytes, contents,
                              access == 0 ? 0 : access | kStaysMapped);
    } else {
      const GLenum host_usage = access == GL_MAP_READ_BIT ? GL_STREAM_READ : GL_STREAM_DRAW;
      gl_.glBufferData(GL_COPY_WRITE_BUFFER, bytes, contents,
                       access == 0 ? GL_STATIC_COPY : host_usage);
    }
    gl_.check("allocate memory");
    return buffer;
  }

  void map(Transfers& transfers) const {
    for (size_t i = 0; i < transfers.copies.size(); ++i) {
      gl_.glBindBuffer(GL_COPY_READ_BUFFER, transfers.copies[i]);
      transfers.staging.set_memory(
          i, gl_.glMapBufferRange(GL_COPY_READ_BUFFER, 0, transfers.regions[i].bytes,
                                  transfers.access | (stays_mapped() ? kStaysMapped : 0)));
    }
    gl_.check("map memory");
  }

  template <typename Use>
  void while_mapped(Transfers& transfers, const Use& use) const {
    if (stays_mapped()) return use();
    map(transfers);
    use();
    for (const GLuint buffer : transfers.copies) {
      gl_.glBindBuffer(GL_COPY_READ_BUFFER, buffer);
      require(gl_.glUnmapBuffer(GL_COPY_READ_BUFFER) == GL_TRUE,
              "OpenGL lost a tensor while it was mapped");
    }
  }

  void copy(const Transfers& transfers) const {
    const bool is_upload = transfers.access == GL_MAP_WRITE_BIT;
    for (size_t i = 0; i < transfers.copies.size(); ++i) {
      const Region& region = transfers.regions[i];
      gl_.glBindBuffer(is_upload ? GL_COPY_READ_BUFFER : GL_COPY_WRITE_BUFFER, transfers.copies[i]);
      gl_.glBindBuffer(is_upload ? GL_COPY_WRITE_BUFFER : GL_COPY_READ_BUFFER,
                       buffers_[region.block]);
      gl_.glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
                              is_upload ? 0 : region.offset, is_upload ? region.offset : 0,
                              region.bytes);
    }
  }

  void launch(const Dispatch& dispatch) const {
    gl_.glUseProgram(static_cast<const GlProgram&>(*programs_[dispatch.program]).handle());
    GLuint binding = 0;
    for (const Region& argument : dispatch.arguments) {
      gl_.glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding++, buffers_[argument.block],
                            argument.offset, argument.bytes);
    }
    gl_.glDispatchCompute(static_cast<GLuint>(std::min(dispatch.groups, kMaxGroupsPerAxis)),
                          static_cast<GLuint>(ceil_div(dispatch.groups, kMaxGroupsPerAxis)), 1);
  }

  void finish(Wait wait) const {
    GLsync fence = gl_.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    wait_until(wait, [&] {
      return gl_.glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) != GL_TIMEOUT_EXPIRED;
    });
    gl_.glDeleteSync(fence);
    gl_.check("run the kernels");
  }

  Session& session_;
  const Gl& gl_;
  Programs programs_;
  std::vector<Dispatch> dispatches_;
  std::vector<bool> needs_barrier_;
  std::vector<GLuint> buffers_;
  Transfers uploads_;
  Transfers downloads_;
  Cleanups cleanups_;
};

}  // namespace

GlProgram::~GlProgram() {
  session_.thread.call([this] { session_.gl.glDeleteProgram(handle_); });
}

Bytes GlProgram::binary() const {
  Bytes bytes;
  session_.thread.call([&] {
    GLint size = 0;
    GLenum format = 0;
    session_.gl.glGetProgramiv(handle_, GL_PROGRAM_BINARY_LENGTH, &size);
    require(size > 0, "the driver does not give out compiled programs");
    bytes.resize(sizeof(format) + static_cast<size_t>(size));
    session_.gl.glGetProgramBinary(handle_, size, nullptr, &format, &bytes[sizeof(format)]);
    session_.gl.check("save a program");
    std::memcpy(bytes.data(), &format, sizeof(format));
  });
  return bytes;
}

std::unique_ptr<Recording> record(Session& session, const Commands& commands, Programs programs) {
  std::unique_ptr<Recording> recording;
  session.thread.call(
      [&] { recording = std::make_unique<GlRecording>(session, commands, std::move(programs)); });
  return recording;
}

}  // namespace litejet::opengl
