package org.tensorflow.lite;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import litejet.internal.NativeLibraries;

/** A model in the stock runtime. No call, and no view of its memory, outlasts {@link #close}. */
final class NativeSession {
  private static boolean isLoaded;

  private final Delegate delegate;
  private long handle;
  private boolean isAllocated;

  /** The model is a path or else a direct buffer, which is copied. The delegate may be null. */
  NativeSession(String path, ByteBuffer model, Delegate delegate, int threads, boolean xnnpack) {
    load();
    this.delegate = delegate;
    withDelegate(
        IllegalArgumentException::new,
        address -> handle = open(path, model, address, threads, xnnpack));
  }

  static String runtime() {
    load();
    return runtimePath();
  }

  private static synchronized void load() {
    if (!isLoaded) {
      NativeLibraries.load("litejet_interpreter_jni");
      isLoaded = true;
    }
  }

  synchronized int count(boolean isOutput) {
    return count(handle(), isOutput);
  }

  synchronized TensorDetails details(boolean isOutput, int position) {
    return details(handle(), isOutput, position);
  }

  /** Lends a tensor's own memory to {@code use}, which must not keep it. */
  synchronized void withData(boolean isOutput, int position, Consumer<ByteBuffer> use) {
    allocate();
    use.accept(data(handle(), isOutput, position).order(ByteOrder.nativeOrder()));
  }

  synchronized void resize(int position, int[] shape) {
    if (!Arrays.equals(shape, details(false, position).shape)) {
      withDelegate(
          IllegalStateException::new,
          address -> {
            isAllocated = false;
            resize(handle, position, shape);
          });
    }
  }

  synchronized void allocate() {
    long open = handle();
    if (!isAllocated) {
      withDelegate(IllegalStateException::new, address -> allocate(open));
      isAllocated = true;
    }
  }

  synchronized void invoke() {
    allocate();
    invoke(handle());
  }

  synchronized void close() {
    if (handle != 0) {
      delete(handle);
      handle = 0;
    }
  }

  /** For steps that apply the delegate. Its monitor keeps a GpuDelegate open meanwhile. */
  private void withDelegate(Function<String, RuntimeException> failure, LongConsumer step) {
    if (delegate == null) {
      step.accept(0);
      return;
    }
    synchronized (delegate) {
      long address = delegate.getNativeHandle();
      if (address == 0) {
        throw failure.apply("the delegate is closed");
      }
      step.accept(address);
    }
  }

  private long handle() {
    if (handle == 0) {
      throw new IllegalStateException("the interpreter is closed");
    }
    return handle;
  }

  private static native String runtimePath();

  private static native long open(
      String path, ByteBuffer model, long delegate, int threads, boolean xnnpack);

  private static native void delete(long handle);

  private static native int count(long handle, boolean isOutput);

  private static native TensorDetails details(long handle, boolean isOutput, int position);

  private static native ByteBuffer data(long handle, boolean isOutput, int position);

  private static native void resize(long handle, int position, int[] shape);

  private static native void allocate(long handle);

  private static native void invoke(long handle);
}
