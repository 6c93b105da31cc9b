package org.tensorflow.lite.gpu;

import java.io.Closeable;
import org.tensorflow.lite.Delegate;

/**
 * Runs a model on the GPU. Any thread may create, use and close it.
 *
 * <p>Creating one touches no driver. A bad option, or a machine with no usable device, fails the
 * interpreter's constructor, with the cause.
 */
public class GpuDelegate implements Delegate, Closeable {
  private long handle;

  /** A delegate with the default options. */
  public GpuDelegate() {
    this(new Options());
  }

  /** The same as the next constructor, for classes that were compiled against the API of 2021. */
  public GpuDelegate(Options options) {
    this((GpuDelegateFactory.Options) options);
  }

  /**
   * A delegate with the given options. Later changes to them have no effect on it.
   *
   * @throws IllegalArgumentException if the cache's folder or token holds a null character
   * @throws UnsatisfiedLinkError if the native library cannot be loaded
   */
  public GpuDelegate(GpuDelegateFactory.Options options) {
    GpuDelegateNative.init();
    handle =
        createDelegate(
            options.isPrecisionLossAllowed(),
            options.areQuantizedModelsAllowed(),
            options.getInferencePreference(),
            options.getSerializationDir(),
            options.getModelToken(),
            options.getForceBackend().value());
    if (options.deviceKeys != null) {
      applyKeys(handle, options.deviceKeys);
    }
  }

  /** Returns the address of the {@code TfLiteDelegate}, or 0 once it is closed. */
  @Override
  public synchronized long getNativeHandle() {
    return handle;
  }

  /**
   * Returns what the delegate has done so far, as a JSON object: the device, the precision, the ops
   * taken and declined, compilations and cache hits. The stock delegate has no such method.
   *
   * @throws IllegalStateException once it is closed
   */
  public synchronized String getReport() {
    if (handle == 0) {
      throw new IllegalStateException("the delegate is closed");
    }
    return report(handle);
  }

  /**
   * Releases the delegate, and may be repeated. An interpreter that still uses it goes on running,
   * but can no longer be resized.
   */
  @Override
  public synchronized void close() {
    if (handle != 0) {
      deleteDelegate(handle);
      handle = 0;
    }
  }

  private static native long createDelegate(
      boolean precisionLossAllowed,
      boolean quantizedModelsAllowed,
      int preference,
      String serializationDir,
      String modelToken,
      int forceBackend);

  private static native void deleteDelegate(long handle);

  // The stock library lacks these two.

  private static native void applyKeys(long handle, String keys);

  private static native String report(long handle);

  /** The same options, with setters that return this type, as in 2021. */
  public static class Options extends GpuDelegateFactory.Options {
    /** The defaults. */
    public Options() {}

    @Override
    public Options setPrecisionLossAllowed(boolean allowed) {
      super.setPrecisionLossAllowed(allowed);
      return this;
    }

    @Override
    public Options setQuantizedModelsAllowed(boolean allowed) {
      super.setQuantizedModelsAllowed(allowed);
      return this;
    }

    @Override
    public Options setInferencePreference(int preference) {
      super.setInferencePreference(preference);
      return this;
    }

    @Override
    public Options setSerializationParams(String serializationDir, String modelToken) {
      super.setSerializationParams(serializationDir, modelToken);
      return this;
    }

    @Override
    public Options setForceBackend(GpuBackend forceBackend) {
      super.setForceBackend(forceBackend);
      return this;
    }
  }
}
