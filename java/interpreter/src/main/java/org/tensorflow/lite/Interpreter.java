package org.tensorflow.lite;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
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
  private final List<Delegate> ownedDelegates = new ArrayList<>();
  private final NativeSession session;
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
    NativeSession opened = null;
    try {
      opened = open(path, model, options != null ? options : new Options());
      opened.allocate();
    } catch (RuntimeException failure) {
      release(opened);
      throw failure;
    }
    session = opened;
  }

  private NativeSession open(String path, ByteBuffer model, Options options) {
    List<Delegate> delegates = new ArrayList<>(options.getDelegates());
    for (DelegateFactory factory : options.getDelegateFactories()) {
      ownedDelegates.add(factory.create(RuntimeFlavor.APPLICATION));
    }
    delegates.addAll(ownedDelegates);
    require(delegates.size() <= 1, "the desktop interpreter takes at most one delegate");
    require(!delegates.contains(null), "the delegate is null");
    return new NativeSession(
        path,
        model,
        delegates.isEmpty() ? null : delegates.get(0),
        Math.max(options.getNumThreads(), 1),
        options.getUseXNNPACK());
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
    synchronized (session) {
      int count = getInputTensorCount();
      if (inputs == null || inputs.length != count || Arrays.asList(inputs).contains(null)) {
        throw new IllegalArgumentException("the model needs " + count + " inputs, none null");
      }
      require(outputs != null, "the outputs are null");
      for (int i = 0; i < count; i++) {
        new SessionTensor(session, false, i).resizeFor(inputs[i]);
      }
      for (int i = 0; i < count; i++) {
        new SessionTensor(session, false, i).write(inputs[i]);
      }
      long start = System.nanoTime();
      session.invoke();
      lastNanoseconds = System.nanoTime() - start;
      for (Map.Entry<Integer, Object> output : outputs.entrySet()) {
        if (output.getValue() != null) {
          new SessionTensor(session, true, output.getKey()).read(output.getValue());
        }
      }
    }
  }

  @Override
  public void allocateTensors() {
    session.allocate();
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
    session.resize(position, shape);
  }

  @Override
  public int getInputTensorCount() {
    return session.count(false);
  }

  @Override
  public int getOutputTensorCount() {
    return session.count(true);
  }

  @Override
  public Tensor getInputTensor(int position) {
    return new SessionTensor(session, false, position);
  }

  @Override
  public Tensor getOutputTensor(int position) {
    return new SessionTensor(session, true, position);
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
    for (int i = 0; i < session.count(isOutput); i++) {
      names.add(session.details(isOutput, i).name);
    }
    require(names.contains(name), "'" + name + "' is not among " + names);
    return names.indexOf(name);
  }

  @Override
  public Long getLastNativeInferenceDurationNanoseconds() {
    return lastNanoseconds;
  }

  /** Also closes a delegate that a factory made. It may be repeated. */
  @Override
  public void close() {
    release(session);
  }

  private synchronized void release(NativeSession opened) {
    if (opened != null) {
      opened.close();
    }
    ownedDelegates.forEach(Delegate::close);
    ownedDelegates.clear();
  }

  /** The official options, with setters that return this type. */
  public static class Options extends InterpreterApi.Options {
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
  }
}
