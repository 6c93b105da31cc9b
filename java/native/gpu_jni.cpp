// The native methods of org.tensorflow.lite.gpu, over Litejet's public functions. They serve the
// stock classes and Litejet's own.
#include <memory>
#include <nlohmann/json.hpp>

#include "host/abi.h"
#include "jni_support.h"
#include "litejet/litejet.h"

using namespace litejet::jni;

namespace {

template <typename T>
T* required(T* result) {
  if (result == nullptr) throw std::runtime_error(LitejetLastError());
  return result;
}

std::string take_text(char* text) {
  return std::unique_ptr<char, void (*)(char*)>(required(text), LitejetFreeText).get();
}

const char* c_text(const std::optional<std::string>& text) {
  return text ? text->c_str() : nullptr;
}

/// What Java can set.
struct JavaOptions {
  bool allows_precision_loss;
  bool allows_quantized;
  int preference;
  std::optional<std::string> folder;
  std::optional<std::string> token;
  int forced_backend = 0;

  TfLiteGpuDelegateOptionsV2 to_c() const {
    TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
    if (allows_precision_loss) {
      options.inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
      options.inference_priority2 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE;
      options.inference_priority3 = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION;
    }
    options.inference_preference = preference;
    options.experimental_flags =
        (allows_quantized ? TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT : 0) |
        (folder && token ? TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION : 0) |
        (forced_backend == 1 ? TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY : 0) |
        (forced_backend == 2 ? TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY : 0);
    options.serialization_dir = c_text(folder);
    options.model_token = c_text(token);
    return options;
  }
};

/// An interpreter reads its delegate's struct on every call, and applies it again at a resize, even
/// if Java has closed it. So interpreters are given a copy of the struct, which is never freed.
class LastingDelegate {
 public:
  explicit LastingDelegate(JavaOptions options) : open_(new Open{std::move(options)}) {
    create(nullptr);
  }

  static LastingDelegate& at(jlong handle) { return *reinterpret_cast<LastingDelegate*>(handle); }

  /// Only before any interpreter has it.
  void create(const char* keys) {
    const TfLiteGpuDelegateOptionsV2 options = open_->options.to_c();
    open_->original.reset(required(LitejetDelegateCreate(&options, keys)));
    copy_ = *open_->original;
  }

  void close() {
    copy_.prepare = [](litejet::host::Context* context, TfLiteDelegate* /*delegate*/) {
      context->report_error(context, "Litejet: the delegate is closed");
      return litejet::host::Status::Error;
    };
    open_.reset();
  }

 private:
  struct Open {
    JavaOptions options;
    std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)> original{nullptr,
                                                                        TfLiteGpuDelegateV2Delete};
  };

  TfLiteDelegate copy_{};  ///< First, so that its address is the handle
  std::unique_ptr<Open> open_;
};

bool declares_create(JNIEnv* env, jclass type, const char* signature) {
  const bool is_declared = env->GetStaticMethodID(type, "createDelegate", signature) != nullptr;
  env->ExceptionClear();
  return is_declared;
}

struct Recommendation {
  std::string reason;
  std::string device_keys;  ///< Empty if no device is recommended
  bool has_float16 = false;

  static const Recommendation& at(jlong handle) {
    return *reinterpret_cast<Recommendation*>(handle);
  }
};

Recommendation recommend() {
  try {
    const auto found = nlohmann::json::parse(take_text(LitejetRecommendedDevice(nullptr)));
    const std::string reason = found.at("reason");
    if (!found.at("recommended")) return {reason};
    const std::string backend = found.at("backend");
    const std::string name = found.at("name");
    return {name + " through " + backend + ": " + reason,
            "backend=" + backend + ";device=" + found.at("index").dump(), found.at("float16")};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

}  // namespace

#define LITEJET_METHOD(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_org_tensorflow_lite_gpu_##name

LITEJET_METHOD(void, GpuDelegateNative_nativeDoNothing)(JNIEnv* /*env*/, jclass /*type*/) {}

/// Stock classes have passed the first three, five and six arguments under this one name.
LITEJET_METHOD(jlong, GpuDelegate_createDelegate)
(JNIEnv* env, jclass type, jboolean precision_loss, jboolean quantized, jint preference,
 jstring serialization_dir, jstring model_token, jint forced_backend) {
  return guarded(env, kIllegalArgument, [&] {
    JavaOptions options{precision_loss == JNI_TRUE, quantized == JNI_TRUE, preference};
    const bool has_six = declares_create(env, type, "(ZZILjava/lang/String;Ljava/lang/String;I)J");
    if (has_six || declares_create(env, type, "(ZZILjava/lang/String;Ljava/lang/String;)J")) {
      options.folder = from_java(env, serialization_dir);
      options.token = from_java(env, model_token);
    } else if (!declares_create(env, type, "(ZZI)J")) {
      throw std::invalid_argument("Litejet does not know this release's GpuDelegate class");
    }
    if (has_six) options.forced_backend = forced_backend;
    return reinterpret_cast<jlong>(new LastingDelegate(std::move(options)));
  });
}

LITEJET_METHOD(void, GpuDelegate_deleteDelegate)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  LastingDelegate::at(handle).close();
}

LITEJET_METHOD(void, GpuDelegate_applyKeys)
(JNIEnv* env, jclass /*type*/, jlong handle, jstring keys) {
  guarded(env, kIllegalArgument,
          [&] { LastingDelegate::at(handle).create(c_text(from_java(env, keys))); });
}

LITEJET_METHOD(jobject, GpuDelegate_report)(JNIEnv* env, jclass /*type*/, jlong handle) {
  return guarded(env, kIllegalState, [&] {
    return to_java(env,
                   take_text(LitejetDelegateReport(reinterpret_cast<TfLiteDelegate*>(handle))));
  });
}

LITEJET_METHOD(jlong, CompatibilityList_createCompatibilityList)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, kIllegalState,
                 [] { return reinterpret_cast<jlong>(new Recommendation(recommend())); });
}

LITEJET_METHOD(jboolean, CompatibilityList_nativeIsDelegateSupportedOnThisDevice)
(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  return !Recommendation::at(handle).device_keys.empty();
}

LITEJET_METHOD(void, CompatibilityList_deleteCompatibilityList)
(JNIEnv* /*env*/, jclass /*type*/, jlong handle) { delete &Recommendation::at(handle); }

LITEJET_METHOD(jobject, CompatibilityList_reason)(JNIEnv* env, jclass /*type*/, jlong handle) {
  return guarded(env, kIllegalState,
                 [&] { return to_java(env, Recommendation::at(handle).reason); });
}

LITEJET_METHOD(jobject, CompatibilityList_deviceKeys)(JNIEnv* env, jclass /*type*/, jlong handle) {
  return guarded(env, kIllegalState,
                 [&] { return to_java(env, Recommendation::at(handle).device_keys); });
}

LITEJET_METHOD(jboolean, CompatibilityList_hasFloat16)
(JNIEnv* /*env*/, jclass /*type*/, jlong handle) { return Recommendation::at(handle).has_float16; }
