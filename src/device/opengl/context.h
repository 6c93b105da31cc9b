#pragma once

#include "device/opengl/api.h"
#include "device/opengl/context_thread.h"

namespace litejet::opengl {

/// An OpenGL ES 3.1 context that needs no window, current on `thread` for all its life.
class Context {
 public:
  /// It sees the buffers of `shared`, unless that is EGL_NO_CONTEXT.
  Context(const Egl& egl, ContextThread& thread, EGLDisplay display, EGLContext shared);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

 private:
  EGLConfig choose_config(EGLint surface_types) const;
  void create(EGLContext shared);
  void destroy() const;

  const Egl& egl_;
  ContextThread& thread_;
  EGLDisplay display_;
  EGLContext handle_ = EGL_NO_CONTEXT;
  EGLSurface surface_ = EGL_NO_SURFACE;
};

}  // namespace litejet::opengl
