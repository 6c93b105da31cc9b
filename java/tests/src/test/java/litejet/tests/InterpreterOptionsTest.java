package litejet.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.junit.Test;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.InterpreterApi;
import org.tensorflow.lite.InterpreterApi.Options.TfLiteRuntime;
import org.tensorflow.lite.acceleration.ValidatedAccelerationConfig;
import org.tensorflow.lite.gpu.GpuDelegate;
import org.tensorflow.lite.nnapi.NnApiDelegate;

public class InterpreterOptionsTest {
  private static void assertRunsTwoTypes(Interpreter interpreter, int length) {
    float[] floats = Arrays.copyOf(new float[] {1, 2, 3}, length);
    byte[] steps = Arrays.copyOf(new byte[] {4, -5, 6}, length);
    float[] negated = new float[length];
    byte[] doubled = new byte[length];
    Map<Integer, Object> outputs = new HashMap<>();
    outputs.put(0, negated);
    outputs.put(1, doubled);
    interpreter.runForMultipleInputsOutputs(new Object[] {floats, steps}, outputs);
    assertArrayEquals(Arrays.copyOf(new float[] {-1, -2, -3}, length), negated, 0);
    assertArrayEquals(Arrays.copyOf(new byte[] {8, -10, 12}, length), doubled);
  }

  @Test
  public void secondDelegateTakesWhatTheFirstLeaves() {
    try (GpuDelegate first =
            new GpuDelegate(new GpuDelegate.Options().setQuantizedModelsAllowed(false));
        GpuDelegate second = new GpuDelegate();
        Interpreter interpreter =
            new Interpreter(
                Data.generated("two_types"),
                new Interpreter.Options().addDelegate(first).addDelegate(second))) {
      assertRunsTwoTypes(interpreter, 2);
      assertRunsTwoTypes(interpreter, 3);
      for (GpuDelegate delegate : new GpuDelegate[] {first, second}) {
        assertEquals(1, Data.report(delegate).getInt("ops_taken"));
        assertEquals(2, Data.report(delegate).getInt("plans_built"));
      }
    }
  }

  @Test
  @SuppressWarnings("deprecation")
  public void optionsOfAndroidLeaveTheModelToTheNextDelegate() {
    new Interpreter(Data.generated("two_types")).close(); // NnApiDelegate needs a loaded runtime
    try (NnApiDelegate nnapi = new NnApiDelegate();
        GpuDelegate gpu = new GpuDelegate()) {
      Interpreter.Options options =
          new Interpreter.Options()
              .setUseNNAPI(true)
              .setAllowFp16PrecisionForFp32(true)
              .setAllowBufferHandleOutput(true)
              .setCompressQuantizationZeroPoints(true)
              .setRuntime(TfLiteRuntime.FROM_APPLICATION_ONLY)
              .addDelegate(nnapi)
              .addDelegate(gpu);
      assertTrue(options.getCompressQuantizationZeroPoints());
      try (Interpreter interpreter = new Interpreter(Data.generated("two_types"), options)) {
        assertRunsTwoTypes(interpreter, 2);
      }
      assertFalse(nnapi.hasErrors());
      assertEquals(2, Data.report(gpu).getInt("ops_taken"));
    }
  }

  @Test
  public void accelerationConfigIsAppliedToACopy() {
    try (GpuDelegate delegate = new GpuDelegate()) {
      Interpreter.Options options = new Interpreter.Options();
      options.setAccelerationConfig(
          new ValidatedAccelerationConfig() {
            @Override
            public byte[] serialize() {
              return new byte[0];
            }

            @Override
            public void apply(InterpreterApi.Options target) {
              target.addDelegate(delegate);
            }
          });
      new Interpreter(Data.generated("two_types"), options).close();
      assertEquals(2, Data.report(delegate).getInt("ops_taken"));
      assertTrue(options.getDelegates().isEmpty());
    }
  }
}
