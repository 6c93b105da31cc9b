#include "device/opengl/context.h"

#include <array>

#include "device/process.h"

namespace litejet::opengl {

Context::Context(const Egl& egl, ContextThread& thread, EGLDisplay display, EGLContext shared)
    : egl_(egl), thread_(thread), display_(display) {
  thread_.call([&] {
    create(shared);
    if (egl_.eglMakeCurrent(display_, surface_, surface_, handle_) == EGL_TRUE) return;
    const EGLint error = egl_.eglGetError();
    destroy();
    fail("EGL could not use a context: error {:#x}", error);
  });
}

Context::~Context() {
  thread_.call([this] { destroy(); });
}

EGLConfig Context::choose_config(EGLint surface_types) const {
  const std::array<EGLint, 5> wanted{EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                                     surface_types, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  egl_.eglChooseConfig(display_, wanted.data(), &config, 1, &count);
  return count == 1 ? config : nullptr;
}

void Context::create(EGLContext shared) {
  egl_.check(egl_.eglInitialize(display_, nullptr, nullptr) == EGL_TRUE, "open the display");
  // Mesa has just started its threads, unless the caller had opened the display.
  if (shared == EGL_NO_CONTEXT) cut_exit_short_after_fork();
  egl_.check(egl_.eglBindAPI(EGL_OPENGL_ES_API) == EGL_TRUE, "select OpenGL ES");
  // Nothing is drawn, but PowerVR crashes in glFenceSync if a context has no surface.
  EGLConfig with_surface = choose_config(EGL_PBUFFER_BIT);
  EGLConfig config = with_surface != nullptr ? with_surface : choose_config(0);
  egl_.check(config != nullptr, "find an OpenGL ES 3 configuration");

  // A context reports a reset of the GPU only if asked to. Some drivers cannot, and contexts that
  // share buffers must agree on it.
  for (const EGLint more : {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT, EGL_NONE}) {
    const std::array<EGLint, 7> attributes{
        EGL_CONTEXT_MAJOR_VERSION,     3,       EGL_CONTEXT_MINOR_VERSION, 1, more,
        EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
    handle_ = egl_.eglCreateContext(display_, config, shared, attributes.data());
    if (handle_ != EGL_NO_CONTEXT) break;
  }
  egl_.check(handle_ != EGL_NO_CONTEXT, shared == EGL_NO_CONTEXT
                                            ? "create an OpenGL ES 3.1 context"
                                            : "share an OpenGL ES 3.1 context with the caller's");
  constexpr std::array<EGLint, 5> kOnePixel{EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
  if (with_surface != nullptr)
    surface_ = egl_.eglCreatePbufferSurface(display_, config, kOnePixel.data());
}

void Context::destroy() const {
  egl_.eglReleaseThread();
  if (surface_ != EGL_NO_SURFACE) egl_.eglDestroySurface(display_, surface_);
  egl_.eglDestroyContext(display_, handle_);
}

}  // namespace litejet::opengl
