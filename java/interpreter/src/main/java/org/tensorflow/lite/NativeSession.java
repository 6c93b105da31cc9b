package org.tensorflow.lite;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import litejet.internal.NativeLibraries;

/** A model in the stock runtime. No call, and no view of its memory, outlasts {@link #close}. */
final class NativeSession {
  private static boolean isLoaded;

  private final Delegates delegates;
  private final Set<Integer> allocatedSubgraphs = new HashSet<>();

  /** Cancelling takes only this lock, since a run holds the session's. Closing takes both. */
  private final Object lifetime = new Object();

  private long handle;

  /** The model is a path or else a direct buffer, which is copied. */
  NativeSession(String path, ByteBuffer model, Delegates delegates, int threads, boolean xnnpack) {
    load();
    this.delegates = delegates;
    delegates.whileOpen(
        IllegalArgumentException::new,
        addresses -> handle = open(path, model, addresses, threads, xnnpack));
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

  synchronized void requireOpen() {
    handle();
  }

  synchronized List<Signature> signatures() {
    Signature[] all = new Signature[signatureCount(handle())];
    Arrays.setAll(all, position -> signature(handle, position));
    return Arrays.asList(all);
  }

  synchronized int count(int subgraph, boolean isOutput) {
    return count(handle(), subgraph, isOutput);
  }

  synchronized TensorDetails details(Place place) {
    return details(handle(), place.subgraph, place.isOutput, place.position);
  }

  /** Lends a tensor's own memory to {@code use}, which must not keep it. */
  synchronized void withData(Place place, Consumer<ByteBuffer> use) {
    allocate(place.subgraph);
    ByteBuffer data = data(handle, place.subgraph, place.isOutput, place.position);
    use.accept(data.order(ByteOrder.nativeOrder()));
  }

  synchronized void setStrings(Place input, ByteBuffer encoded) {
    allocate(input.subgraph);
    stringData(handle, input.subgraph, input.position, encoded.remaining()).put(encoded);
  }

  synchronized void resize(Place input, int[] shape) {
    if (!Arrays.equals(shape, details(input).shape)) {
      delegates.whileOpen(
          IllegalStateException::new,
          addresses -> {
            allocatedSubgraphs.remove(input.subgraph);
            resize(handle, input.subgraph, input.position, shape);
          });
    }
  }

  synchronized void allocate(int subgraph) {
    long open = handle();
    if (!allocatedSubgraphs.contains(subgraph)) {
      delegates.whileOpen(IllegalStateException::new, addresses -> allocate(open, subgraph));
      allocatedSubgraphs.add(subgraph);
    }
  }

  synchronized void invoke(int subgraph) {
    allocate(subgraph);
    invoke(handle, subgraph);
  }

  synchronized void resetVariableTensors(int subgraph) {
    allocate(subgraph);
    resetVariableTensors(handle, subgraph);
  }

  void setCancelled(boolean isCancelled) {
    synchronized (lifetime) {
      setCancelled(handle(), isCancelled);
    }
  }

  synchronized void close() {
    synchronized (lifetime) {
      if (handle != 0) {
        delete(handle);
        handle = 0;
      }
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
      String path, ByteBuffer model, long[] delegates, int threads, boolean xnnpack);

  private static native void delete(long handle);

  private static native int signatureCount(long handle);

  private static native Signature signature(long handle, int position);

  private static native int count(long handle, int subgraph, boolean isOutput);

  private static native TensorDetails details(
      long handle, int subgraph, boolean isOutput, int position);

  private static native ByteBuffer data(long handle, int subgraph, boolean isOutput, int position);

  private static native ByteBuffer stringData(long handle, int subgraph, int position, int bytes);

  private static native void resize(long handle, int subgraph, int position, int[] shape);

  private static native void allocate(long handle, int subgraph);

  private static native void invoke(long handle, int subgraph);

  private static native void resetVariableTensors(long handle, int subgraph);

  private static native void setCancelled(long handle, boolean isCancelled);
}
