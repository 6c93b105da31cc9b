// What both JNI libraries need: text in true UTF-8, and exceptions carried across the boundary.
#pragma once

#include <jni.h>

#include <optional>
#include <stdexcept>
#include <string>

namespace litejet::jni {

inline constexpr const char* kIllegalArgument = "java/lang/IllegalArgumentException";
inline constexpr const char* kIllegalState = "java/lang/IllegalStateException";

/// Unwinds to `guarded` while a Java exception is pending.
struct JavaException {};

/// Passes on the result of a JNI call, unless the call threw.
template <typename T>
T checked(JNIEnv* env, T result) {
  if (env->ExceptionCheck()) throw JavaException();
  return result;
}

template <typename... Arguments>
jobject construct(JNIEnv* env, const char* name, const char* signature, Arguments... arguments) {
  jclass type = checked(env, env->FindClass(name));
  jmethodID constructor = checked(env, env->GetMethodID(type, "<init>", signature));
  jobject object = checked(env, env->NewObject(type, constructor, arguments...));
  env->DeleteLocalRef(type);
  return object;
}

// JNI's own string functions use a modified UTF-8, which breaks characters beyond U+FFFF and trusts
// its input. So Java converts, and nothing is borrowed that would have to be released.

inline jobject to_java(JNIEnv* env, std::string_view text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = checked(env, env->NewByteArray(size));
  env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  jstring charset = checked(env, env->NewStringUTF("UTF-8"));
  jobject string = construct(env, "java/lang/String", "([BLjava/lang/String;)V", bytes, charset);
  env->DeleteLocalRef(charset);
  env->DeleteLocalRef(bytes);
  return string;
}

inline std::optional<std::string> from_java(JNIEnv* env, jstring string) {
  if (string == nullptr) return std::nullopt;
  jmethodID get_bytes = checked(
      env, env->GetMethodID(env->GetObjectClass(string), "getBytes", "(Ljava/lang/String;)[B"));
  auto* const bytes = static_cast<jbyteArray>(checked(
      env, env->CallObjectMethod(string, get_bytes, checked(env, env->NewStringUTF("UTF-8")))));
  const jsize size = env->GetArrayLength(bytes);
  std::string text(static_cast<size_t>(size), '\0');
  env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text.data()));
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument("a string may not hold a null character");
  }
  return text;
}

/// What `body` returns. If it throws, Java gets an exception of the class `thrown`.
template <typename Body>
auto guarded(JNIEnv* env, const char* thrown, const Body& body) -> decltype(body()) {
  try {
    try {
      return body();
    } catch (const std::exception& error) {
      env->Throw(static_cast<jthrowable>(
          construct(env, thrown, "(Ljava/lang/String;)V", to_java(env, error.what()))));
    }
  } catch (const JavaException&) {
    // It is raised when the native method returns.
  }
  return decltype(body())();
}

}  // namespace litejet::jni
