#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "device/adoption.h"
#include "device/cleanups.h"
#include "device/opengl/context.h"
#include "device/opengl/recording.h"
#include "device/quirks.h"

namespace litejet {
namespace opengl {
namespace {

/// From the extension GL_NV_shader_thread_group.
constexpr GLenum kMultiprocessorCount = 0x933B;

class GlDevice final : public Device {
 public:
  GlDevice(const Egl& egl, EGLDisplay display, int index, EGLContext shared = EGL_NO_CONTEXT)
      : session_{.gl = {egl}},
        context_(egl, session_.thread, display, shared),
        is_shared_(shared != EGL_NO_CONTEXT) {
    session_.thread.call([&] {
      read_description(index);
      read_capabilities();
      if (contains(get_text(GL_EXTENSIONS), "GL_KHR_parallel_shader_compile")) {
        egl.find<void (*)(GLuint)>("glMaxShaderCompilerThreadsKHR")(
            std::thread::hardware_concurrency());
      }
    });
  }

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    const Gl& gl = session_.gl;
    Programs programs;
    session_.thread.call([&] {
      Cleanups cleanups;
      cleanups.add([&gl] { gl.forget_errors(); });
      std::vector<GLuint> shaders;
      // No result is asked for until all have started, so that the driver can use its own threads.
      for (const Source& source : sources) {
        const GLuint shader = shaders.emplace_back(gl.glCreateShader(GL_COMPUTE_SHADER));
        cleanups.add([&gl, shader] { gl.glDeleteShader(shader); });
        const char* code = source.code.c_str();
        gl.glShaderSource(shader, 1, &code, nullptr);
        gl.glCompileShader(shader);
      }
      for (const GLuint shader : shaders) {
        const GLuint program = add_program(programs);
        gl.glAttachShader(program, shader);
        gl.glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
        gl.glLinkProgram(program);
      }
      gl.check("compile a kernel");
      for (size_t i = 0; i < sources.size(); ++i)
        require_linked(*programs[i], sources[i], shaders[i]);
    });
    return programs;
  }

  std::vector<Bytes> save(const Programs& programs) override {
    std::vector<Bytes> binaries;
    for (const auto& program : programs)
      binaries.push_back(static_cast<const GlProgram&>(*program).binary());
    return binaries;
  }

  Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) override {
    Programs programs;
    session_.thread.call([&] {
      for (const ByteView binary : binaries) {
        GLenum format = 0;
        require(binary.size() > sizeof(format), "a program binary is empty");
        std::memcpy(&format, binary.data(), sizeof(format));
        const ByteView body = binary.subspan(sizeof(format));
        session_.gl.glProgramBinary(add_program(programs), format, body.data(),
                                    static_cast<GLsizei>(body.size()));
      }
      session_.gl.check("load a program");
      for (size_t i = 0; i < sources.size(); ++i) require_linked(*programs[i], sources[i], 0);
    });
    return programs;
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) override {
    return std::make_shared<GlMemory>(session_, bytes, contents, GL_DYNAMIC_COPY);
  }

  std::unique_ptr<Recording> record(const Commands& commands, Programs programs) override {
    return opengl::record(session_, commands, std::move(programs));
  }

  void check(const Buffer& buffer, bool /*is_written*/) override {
    require(
        is_shared_,
        "the delegate cannot see the caller's buffers; call LitejetDelegateUseEglContext first");
    const Gl& gl = session_.gl;
    const auto name = static_cast<GLuint>(buffer.handle);
    GLint64 bytes = 0;
    session_.thread.call([&] {
      // Binding an unknown name would create a buffer.
      const bool exists = name == buffer.handle && gl.glIsBuffer(name) == GL_TRUE;
      if (exists) {
        gl.glBindBuffer(GL_COPY_READ_BUFFER, name);
        gl.glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &bytes);
      }
      gl.check("describe a buffer");
      require(exists, "{} is not a buffer of the shared context", buffer.handle);
    });
    require_holds(bytes, buffer);
  }

 private:
  std::string get_text(GLenum which) const {
    const GLubyte* answer = session_.gl.glGetString(which);
    session_.gl.check("describe the device");
    require(answer != nullptr, "OpenGL could not describe the device");
    return reinterpret_cast<const char*>(answer);
  }

  int get(GLenum which) const {
    GLint value = 0;
    session_.gl.glGetIntegerv(which, &value);
    return value;
  }

  void read_description(int index) {
    info_ = {Backend::OpenGl, index, get_text(GL_RENDERER), get_text(GL_VERSION)};
    for (const char* renderer : {"llvmpipe", "softpipe", "swiftshader"}) {
      info_.is_software = info_.is_software || contains(lower_case(info_.name), renderer);
    }
    session_.is_software = info_.is_software;
  }

