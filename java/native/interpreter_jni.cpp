// The native methods of org.tensorflow.lite.NativeSession. Java keeps each handle valid and to one
// thread at a time, except for cancelling.
#include "jni_support.h"
#include "runtime/session.h"

using namespace litejet::jni;
using litejet::runtime::Session;

namespace {

Session& session(jlong handle) { return *reinterpret_cast<Session*>(handle); }

Session& session(jlong handle, jint subgraph) {
  session(handle).select(subgraph);
  return session(handle);
}

jobject view_of(JNIEnv* env, litejet::ByteView data) {
  if (data.size() > INT32_MAX) throw std::length_error("the tensor is too large for Java");
  // An empty tensor may have no address, and JNI needs one.
  static std::byte nothing;
  return env->NewDirectByteBuffer(data.empty() ? &nothing : const_cast<std::byte*>(data.data()),
                                  std::ssize(data));
}

std::vector<TfLiteDelegate*> delegates_at(JNIEnv* env, jlongArray addresses) {
  std::vector<TfLiteDelegate*> delegates;
  for (jsize i = 0; i < env->GetArrayLength(addresses); ++i) {
    jlong address = 0;
    env->GetLongArrayRegion(addresses, i, 1, &address);
    delegates.push_back(reinterpret_cast<TfLiteDelegate*>(address));
  }
  return delegates;
}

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
(JNIEnv* env, jclass /*type*/, jstring path, jobject model, jlongArray delegates, jint threads,
 jboolean xnnpack) {
  return guarded(env, kIllegalArgument, [&] {
    const std::optional<std::string> file = from_java(env, path);
    litejet::Bytes bytes = file ? litejet::runtime::read_file(*file) : copy_of(env, model);
    return reinterpret_cast<jlong>(
        new Session(litejet::runtime::Model(std::move(bytes)),
                    {delegates_at(env, delegates), threads, xnnpack == JNI_TRUE}));
  });
}

LITEJET_METHOD(void, delete)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  delete &session(handle);
}

LITEJET_METHOD(jint, signatureCount)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  return static_cast<jint>(session(handle).signatures().size());
}

LITEJET_METHOD(jobject, signature)(JNIEnv* env, jclass /*type*/, jlong handle, jint position) {
  return guarded(env, kIllegalArgument, [&] {
    const auto& details = session(handle).signatures().at(position);
    jobject signature = construct(env, "org/tensorflow/lite/Signature", "(Ljava/lang/String;I)V",
                                  to_java(env, details.key), static_cast<jint>(details.subgraph));
    jmethodID add = checked(
        env, env->GetMethodID(env->GetObjectClass(signature), "add", "(ZLjava/lang/String;I)V"));
    for (const bool is_output : {false, true}) {
      for (const auto& [name, place] : is_output ? details.outputs : details.inputs) {
        jobject text = to_java(env, name);
        env->CallVoidMethod(signature, add, is_output, text, static_cast<jint>(place));
        env->DeleteLocalRef(checked(env, text));
      }
    }
    return signature;
  });
}

LITEJET_METHOD(jint, count)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph, jboolean is_output) {
  return guarded(env, kIllegalArgument, [&] {
    const Session& selected = session(handle, subgraph);
    return static_cast<jint>(is_output ? selected.output_count() : selected.input_count());
  });
}

LITEJET_METHOD(jobject, details)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph, jboolean is_output, jint position) {
  return guarded(env, kIllegalArgument, [&] {
    const Session& selected = session(handle, subgraph);
    const auto tensor = is_output ? selected.output(position) : selected.input(position);
    return construct(env, "org/tensorflow/lite/TensorDetails", "(ILjava/lang/String;I[I[IFIJ)V",
                     tensor.index, to_java(env, tensor.name), static_cast<jint>(tensor.type),
                     to_array(env, tensor.shape), to_array(env, tensor.signature), tensor.scale,
                     tensor.zero_point, static_cast<jlong>(tensor.bytes));
  });
}

LITEJET_METHOD(jobject, data)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph, jboolean is_output, jint position) {
  return guarded(env, kIllegalArgument, [&] {
    Session& selected = session(handle, subgraph);
    return view_of(env, is_output ? selected.output_data(position) : selected.input_data(position));
  });
}

LITEJET_METHOD(jobject, stringData)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph, jint position, jint bytes) {
  return guarded(env, kIllegalArgument, [&] {
    return view_of(env, session(handle, subgraph).string_input_data(position, bytes));
  });
}

LITEJET_METHOD(void, resize)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph, jint position, jintArray sizes) {
  guarded(env, kIllegalArgument, [&] {
    litejet::runtime::Shape shape(static_cast<size_t>(env->GetArrayLength(sizes)));
    env->GetIntArrayRegion(sizes, 0, static_cast<jsize>(shape.size()), shape.data());
    session(handle, subgraph).resize(position, shape);
  });
}

LITEJET_METHOD(void, allocate)(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph) {
  guarded(env, kIllegalState, [&] { session(handle, subgraph).allocate(); });
}

LITEJET_METHOD(void, invoke)(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph) {
  guarded(env, kIllegalArgument, [&] { session(handle, subgraph).run(); });
}

LITEJET_METHOD(void, resetVariableTensors)
(JNIEnv* env, jclass /*type*/, jlong handle, jint subgraph) {
  guarded(env, kIllegalState, [&] { session(handle, subgraph).reset_variable_tensors(); });
}

LITEJET_METHOD(void, setCancelled)
(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jboolean is_cancelled) {
  session(handle).set_cancelled(is_cancelled == JNI_TRUE);
}

/// TensorFlowLite.init() calls it to learn whether a runtime is loaded.
extern "C" JNIEXPORT void JNICALL
Java_org_tensorflow_lite_TensorFlowLite_nativeDoNothing(JNIEnv* /*env*/, jclass /*type*/) {}
