package org.tensorflow.lite.gpu;

import org.tensorflow.lite.Delegate;
import org.tensorflow.lite.DelegateFactory;
import org.tensorflow.lite.RuntimeFlavor;

/** Makes a {@link GpuDelegate} for each interpreter, which then owns and closes it. */
public class GpuDelegateFactory implements DelegateFactory {
  private final Options options;

  /** A factory with the default options. */
  public GpuDelegateFactory() {
    this(new Options());
  }

  /**
   * A factory with the given options.
   *
   * @param options read each time that a delegate is made
   */
  public GpuDelegateFactory(Options options) {
    this.options = options;
  }

  /**
   * Makes a delegate.
   *
   * @throws IllegalStateException for the runtime of Google Play services, which takes only its own
   */
  @Override
  public Delegate create(RuntimeFlavor runtimeFlavor) {
    if (runtimeFlavor != RuntimeFlavor.APPLICATION) {
      throw new IllegalStateException("Litejet needs a runtime that is bundled with the app");
    }
    return new GpuDelegate(options);
  }

  /** The options of a delegate. The environment variable LITEJET_OPTIONS gives all others. */
  public static class Options {
    /** Spends no start-up time on tuning. The default. */
    public static final int INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER = 0;

    /** Times many kernels at start-up, and keeps the fastest. */
    public static final int INFERENCE_PREFERENCE_SUSTAINED_SPEED = 1;

    /** A back end to use, or else to fail. */
    public enum GpuBackend {
      /** The first of CUDA, OpenCL, Vulkan and OpenGL ES that works. */
      UNSET,
      /** Only OpenCL. */
      OPENCL,
      /** Only OpenGL ES. */
      OPENGL;

      /** Returns the number of this back end in the stock settings. */
      public int value() {
        return ordinal();
      }
    }

    private boolean precisionLossAllowed = true;
    private boolean quantizedModelsAllowed = true;
    private int inferencePreference = INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER;
    private String serializationDir;
    private String modelToken;
    private GpuBackend forceBackend = GpuBackend.UNSET;

    /** Keys that name the device which a compatibility list found, or null. */
    String deviceKeys;

    /** The defaults. */
    public Options() {}

    /**
     * Chooses between 16-bit and 32-bit floats.
     *
     * @param allowed true, the default, for 16 bits
     */
    public Options setPrecisionLossAllowed(boolean allowed) {
      precisionLossAllowed = allowed;
      return this;
    }

    /**
     * Chooses where ops on quantized tensors run.
     *
     * @param allowed true, the default, for the GPU
     */
    public Options setQuantizedModelsAllowed(boolean allowed) {
      quantizedModelsAllowed = allowed;
      return this;
    }

    /**
     * Chooses how much start-up time is spent on tuning.
     *
     * @param preference one of the INFERENCE_PREFERENCE constants
     */
    public Options setInferencePreference(int preference) {
      inferencePreference = preference;
      return this;
    }

    /**
     * Turns on the start-up cache, unless either argument is null.
     *
     * @param serializationDir a folder that only this app can write
     * @param modelToken any text that names the model
     */
    public Options setSerializationParams(String serializationDir, String modelToken) {
      this.serializationDir = serializationDir;
      this.modelToken = modelToken;
      return this;
    }

    /**
     * Chooses the back end, in place of any device that a {@link CompatibilityList} chose.
     *
     * @param forceBackend UNSET by default
     */
    public Options setForceBackend(GpuBackend forceBackend) {
      this.forceBackend = forceBackend;
      deviceKeys = null;
      return this;
    }

    /** Returns whether 16-bit floats are allowed. */
    public boolean isPrecisionLossAllowed() {
      return precisionLossAllowed;
    }

    /** Returns whether ops on quantized tensors run on the GPU. */
    public boolean areQuantizedModelsAllowed() {
      return quantizedModelsAllowed;
    }

    /** Returns one of the INFERENCE_PREFERENCE constants. */
    public int getInferencePreference() {
      return inferencePreference;
    }

    /** Returns the cache's folder, or null. */
    public String getSerializationDir() {
      return serializationDir;
    }

    /** Returns the model's name in the cache, or null. */
    public String getModelToken() {
      return modelToken;
    }

    /** Returns the back end. */
    public GpuBackend getForceBackend() {
      return forceBackend;
    }
  }
}
