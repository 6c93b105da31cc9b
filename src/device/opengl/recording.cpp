#include "device/opengl/recording.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/integers.h"
#include "device/dependencies.h"
#include "device/replay.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::opengl {
namespace {

class GlRecording final : public Replayer {
 public:
  GlRecording(Session& session, const Commands& commands, Programs programs)
      : session_(session),
        gl_(session.gl),
        programs_(std::move(programs)),
        dispatches_(commands.dispatches),
        kernels_(kernels_of(dispatches_)),
        inputs_(commands.inputs),
        outputs_(commands.outputs, commands.downloads),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out),
        is_bound_(commands.bound_blocks > 0),
        needs_barrier_(find_barriers(dispatches_)) {
    for (const Buffer& block : commands.blocks)
      buffers_.push_back(static_cast<GLuint>(block.handle));
    for (const Region& region : commands.downloads) downloads_.emplace_back(session, region);
    if (std::ranges::any_of(dispatches_, &Dispatch::is_loop))
      first_word_.emplace(session, sizeof(int32_t), nullptr, GL_STREAM_READ);
    // The caller's buffers must be left alone.
    if (!is_bound_) prime();
    if (!commands.alarm) return;
    alarm_.emplace(session, Region{*commands.alarm, 0, kAlarmBytes});
    clear_alarm(alarm_->region);
    gl_.check("clear the alarm");
  }

  bool run(const Call& call) override {
    // A software device needs the core that spinning would take.
    const Wait wait = session_.is_software ? Wait::Block : call.wait;
    std::ranges::transform(call.bound, buffers_.begin(),
                           [](const Buffer& buffer) { return static_cast<GLuint>(buffer.handle); });
    bool is_quiet = true;
    const auto job = [&] {
      upload(call.inputs);
      if (is_bound_) copy_bound(copies_in_);
      replay(dispatches_, call);
      if (is_bound_) copy_bound(copies_out_);
      is_quiet = download(call.outputs, wait);
    };
    session_.thread.call(std::ref(job), wait);
    return is_quiet;
  }

 private:
  struct Download {
    Download(Session& session, const Region& source)
        : region(source), copy(session, source.bytes, nullptr, GL_STREAM_READ) {}

    Region region;
    GlMemory copy;
  };

  void barrier(GLbitfield uses) const {
    gl_.glMemoryBarrier(uses);
    if (session_.needs_flush_after_barrier) gl_.glFlush();
  }

  void launch(size_t kernel) override {
    if (needs_barrier_[kernel]) barrier(GL_SHADER_STORAGE_BARRIER_BIT);
    launch(*kernels_[kernel]);
  }

  void end_piece() override { gl_.glFlush(); }

  uint8_t read_first_byte(const Region& region, Wait wait) override {
    barrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    first_word_.value().copy_from(buffers_[region.block], region.offset);
    finish(session_.is_software ? Wait::Block : wait);
    uint8_t first = 0;
    first_word_.value().map([&](const void* data) { first = *static_cast<const uint8_t*>(data); });
    return first;
  }

  /// Drivers finish compiling a program at its first dispatch. One work group of each moves that
  /// out of the first call, and into the binaries that are saved. Kernels are safe on any data.
  void prime() const {
    for (const Dispatch* kernel : kernels_) {
      Dispatch dispatch = *kernel;
      dispatch.groups = 1;
      launch(dispatch);
    }
    barrier(GL_ALL_BARRIER_BITS);
    finish(Wait::Block);
  }

  void finish(Wait wait) const {
    GLsync fence = gl_.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    GLenum state = GL_TIMEOUT_EXPIRED;
    wait_until(wait, [&] {
      state = gl_.glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0);
      return state != GL_TIMEOUT_EXPIRED;
    });
    if (state == GL_WAIT_FAILED) gl_.glFinish();
    gl_.glDeleteSync(fence);
    gl_.check("run the kernels");
  }

  /// Not by way of a mapped copy: NVIDIA's driver can then repeat a lone dispatch before the copy
  /// ends.
  void upload(std::span<const void* const> inputs) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      gl_.glBindBuffer(GL_COPY_WRITE_BUFFER, buffers_[inputs_[i].block]);
      gl_.glBufferSubData(GL_COPY_WRITE_BUFFER, inputs_[i].offset, inputs_[i].bytes, inputs[i]);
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

  /// The first barrier also shows what shaders wrote to any use that the other side makes of it.
  void copy_bound(const std::vector<Copy>& copies) const {
    barrier(GL_ALL_BARRIER_BITS);
    for (const auto& [from, to] : copies) {
      gl_.glBindBuffer(GL_COPY_READ_BUFFER, buffers_[from.block]);
      gl_.glBindBuffer(GL_COPY_WRITE_BUFFER, buffers_[to.block]);
      gl_.glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from.offset, to.offset,
                              from.bytes);
    }
    if (!copies.empty()) barrier(GL_ALL_BARRIER_BITS);
  }

  void clear_alarm(const Region& alarm) const {
    const int32_t zero = 0;
    gl_.glBindBuffer(GL_COPY_WRITE_BUFFER, buffers_[alarm.block]);
    gl_.glBufferSubData(GL_COPY_WRITE_BUFFER, 0, sizeof(zero), &zero);
  }

  void start(const Download& download) const {
    download.copy.copy_from(buffers_[download.region.block], download.region.offset);
  }

  bool download(std::span<void* const> outputs, Wait wait) {
    barrier(GL_BUFFER_UPDATE_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT);
    if (alarm_) start(*alarm_);
    for (const Download& download : downloads_) start(download);
    finish(wait);

    if (alarm_) {
      int32_t raised = 0;
      alarm_->copy.map([&](const void* data) { std::memcpy(&raised, data, sizeof(raised)); });
      if (raised != 0) {
        clear_alarm(alarm_->region);
        return false;
      }
    }
    for (size_t i = 0; i < downloads_.size(); ++i) {
      const auto empty = [&](void* data) {
        outputs_.set_memory(i, data);
        outputs_.copy_to(outputs, i);
      };
      downloads_[i].copy.map(std::ref(empty));
    }
    return true;
  }

  Session& session_;
  const Gl& gl_;
  Programs programs_;
  std::vector<Dispatch> dispatches_;
  std::vector<const Dispatch*> kernels_;
  std::vector<Region> inputs_;
  Staging outputs_;
  std::vector<Copy> copies_in_;
  std::vector<Copy> copies_out_;
  bool is_bound_;
  std::vector<bool> needs_barrier_;
  std::vector<GLuint> buffers_;
  std::deque<Download> downloads_;
  std::optional<Download> alarm_;
  std::optional<GlMemory> first_word_;
};

}  // namespace

GlProgram::~GlProgram() {
  session_.thread.call([this] {
    session_.gl.glDeleteProgram(handle_);
    session_.gl.forget_errors();
  });
}

Bytes GlProgram::binary() const {
  Bytes bytes;
  session_.thread.call([&] {
    GLint size = 0;
    GLenum format = 0;
    session_.gl.glGetProgramiv(handle_, GL_PROGRAM_BINARY_LENGTH, &size);
    session_.gl.check("size a program");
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