  void read_capabilities() {
    const Gl& gl = session_.gl;
    GLint64 block_bytes = 0;
    GLint group_width = 0;
    std::array<GLint, 2> range{};
    GLint medium_bits = 0;
    gl.glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    gl.glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0, &group_width);
    gl.glGetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_MEDIUM_FLOAT, range.data(), &medium_bits);
    capabilities_ = {
        .dialect = Dialect::Glsl,
        .max_threads = std::min({get(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS), group_width, 256}),
        .max_shared_bytes = get(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
        .max_buffers = std::min(get(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                get(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS)),
        .max_buffer_bytes = block_bytes,
        .buffer_alignment = std::max(get(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), 256),
        .half_arithmetic = medium_bits <= 10,
        .runs_on_cpu = info_.is_software,
        .uploads_faster_apart = true};
    gl.check("tell its limits");
    // Core OpenGL cannot tell the size of a GPU. Some drivers answer this without listing it.
    const int units = get(kMultiprocessorCount);
    if (gl.glGetError() == GL_NO_ERROR && units > 0) capabilities_.compute_units = units;
    apply_quirks(info_, capabilities_);
    session_.needs_flush_after_barrier = capabilities_.needs_flush_after_barrier;
  }

  GLuint add_program(Programs& programs) {
    const auto program = std::make_shared<GlProgram>(session_);
    programs.push_back(program);
    return program->handle();
  }

  void require_linked(const Program& program, const Source& source, GLuint shader) const {
    const Gl& gl = session_.gl;
    const GLuint handle = static_cast<const GlProgram&>(program).handle();
    GLint is_linked = GL_FALSE;
    gl.glGetProgramiv(handle, GL_LINK_STATUS, &is_linked);
    gl.check("link a kernel");
    if (is_linked == GL_TRUE) return;
    std::array<char, 1024> compile_log{};
    std::array<char, 1024> link_log{};
    if (shader != 0) gl.glGetShaderInfoLog(shader, compile_log.size(), nullptr, compile_log.data());
    gl.glGetProgramInfoLog(handle, link_log.size(), nullptr, link_log.data());
    throw RefusedKernel(
        text("OpenGL rejected kernel {}: {}{}", source.name, compile_log.data(), link_log.data()),
        source);
  }

  Session session_;
  Context context_;
  bool is_shared_;
  DeviceInfo info_;
};

class GlDriver final : public Driver {
 public:
  GlDriver() {
    const char* listed = egl_.eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
    // An EGL with no extensions of its own takes the question for one about a display.
    const EGLint error = listed != nullptr ? EGL_SUCCESS : egl_.eglGetError();
    require(error == EGL_SUCCESS || error == EGL_BAD_DISPLAY,
            "EGL could not list its extensions: error {:#x}", error);
    const std::string_view extensions = listed != nullptr ? listed : "";
    // Neither of these platforms needs a display server.
    if (contains(extensions, "EGL_EXT_platform_device")) {
      std::array<EGLDeviceEXT, 32> devices{};
      EGLint count = 0;
      egl_.find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")(devices.size(), devices.data(),
                                                                 &count);
      for (EGLDeviceEXT device : std::span(devices).first(static_cast<size_t>(count)))
        add_display(EGL_PLATFORM_DEVICE_EXT, device);
    }
    if (displays_.empty() && contains(extensions, "EGL_MESA_platform_surfaceless")) {
      add_display(EGL_PLATFORM_SURFACELESS_MESA, nullptr);
    }
    if (displays_.empty()) displays_.push_back(egl_.eglGetDisplay(EGL_DEFAULT_DISPLAY));
    egl_.check(displays_.front() != EGL_NO_DISPLAY, "find a display");
  }

  int device_count() const override { return static_cast<int>(displays_.size()); }

  /// Only a context can name its device.
  DeviceInfo describe(int index) override { return open(index).info(); }

  Device& open(int index) override {
    return devices_.try_emplace(index, egl_, displays_.at(static_cast<size_t>(index)), index)
        .first->second;
  }

 private:
  void add_display(EGLenum platform, void* native) {
    EGLDisplay display = egl_.find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT")(
        platform, native, nullptr);
    if (display != EGL_NO_DISPLAY) displays_.push_back(display);
  }

  Egl egl_;
  std::vector<EGLDisplay> displays_;
  std::map<int, GlDevice> devices_;
};

}  // namespace
}  // namespace opengl

std::unique_ptr<Driver> load_opengl() { return std::make_unique<opengl::GlDriver>(); }

std::unique_ptr<Device> open_beside_egl_context(void* display, void* context) {
  static const auto* const egl = new opengl::Egl;
  return std::make_unique<opengl::GlDevice>(*egl, display, 0, context);
}

}  // namespace litejet
