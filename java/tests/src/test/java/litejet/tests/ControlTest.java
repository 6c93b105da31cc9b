package litejet.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;

import java.io.File;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.Test;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.GpuDelegate;

/** Cancelling runs, and resetting state. */
public class ControlTest {
  private static int count(Interpreter counter, int steps) {
    int[] total = new int[1];
    counter.run(new int[] {steps}, total);
    return total[0];
  }

  private static Interpreter cancellableCounter() {
    return new Interpreter(
        Data.generated("counter"), new Interpreter.Options().setCancellable(true));
  }

  @Test
  public void cancellationLastsUntilItIsUndone() {
    Interpreter counter = cancellableCounter();
    assertEquals(6, count(counter, 3));
    counter.setCancelled(true);
    Expect.refused("cancelled", () -> count(counter, 3));
    Expect.refused("cancelled", () -> count(counter, 3));
    assertNull(counter.getLastNativeInferenceDurationNanoseconds());
    counter.setCancelled(false);
    assertEquals(8, count(counter, 4));
    counter.close();
    Expect.closed(() -> counter.setCancelled(true));
  }

  @Test
  public void anotherThreadStopsALongRun() throws Exception {
    Interpreter counter = cancellableCounter();
    CompletableFuture<Void> run =
        CompletableFuture.runAsync(
            () -> Expect.refused("cancelled", () -> count(counter, Integer.MAX_VALUE / 2)));
    Thread.sleep(200);
    assertFalse(run.isDone());
    counter.setCancelled(true);
    run.get(10, TimeUnit.SECONDS);
    counter.setCancelled(false);
    assertEquals(10, count(counter, 5));
    counter.close();
  }

  @Test
  public void cancellingNeedsTheOption() {
    try (Interpreter counter = new Interpreter(Data.generated("counter"))) {
      Expect.contains(
          assertThrows(IllegalStateException.class, () -> counter.setCancelled(true)).getMessage(),
          "setCancellable");
    }
  }

  private static byte[] step(Interpreter lstm) {
    ByteBuffer input = ByteBuffer.allocate(lstm.getInputTensor(0).numBytes());
    input.order(ByteOrder.nativeOrder());
    for (int i = 0; input.hasRemaining(); i++) {
      if (lstm.getInputTensor(0).dataType() == DataType.FLOAT32) {
        input.putFloat(i % 7 / 7f);
      } else {
        input.put((byte) (i % 7 * 9));
      }
    }
    ByteBuffer output = ByteBuffer.allocate(lstm.getOutputTensor(0).numBytes());
    lstm.run(input, output);
    return output.array();
  }

  private static void assertResets(Interpreter lstm) {
    byte[] first = step(lstm);
    assertFalse(Arrays.equals(first, step(lstm)));
    lstm.resetVariableTensors();
    assertArrayEquals(first, step(lstm));
  }

  @Test
  public void resetForgetsTheStateOnTheCpu() {
    for (File model : Arrays.asList(Data.model("mnist_lstm_f32"), Data.generated("lstm_int8"))) {
      try (Interpreter lstm = new Interpreter(model)) {
        assertResets(lstm);
      }
    }
  }

  @Test
  public void resetForgetsTheStateOnTheDelegate() {
    try (GpuDelegate delegate = new GpuDelegate();
        Interpreter lstm = Data.open(Data.model("mnist_lstm_f32"), delegate)) {
      assertResets(lstm);
      assertEquals(0, Data.report(delegate).getJSONArray("ops_declined").length());
      assertEquals(1, Data.report(delegate).getInt("partitions"));
    }
  }
}
