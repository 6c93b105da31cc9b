package litejet.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Random;
import org.json.JSONObject;
import org.junit.Test;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.CompatibilityList;
import org.tensorflow.lite.gpu.GpuDelegate;
import org.tensorflow.lite.gpu.GpuDelegateFactory.Options.GpuBackend;

public class GpuDelegateTest {
  @Test
  public void usualSequenceClassifiesInOneDelegatedKernel() throws Exception {
    try (CompatibilityList list = new CompatibilityList()) {
      assertTrue(list.getReason(), list.isDelegateSupportedOnThisDevice());
      try (GpuDelegate delegate = new GpuDelegate(list.getBestOptionsForThisDevice());
          Interpreter interpreter = Data.open(Data.mobileNet(), delegate)) {
        assertTrue(Data.showsUniform(Data.classify(interpreter)));
        JSONObject report = Data.report(delegate);
        assertEquals(1, report.getInt("partitions"));
        assertEquals(Data.MOBILENET_OPS, report.getInt("ops_taken"));
        Expect.contains(
            list.getReason(), report.get("device") + " through " + report.get("backend"));
      }
    }
  }

  @Test
  public void quantizedModelCanBeLeftOnTheCpu() throws Exception {
    try (GpuDelegate delegate =
            new GpuDelegate(new GpuDelegate.Options().setQuantizedModelsAllowed(false));
        Interpreter interpreter = Data.open(Data.mobileNet(), delegate)) {
      assertTrue(Data.showsUniform(Data.classify(interpreter)));
      assertEquals(0, Data.report(delegate).getInt("ops_taken"));
      assertEquals(Data.MOBILENET_OPS, Data.report(delegate).getJSONArray("ops_declined").length());
    }
  }

  private static float[] scoreIn(String precision, GpuDelegate.Options options) {
    try (GpuDelegate delegate = new GpuDelegate(options);
        Interpreter interpreter = Data.open(Data.resNet(), delegate)) {
      assertEquals(precision, Data.report(delegate).getString("precision"));
      assertTrue(Data.report(delegate).getJSONArray("ops_declined").isEmpty());
      return Data.score(interpreter, 1);
    }
  }

  @Test
  public void precisionLossChangesThePrecision() {
    float[] exact = scoreIn("f32", new GpuDelegate.Options().setPrecisionLossAllowed(false));
    float[] rough = scoreIn("f16", new GpuDelegate.Options());
    assertArrayEquals(Data.scoreOnCpu(), exact, 1e-5f);
    assertArrayEquals(exact, rough, 1e-2f);
    assertFalse(Arrays.equals(exact, rough));
  }

  private static float[] scoreNoise(Interpreter mobileNet) {
    Random random = new Random(1);
    FloatBuffer picture = FloatBuffer.allocate(224 * 224 * 3);
    while (picture.hasRemaining()) {
      picture.put(2 * random.nextFloat() - 1);
    }
    float[][] scores = new float[1][1000];
    mobileNet.run(picture.rewind(), scores);
    return scores[0];
  }

  @Test
  public void overflowIsHealedInTheFirstCall() {
    File model = Data.generated("overflowing_mobilenet");
    try (GpuDelegate delegate = new GpuDelegate();
        Interpreter onGpu = Data.open(model, delegate);
        Interpreter onCpu = new Interpreter(model)) {
      assertEquals("f16", Data.report(delegate).getString("precision"));
      assertArrayEquals(scoreNoise(onCpu), scoreNoise(onGpu), 1e-6f);
      JSONObject report = Data.report(delegate);
      assertTrue(report.getJSONArray("ops_declined").isEmpty());
      assertTrue(report.getBoolean("overflowed"));
      assertEquals("f32", report.getString("precision"));
    }
  }

  @Test
  public void forcedBackendReplacesTheListsChoice() {
    try (CompatibilityList list = new CompatibilityList();
        GpuDelegate delegate =
            new GpuDelegate(
                list.getBestOptionsForThisDevice()
                    .setForceBackend(GpuBackend.OPENCL)
                    .setQuantizedModelsAllowed(false))) {
      Data.open(Data.mobileNet(), delegate).close();
      assertEquals("opencl", Data.report(delegate).getString("backend"));
    }
  }

  @Test
  public void badOptionsNameTheirCause() {
    File model = Data.resNet();
    try (GpuDelegate delegate =
        new GpuDelegate(new GpuDelegate.Options().setInferencePreference(7))) {
      Expect.refused("inference_preference", () -> Data.open(model, delegate));
    }
    Expect.refused(
        "null character",
        () -> new GpuDelegate(new GpuDelegate.Options().setSerializationParams("a\0b", "token")));
  }

  @Test
  public void closedDelegateIsRefused() {
    File model = Data.resNet();
    GpuDelegate delegate = new GpuDelegate();
    delegate.close();
    delegate.close();
    assertEquals(0, delegate.getNativeHandle());
    Expect.closed(delegate::getReport);
    Expect.refused("the delegate is closed", () -> Data.open(model, delegate));
  }

  @Test
  public void interpreterOutlivesItsDelegate() {
    GpuDelegate delegate = new GpuDelegate();
    try (Interpreter interpreter = Data.open(Data.resNet(), delegate)) {
      float[] before = Data.score(interpreter, 1);
      delegate.close();
      assertArrayEquals(before, Data.score(interpreter, 1), 0);
      Expect.closed(() -> Data.score(interpreter, 2));
    }
  }

  /** The official interpreter takes the address once, and never learns of a close. */
  @Test
  public void addressOfAClosedDelegateStaysHarmless() {
    GpuDelegate delegate = new GpuDelegate();
    long address = delegate.getNativeHandle();
    Interpreter.Options options = new Interpreter.Options().addDelegate(() -> address);
    try (Interpreter interpreter = new Interpreter(Data.resNet(), options)) {
      float[] before = Data.score(interpreter, 1);
      delegate.close();
      assertArrayEquals(before, Data.score(interpreter, 1), 0);
      Expect.closed(() -> Data.score(interpreter, 2));
    }
  }

  @Test
  public void resizedModelStaysOnTheDelegate() {
    try (GpuDelegate delegate =
            new GpuDelegate(new GpuDelegate.Options().setPrecisionLossAllowed(false));
        Interpreter interpreter = Data.open(Data.resNet(), delegate)) {
      assertArrayEquals(Data.scoreOnCpu(), Data.score(interpreter, 2), 1e-5f);
      assertEquals(2, Data.report(delegate).getInt("plans_built"));
    }
  }
}
