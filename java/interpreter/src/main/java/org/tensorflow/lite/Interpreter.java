package org.tensorflow.lite;

import static org.tensorflow.lite.Place.FIRST_SUBGRAPH;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The stock interpreter's Java API on desktop Linux, for which Google publishes no library. It runs
 * models in the stock native runtime. Any thread may call it; calls take turns.
 *
 * <p>Bad arguments throw {@link IllegalArgumentException}, and any use after {@link #close} throws
 * {@link IllegalStateException}.
 */
public final class Interpreter implements InterpreterApi {
  private final Delegates delegates = new Delegates();
  private final NativeSession session;
  private final List<Signature> signatures;
  private final boolean isCancellable;
  private volatile Long lastNanoseconds;

  /** Opens a .tflite file on the CPU. */
  public Interpreter(File model) {
    this(model, null);
  }

  /** Opens a .tflite file. The options may be null. */
  public Interpreter(File model, Options options) {
    this(path(model), null, options);
  }

  /** Opens a copy of all of a buffer's bytes on the CPU. */
  public Interpreter(ByteBuffer model) {
    this(model, null);
  }

  /** Opens a copy of all of a buffer's bytes. The options may be null. */
  public Interpreter(ByteBuffer model, Options options) {
    this(null, direct(model), options);
  }

  /** A file goes by its path, since no ByteBuffer holds more than 2 GB. */
  private Interpreter(String path, ByteBuffer model, Options options) {
    Options chosen = options != null ? new Options(options) : new Options();
    if (chosen.getAccelerationConfig() != null) {
      chosen.getAccelerationConfig().apply(chosen);
    }
    isCancellable = chosen.isCancellable();
    NativeSession opened = null;
    try {
      delegates.addAll(chosen);
      int threads = Math.max(chosen.getNumThreads(), 1);
      opened = new NativeSession(path, model, delegates, threads, chosen.getUseXNNPACK());
      opened.allocate(FIRST_SUBGRAPH);
      signatures = opened.signatures();
    } catch (RuntimeException | LinkageError failure) {
      release(opened);
      throw failure;
    }
    session = opened;
  }

  private static String path(File model) {
    require(model != null, "the model is null");
    return model.getPath();
  }

  private static ByteBuffer direct(ByteBuffer model) {
    require(model != null, "the model is null");
    if (model.isDirect()) {
      return model;
    }
    ByteBuffer whole = model.duplicate();
    whole.clear();
    return ByteBuffer.allocateDirect(whole.capacity()).put(whole);
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }

  @Override
  public void run(Object input, Object output) {
    runForMultipleInputsOutputs(new Object[] {input}, Collections.singletonMap(0, output));
  }

  /** An input that is an array resizes its tensor to fit. A null output is not read. */
  @Override
  public void runForMultipleInputsOutputs(Object[] inputs, Map<Integer, Object> outputs) {
    lastNanoseconds = null;
    int count = getInputTensorCount();
    if (inputs == null || inputs.length != count || Arrays.asList(inputs).contains(null)) {
      throw new IllegalArgumentException("the model needs " + count + " inputs, none null");
    }
    require(outputs != null, "the outputs are null");
    Map<SessionTensor, Object> sources = new LinkedHashMap<>();
    for (int i = 0; i < count; i++) {
      sources.put(tensor(false, i), inputs[i]);
    }
    Map<SessionTensor, Object> targets = new LinkedHashMap<>();
    outputs.forEach(
        (position, target) -> {
          if (target != null) {
            targets.put(tensor(true, position), target);
          }
        });
    run(FIRST_SUBGRAPH, sources, targets);
  }

  /** Runs the model's only signature. */
  public void runSignature(Map<String, Object> inputs, Map<String, Object> outputs) {
    runSignature(inputs, outputs, null);
  }

  /**
   * Runs a signature, as {@link #runForMultipleInputsOutputs} runs the first subgraph.
   *
   * @param inputs a value for each of the signature's inputs, by name
   * @param outputs where to put any of its outputs, by name
   * @param signatureKey null if the model has only one
   */
  public void runSignature(
      Map<String, Object> inputs, Map<String, Object> outputs, String signatureKey) {
    lastNanoseconds = null;
    Signature signature = signature(signatureKey);
    require(inputs != null && outputs != null, "the inputs or the outputs are null");
    Map<SessionTensor, Object> sources = byTensor(signature, false, inputs);
    String[] needed = signature.names(false);
    if (sources.size() != needed.length) {
      throw new IllegalArgumentException(
          "signature '" + signature.key + "' needs " + Arrays.toString(needed) + ", none null");
    }
    run(signature.subgraph, sources, byTensor(signature, true, outputs));
  }

  /** Null values are left out. */
  private Map<SessionTensor, Object> byTensor(
      Signature signature, boolean isOutput, Map<String, Object> byName) {
    Map<SessionTensor, Object> values = new LinkedHashMap<>();
    byName.forEach(
        (name, value) -> {
          Place place = signature.place(isOutput, name);
          if (value != null) {
            values.put(new SessionTensor(session, place), value);
          }
        });
    return values;
  }

  private void run(
      int subgraph, Map<SessionTensor, Object> sources, Map<SessionTensor, Object> targets) {
    synchronized (session) {
      sources.forEach(SessionTensor::resizeFor);
      sources.forEach(SessionTensor::write);
      long start = System.nanoTime();
      session.invoke(subgraph);
      long nanoseconds = System.nanoTime() - start;
      targets.forEach(SessionTensor::read);
      lastNanoseconds = nanoseconds;
    }
  }

  /** Returns the keys of the model's signatures, in the model's order. */
  public String[] getSignatureKeys() {
    session.requireOpen();
    return signatures.stream().map(signature -> signature.key).toArray(String[]::new);
  }

  /** Returns the names of a signature's inputs, in alphabetical order. */
  public String[] getSignatureInputs(String signatureKey) {
    return signature(signatureKey).names(false);
  }

  /** Returns the names of a signature's outputs, in alphabetical order. */
  public String[] getSignatureOutputs(String signatureKey) {
    return signature(signatureKey).names(true);
  }

  /** Returns an input of a signature. The key may be null if the model has only one. */
  public Tensor getInputTensorFromSignature(String inputName, String signatureKey) {
    return new SessionTensor(session, signature(signatureKey).place(false, inputName));
  }

  /** Returns an output of a signature. The key may be null if the model has only one. */
  public Tensor getOutputTensorFromSignature(String outputName, String signatureKey) {
    return new SessionTensor(session, signature(signatureKey).place(true, outputName));
  }

  private Signature signature(String key) {
    session.requireOpen();
    return Signature.find(signatures, key);
  }

  /** Zeroes the state of the first subgraph's recurrent ops. Resource variables keep theirs. */
  public void resetVariableTensors() {
    session.resetVariableTensors(FIRST_SUBGRAPH);
  }

  /**
   * Makes a run throw before its next op, and every later run until this is undone. It does not
   * wait for a run that another thread has begun. What a delegate has taken counts as one op.
   *
   * @throws IllegalStateException without {@link Options#setCancellable}
   */
  public void setCancelled(boolean cancelled) {
    if (!isCancellable) {
      throw new IllegalStateException("cancelling needs setCancellable(true) in the options");
    }
    session.setCancelled(cancelled);
  }

  @Override
  public void allocateTensors() {
    session.allocate(FIRST_SUBGRAPH);
  }

  @Override
  public void resizeInput(int position, int[] shape) {
    resizeInput(position, shape, false);
  }

  @Override
  public void resizeInput(int position, int[] shape, boolean strict) {
    int[] signature = getInputTensor(position).shapeSignature();
    require(
        shape != null && Arrays.stream(shape).allMatch(size -> size >= 0),
        Arrays.toString(shape) + " is not a shape");
    boolean fits = shape.length == signature.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      fits = signature[axis] == -1 || signature[axis] == shape[axis];
    }
    require(
        fits || !strict, Arrays.toString(shape) + " does not fit " + Arrays.toString(signature));
    session.resize(new Place(FIRST_SUBGRAPH, false, position), shape);
  }

  @Override
  public int getInputTensorCount() {
    return session.count(FIRST_SUBGRAPH, false);
  }

  @Override
  public int getOutputTensorCount() {
    return session.count(FIRST_SUBGRAPH, true);
  }

  @Override
  public Tensor getInputTensor(int position) {
    return tensor(false, position);
  }

  @Override
  public Tensor getOutputTensor(int position) {
    return tensor(true, position);
  }

  private SessionTensor tensor(boolean isOutput, int position) {
    return new SessionTensor(session, new Place(FIRST_SUBGRAPH, isOutput, position));
  }

  @Override
  public int getInputIndex(String name) {
    return positionOf(false, name);
  }

  @Override
  public int getOutputIndex(String name) {
    return positionOf(true, name);
  }

  private int positionOf(boolean isOutput, String name) {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < session.count(FIRST_SUBGRAPH, isOutput); i++) {
      names.add(tensor(isOutput, i).name());
    }
    require(names.contains(name), "'" + name + "' is not among " + names);
    return names.indexOf(name);
  }

  @Override
  public Long getLastNativeInferenceDurationNanoseconds() {
    return lastNanoseconds;
  }

  /** Also closes the delegates that factories made. It may be repeated. */
  @Override
  public void close() {
    release(session);
  }

  private void release(NativeSession opened) {
    if (opened != null) {
      opened.close();
    }
    delegates.close();
  }

  /** The official options, with setters that return this type. */
  public static class Options extends InterpreterApi.Options {
    private boolean compressesZeroPoints;

    /** One thread, XNNPACK and no delegate. */
    public Options() {}

    /** A copy. */
    public Options(InterpreterApi.Options options) {
      super(options);
    }

    @Override
    public Options setNumThreads(int threads) {
      super.setNumThreads(threads);
      return this;
    }

    @Override
    public Options setUseXNNPACK(boolean isUsed) {
      super.setUseXNNPACK(isUsed);
      return this;
    }

    @Override
    public Options addDelegate(Delegate delegate) {
      super.addDelegate(delegate);
      return this;
    }

    @Override
    public Options addDelegateFactory(DelegateFactory factory) {
      super.addDelegateFactory(factory);
      return this;
    }

    @Override
    public Options setCancellable(boolean isCancellable) {
      super.setCancellable(isCancellable);
      return this;
    }

    /** Only {@link InterpreterApi#create} reads it. */
    @Override
    public Options setRuntime(TfLiteRuntime runtime) {
      super.setRuntime(runtime);
      return this;
    }

    /** Changes nothing, as on any device without NNAPI. */
    @Override
    public Options setUseNNAPI(boolean isUsed) {
      super.setUseNNAPI(isUsed);
      return this;
    }

    /**
     * Changes nothing.
     *
     * @deprecated only NNAPI ever read it
     */
    @Deprecated
    public Options setAllowFp16PrecisionForFp32(boolean isAllowed) {
      return this;
    }

    /** Changes nothing: outputs always reach the host's memory. */
    public Options setAllowBufferHandleOutput(boolean isAllowed) {
      return this;
    }

    /** Allows a saving of memory that this interpreter does not make. */
    public Options setCompressQuantizationZeroPoints(boolean isAllowed) {
      compressesZeroPoints = isAllowed;
      return this;
    }

    /** Returns what was set. */
    public boolean getCompressQuantizationZeroPoints() {
      return compressesZeroPoints;
    }
  }
}
