# The NDK's own toolchain file, or what to do without it.
set(ndk_toolchain $ENV{ANDROID_NDK_HOME}/build/cmake/android.toolchain.cmake)
if(NOT EXISTS "${ndk_toolchain}")
  message(FATAL_ERROR "Building for Android needs the NDK, r28 or later, and ANDROID_NDK_HOME "
    "('$ENV{ANDROID_NDK_HOME}') does not name one. Install it from Android Studio's SDK Manager, or:\n"
    "  sdkmanager --install 'ndk;28.2.13676358'\n"
    "  export ANDROID_NDK_HOME=$ANDROID_HOME/ndk/28.2.13676358")
endif()
include("${ndk_toolchain}")
