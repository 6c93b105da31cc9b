package litejet.tests;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonMap;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.util.HashMap;
import java.util.Map;
import org.junit.Test;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.Tensor;
import org.tensorflow.lite.gpu.GpuDelegate;

public class SignaturesTest {
  private static float[] amplify(Interpreter interpreter, float... x) {
    float[] y = new float[x.length];
    interpreter.runSignature(singletonMap("x", x), singletonMap("y", y), "amplify");
    return y;
  }

  private static float[] subtract(Interpreter interpreter, float[] left, float[] right) {
    Map<String, Object> inputs = new HashMap<>();
    inputs.put("left", left);
    inputs.put("right", right);
    float[] difference = new float[left.length];
    interpreter.runSignature(inputs, singletonMap("difference", difference), "combine");
    return difference;
  }

  private static void callInTurn(Interpreter interpreter) {
    float[] left = {5, 7};
    float[] right = {1, 2};
    assertArrayEquals(new float[] {10, 20}, amplify(interpreter, 1, 2), 0);
    assertArrayEquals(new float[] {4, 5}, subtract(interpreter, left, right), 0);
    assertArrayEquals(new float[] {30, 40, 50}, amplify(interpreter, 3, 4, 5), 0);
    assertArrayEquals(new float[] {-4, -5}, subtract(interpreter, right, left), 0);
  }

  @Test
  public void signaturesRunInTurnOnTheCpu() {
    try (Interpreter interpreter = new Interpreter(Data.generated("signatures"))) {
      callInTurn(interpreter);
      assertTrue(interpreter.getLastNativeInferenceDurationNanoseconds() > 0);
    }
  }

  @Test
  public void signaturesRunInTurnOnTheDelegate() {
    try (GpuDelegate delegate = new GpuDelegate();
        Interpreter interpreter = Data.open(Data.generated("signatures"), delegate)) {
      callInTurn(interpreter);
      assertEquals(3, Data.report(delegate).getInt("ops_taken"));
    }
  }

  @Test
  public void signaturesDescribeThemselves() {
    try (Interpreter interpreter = new Interpreter(Data.generated("signatures"))) {
      assertArrayEquals(new String[] {"combine", "amplify"}, interpreter.getSignatureKeys());
      assertArrayEquals(new String[] {"left", "right"}, interpreter.getSignatureInputs("combine"));
      assertArrayEquals(new String[] {"y"}, interpreter.getSignatureOutputs("amplify"));
      assertEquals(
          interpreter.getInputTensor(1).index(),
          interpreter.getInputTensorFromSignature("left", "combine").index());
      Tensor y = interpreter.getOutputTensorFromSignature("y", "amplify");
      amplify(interpreter, 1, 2, 3);
      assertArrayEquals(new int[] {3}, y.shape());
      assertEquals(30, y.asReadOnlyBuffer().getFloat(8), 0);
      assertArrayEquals(new int[] {2}, interpreter.getOutputTensor(0).shape());
    }
    try (Interpreter interpreter = new Interpreter(Data.mobileNet())) {
      assertEquals(0, interpreter.getSignatureKeys().length);
    }
  }

  @Test
  public void signaturesShareVariables() {
    try (GpuDelegate delegate = new GpuDelegate();
        Interpreter interpreter = Data.open(Data.generated("memory"), delegate)) {
      interpreter.runSignature(singletonMap("value", new float[] {3, 4}), emptyMap(), "store");
      float[] loaded = new float[2];
      interpreter.runSignature(emptyMap(), singletonMap("value", loaded), "load");
      assertArrayEquals(new float[] {3, 4}, loaded, 0);
      assertEquals(5, Data.report(delegate).getInt("ops_taken"));
    }
  }

  @Test
  public void badCallsNameWhatThereIs() {
    Interpreter interpreter = new Interpreter(Data.generated("signatures"));
    Map<String, Object> x = singletonMap("x", new float[2]);
    Expect.refused("named among [combine, amplify]", () -> interpreter.runSignature(x, x));
    Expect.refused("'mix' is not among", () -> interpreter.runSignature(x, x, "mix"));
    Expect.refused("no input 'x' among [left", () -> interpreter.runSignature(x, x, "combine"));
    Expect.refused("no output 'x' among [y]", () -> interpreter.runSignature(x, x, "amplify"));
    Expect.refused("needs [x]", () -> interpreter.runSignature(emptyMap(), x, "amplify"));
    callInTurn(interpreter);
    interpreter.close();
    Expect.closed(interpreter::getSignatureKeys);
    Expect.closed(() -> amplify(interpreter, 1, 2));
  }
}
