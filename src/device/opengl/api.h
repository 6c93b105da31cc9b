// EGL and OpenGL ES 3.1, loaded at run time.
#pragma once

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include "base/error.h"
#include "base/shared_library.h"

namespace litejet::opengl {

#define LITEJET_EGL_FUNCTIONS(X) \
  X(eglGetProcAddress)           \
  X(eglGetError)                 \
  X(eglQueryString)              \
  X(eglGetDisplay)               \
  X(eglInitialize)               \
  X(eglBindAPI)                  \
  X(eglChooseConfig)             \
  X(eglCreateContext)            \
  X(eglCreatePbufferSurface)     \
  X(eglDestroySurface)           \
  X(eglMakeCurrent)              \
  X(eglReleaseThread)            \
  X(eglDestroyContext)

#define LITEJET_GL_FUNCTIONS(X) \
  X(glGetError)                 \
  X(glGetString)                \
  X(glGetIntegerv)              \
  X(glGetInteger64v)            \
  X(glGetIntegeri_v)            \
  X(glGetShaderPrecisionFormat) \
  X(glCreateShader)             \
  X(glShaderSource)             \
  X(glCompileShader)            \
  X(glGetShaderInfoLog)         \
  X(glDeleteShader)             \
  X(glCreateProgram)            \
  X(glAttachShader)             \
  X(glProgramParameteri)        \
  X(glLinkProgram)              \
  X(glGetProgramiv)             \
  X(glGetProgramInfoLog)        \
  X(glGetProgramBinary)         \
  X(glProgramBinary)            \
  X(glDeleteProgram)            \
  X(glUseProgram)               \
  X(glGenBuffers)               \
  X(glIsBuffer)                 \
  X(glGetBufferParameteri64v)   \
  X(glDeleteBuffers)            \
  X(glBindBuffer)               \
  X(glBindBufferRange)          \
  X(glBufferData)               \
  X(glBufferSubData)            \
  X(glCopyBufferSubData)        \
  X(glMapBufferRange)           \
  X(glUnmapBuffer)              \
  X(glDispatchCompute)          \
  X(glMemoryBarrier)            \
  X(glFlush)                    \
  X(glFinish)                   \
  X(glFenceSync)                \
  X(glClientWaitSync)           \
  X(glDeleteSync)

// NOLINTBEGIN(bugprone-macro-parentheses)
struct Egl {
  SharedLibrary library{{"libEGL.so.1", "libEGL.so"}};

#define LITEJET_DECLARE(name) decltype(&::name) name = library.get<decltype(::name)>(#name);
  LITEJET_EGL_FUNCTIONS(LITEJET_DECLARE)
#undef LITEJET_DECLARE

  template <typename Pointer>
  Pointer find(const char* name) const {
    const auto function = reinterpret_cast<Pointer>(eglGetProcAddress(name));
    require(function != nullptr, "the driver lacks {}", name);
    return function;
  }

  void check(bool succeeded, const char* action) const {
    if (!succeeded) fail("EGL could not {}: error {:#x}", action, eglGetError());
  }
};

struct Gl {
  const Egl& egl;

#define LITEJET_DECLARE(name) decltype(&::name) name = egl.find<decltype(&::name)>(#name);
  LITEJET_GL_FUNCTIONS(LITEJET_DECLARE)
#undef LITEJET_DECLARE

  /// Throws if any call has failed since the last check.
  void check(const char* action) const {
    constexpr GLenum kContextLost = 0x0507;
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR) return;
    forget_errors();
    const char* cause = error == kContextLost ? "the device was lost, " : "";
    if (error == GL_OUT_OF_MEMORY) cause = "out of memory, ";
    fail("OpenGL could not {}: {}error {:#x}", action, cause, error);
  }

  /// A driver holds up to one error of each kind, which would be blamed on later work.
  void forget_errors() const {
    constexpr int kKindsOfError = 8;
    for (int i = 0; i < kKindsOfError && glGetError() != GL_NO_ERROR;) ++i;
  }
};
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace litejet::opengl
