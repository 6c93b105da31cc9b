// The native methods of org.tensorflow.lite.NativeSession. Java keeps each handle valid and to one
// thread at a time.
#include "jni_support.h"
#include "runtime/session.h"

using namespace litejet::jni;
using litejet::runtime::Session;

namespace {

Session& session(jlong handle) { return *reinterpret_cast<Session*>(handle); }

jintArray to_array(JNIEnv* env, const litejet::runtime::Shape& shape) {
  const auto size = static_cast<jsize>(shape.size());
  jintArray array = checked(env, env->NewIntArray(size));
  env->SetIntArrayRegion(array, 0, size, shape.data());
  return array;
}

litejet::Bytes copy_of(JNIEnv* env, jobject buffer) {
  const auto* start = static_cast<const std::byte*>(env->GetDirectBufferAddress(buffer));
  return {start, start + std::max<jlong>(env->GetDirectBufferCapacity(buffer), 0)};
}

}  // namespace

#define LITEJET_METHOD(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_org_tensorflow_lite_NativeSession_##name

LITEJET_METHOD(jobject, runtimePath)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, kIllegalState,
                 [&] { return to_java(env, litejet::runtime::runtime_path()); });
}

LITEJET_METHOD(jlong, open)
(JNIEnv* env, jclass /*type*/, jstring path, jobject model, jlong delegate, jint threads,
 jboolean xnnpack) {
  return guarded(env, kIllegalArgument, [&] {
    const std::optional<std::string> file = from_java(env, path);
    litejet::Bytes bytes = file ? litejet::runtime::read_file(*file) : copy_of(env, model);
    return reinterpret_cast<jlong>(
        new Session(litejet::runtime::Model(std::move(bytes)),
                    {reinterpret_cast<TfLiteDelegate*>(delegate), threads, xnnpack == JNI_TRUE}));
  });
}

LITEJET_METHOD(void, delete)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  delete &session(handle);
}

LITEJET_METHOD(jint, count)(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jboolean is_output) {
  return static_cast<jint>(is_output ? session(handle).output_count()
                                     : session(handle).input_count());
}

LITEJET_METHOD(jobject, details)
(JNIEnv* env, jclass /*type*/, jlong handle, jboolean is_output, jint position) {
  return guarded(env, kIllegalArgument, [&] {
    const auto tensor =
        is_output ? session(handle).output(position) : session(handle).input(position);
    return construct(env, "org/tensorflow/lite/TensorDetails", "(ILjava/lang/String;I[I[IFIJ)V",
                     tensor.index, to_java(env, tensor.name), static_cast<jint>(tensor.type),
                     to_array(env, tensor.shape), to_array(env, tensor.signature), tensor.scale,
                     tensor.zero_point, static_cast<jlong>(tensor.bytes));
  });
}

LITEJET_METHOD(jobject, data)
(JNIEnv* env, jclass /*type*/, jlong handle, jboolean is_output, jint position) {
  return guarded(env, kIllegalArgument, [&] {
    const litejet::ByteView data =
        is_output ? session(handle).output_data(position) : session(handle).input_data(position);
    if (data.size() > INT32_MAX) throw std::length_error("the tensor is too large for Java");
    // An empty tensor may have no address, and JNI needs one.
    static std::byte nothing;
    return env->NewDirectByteBuffer(data.empty() ? &nothing : const_cast<std::byte*>(data.data()),
                                    std::ssize(data));
  });
}

LITEJET_METHOD(void, resize)
(JNIEnv* env, jclass /*type*/, jlong handle, jint position, jintArray sizes) {
  guarded(env, kIllegalArgument, [&] {
    litejet::runtime::Shape shape(static_cast<size_t>(env->GetArrayLength(sizes)));
    env->GetIntArrayRegion(sizes, 0, static_cast<jsize>(shape.size()), shape.data());
    session(handle).resize(position, shape);
  });
}

LITEJET_METHOD(void, allocate)(JNIEnv* env, jclass /*type*/, jlong handle) {
  guarded(env, kIllegalState, [&] { session(handle).allocate(); });
}

LITEJET_METHOD(void, invoke)(JNIEnv* env, jclass /*type*/, jlong handle) {
  guarded(env, kIllegalArgument, [&] { session(handle).run(); });
}
