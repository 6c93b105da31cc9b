package org.tensorflow.lite.gpu;

import java.io.Closeable;
import java.util.Locale;
import org.tensorflow.lite.gpu.GpuDelegateFactory.Options.GpuBackend;

/**
 * Tells whether this machine has a device worth using. There is no list of known devices: the first
 * question starts the drivers, applies the rules and runs a test kernel, so ask it off the UI
 * thread. A failure means "unsupported", never an exception.
 */
public class CompatibilityList implements Closeable {
  /** Null until the first question. */
  private String reason;

  /** Null unless a device is recommended. */
  private String deviceKeys;

  private boolean hasFloat16;
  private boolean isClosed;

  /** A list that has not yet touched any driver. */
  public CompatibilityList() {}

  /**
   * Returns whether a device is recommended.
   *
   * @throws IllegalStateException once the list is closed
   */
  public synchronized boolean isDelegateSupportedOnThisDevice() {
    requireOpen();
    probe();
    return deviceKeys != null;
  }

  /**
   * Returns which device is recommended and why, or what was tried and what to install. The stock
   * class has no such method.
   *
   * @throws IllegalStateException once the list is closed
   */
  public synchronized String getReason() {
    requireOpen();
    probe();
    return reason;
  }

  /**
   * Returns new options that choose the recommended device, and allow a loss of precision only if
   * it computes in 16-bit floats. With no such device they are the defaults.
   */
  public synchronized GpuDelegate.Options getBestOptionsForThisDevice() {
    probe();
    GpuDelegate.Options options = new GpuDelegate.Options();
    if (deviceKeys != null) {
      for (GpuBackend backend : GpuBackend.values()) {
        if (deviceKeys.startsWith("backend=" + backend.name().toLowerCase(Locale.ROOT) + ";")) {
          options.setForceBackend(backend);
        }
      }
      options.setPrecisionLossAllowed(hasFloat16);
      options.deviceKeys = deviceKeys;
    }
    return options;
  }

  /** Closes the list, and may be repeated. */
  @Override
  public synchronized void close() {
    isClosed = true;
  }

  private void requireOpen() {
    if (isClosed) {
      throw new IllegalStateException("the compatibility list is closed");
    }
  }

  private void probe() {
    if (reason != null) {
      return;
    }
    try {
      GpuDelegateNative.init();
      long handle = createCompatibilityList();
      try {
        reason = reason(handle);
        if (nativeIsDelegateSupportedOnThisDevice(handle)) {
          deviceKeys = deviceKeys(handle);
          hasFloat16 = hasFloat16(handle);
        }
      } finally {
        deleteCompatibilityList(handle);
      }
    } catch (UnsatisfiedLinkError failure) {
      reason = failure.getMessage();
    }
  }

  private static native long createCompatibilityList();

  private static native boolean nativeIsDelegateSupportedOnThisDevice(long handle);

  private static native void deleteCompatibilityList(long handle);

  // The stock library lacks these three.

  private static native String reason(long handle);

  private static native String deviceKeys(long handle);

  private static native boolean hasFloat16(long handle);
}
