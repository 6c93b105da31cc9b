package org.tensorflow.lite;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.tensorflow.lite.nnapi.NnApiDelegate;

/** An interpreter's delegates: those that were added, and then those that its factories make. */
final class Delegates {
  private final List<Delegate> applied = new ArrayList<>();
  private final List<Delegate> owned = new ArrayList<>();

  /** Not the constructor, so that {@link #close} can follow a failure. */
  synchronized void addAll(InterpreterApi.Options options) {
    options.getDelegates().forEach(this::add);
    for (DelegateFactory factory : options.getDelegateFactories()) {
      Delegate made = factory.create(RuntimeFlavor.APPLICATION);
      add(made);
      owned.add(made);
    }
  }

  private void add(Delegate delegate) {
    if (delegate == null) {
      throw new IllegalArgumentException("the delegate is null");
    }
    if (delegate instanceof NnApiDelegate) {
      ((NnApiDelegate) delegate).initWithInterpreterFactoryApi(new InterpreterFactoryImpl());
    } else if (!(delegate instanceof NnApiDelegate.PrivateInterface)) {
      applied.add(delegate);
    }
  }

  /** Gives {@code step} their addresses. Its monitor keeps a GpuDelegate open meanwhile. */
  void whileOpen(Function<String, RuntimeException> failure, Consumer<long[]> step) {
    // Interpreters that share delegates must lock them in one order.
    List<Delegate> locks = new ArrayList<>(applied);
    locks.sort(Comparator.comparingLong(Delegate::getNativeHandle));
    holding(
        locks,
        () -> {
          long[] addresses = applied.stream().mapToLong(Delegate::getNativeHandle).toArray();
          for (long address : addresses) {
            if (address == 0) {
              throw failure.apply("the delegate is closed");
            }
          }
          step.accept(addresses);
        });
  }

  private static void holding(List<Delegate> locks, Runnable step) {
    if (locks.isEmpty()) {
      step.run();
      return;
    }
    synchronized (locks.get(0)) {
      holding(locks.subList(1, locks.size()), step);
    }
  }

  /** Closes those that factories made. It may be repeated. */
  synchronized void close() {
    owned.forEach(Delegate::close);
    owned.clear();
  }
}
