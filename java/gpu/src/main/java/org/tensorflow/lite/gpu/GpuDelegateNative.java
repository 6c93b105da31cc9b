package org.tensorflow.lite.gpu;

import litejet.internal.NativeLibraries;

/** Loads libtensorflowlite_gpu_jni.so. */
final class GpuDelegateNative {
  private static boolean isLoaded;

  private GpuDelegateNative() {}

  /** Not a static initializer, so that every failure tells its cause. */
  static synchronized void init() {
    if (isLoaded) {
      return;
    }
    try {
      NativeLibraries.load("tensorflowlite_gpu_jni");
    } catch (UnsatisfiedLinkError failure) {
      try {
        // The app may have loaded the library from elsewhere.
        nativeDoNothing();
      } catch (UnsatisfiedLinkError absent) {
        throw failure;
      }
    }
    isLoaded = true;
  }

  private static native void nativeDoNothing();
}
