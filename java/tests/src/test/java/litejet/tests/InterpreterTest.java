package litejet.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.Tensor;

/** The desktop interpreter, on the CPU. */
public class InterpreterTest {
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  @Test
  public void modelComesFromAnyFileOrBuffer() throws Exception {
    byte[] model = Files.readAllBytes(Data.mobileNet().toPath());
    File copy = Files.write(folder.newFile("modèle-🚀.tflite").toPath(), model).toFile();
    Interpreter[] interpreters = {
      new Interpreter(copy),
      new Interpreter(ByteBuffer.wrap(model), new Interpreter.Options().setNumThreads(2)),
      new Interpreter(ByteBuffer.allocateDirect(model.length).put(model))
    };
    for (Interpreter interpreter : interpreters) {
      assertNull(interpreter.getLastNativeInferenceDurationNanoseconds());
      assertTrue(Data.showsUniform(Data.classify(interpreter)));
      assertTrue(interpreter.getLastNativeInferenceDurationNanoseconds() > 0);
      interpreter.close();
    }
  }

  @Test
  public void tensorsDescribeThemselves() {
    try (Interpreter interpreter = new Interpreter(Data.mobileNet())) {
      Tensor input = interpreter.getInputTensor(interpreter.getInputIndex("input"));
      assertEquals(DataType.UINT8, input.dataType());
      assertArrayEquals(new int[] {1, 224, 224, 3}, input.shape());
      assertEquals(224 * 224 * 3, input.numBytes());
      assertEquals(88, input.index());
      assertEquals(1f / 128, input.quantizationParams().getScale(), 0);
      assertEquals(128, input.quantizationParams().getZeroPoint());
      Tensor output = interpreter.getOutputTensor(0);
      assertEquals(0, interpreter.getOutputIndex(output.name()));
      assertEquals(1001, output.numElements());
      assertEquals(2, output.numDimensions());
    }
  }

  @Test
  public void severalOutputsGoToArraysAndBuffers() {
    try (Interpreter interpreter = new Interpreter(Data.model("blazeface_short_range_f16"))) {
      FloatBuffer boxes = FloatBuffer.allocate(896 * 16);
      float[][][] logits = new float[1][896][1];
      Map<Integer, Object> outputs = new HashMap<>();
      outputs.put(0, boxes);
      outputs.put(1, logits);
      interpreter.runForMultipleInputsOutputs(new Object[] {new float[1][128][128][3]}, outputs);
      assertEquals(boxes.flip(), interpreter.getOutputTensor(0).asReadOnlyBuffer().asFloatBuffer());
      float last = interpreter.getOutputTensor(1).asReadOnlyBuffer().getFloat(895 * 4);
      assertTrue(last < 0);
      assertEquals(last, logits[0][895][0], 0);
    }
  }

  @Test
  public void resizeReachesTheOutputs() {
    try (Interpreter interpreter = new Interpreter(Data.resNet())) {
      Tensor output = interpreter.getOutputTensor(0);
      assertArrayEquals(new int[] {-1, 10}, output.shapeSignature());
      interpreter.resizeInput(0, new int[] {3, 32, 32, 3}, true);
      interpreter.allocateTensors();
      assertArrayEquals(new int[] {3, 10}, output.shape());
      assertArrayEquals(Data.scoreOnCpu(), Data.score(interpreter, 2), 1e-6f);
    }
  }

  @Test
  public void badModelsAndOptionsAreRefused() {
    Expect.refused("missing.tflite", () -> new Interpreter(new File("missing.tflite")));
    Expect.refused("model", () -> new Interpreter(folder.newFile()));
    Expect.refused("model", () -> new Interpreter(ByteBuffer.allocate(100)));
    Interpreter.Options nullDelegate = new Interpreter.Options().addDelegate(null);
    Expect.refused("delegate is null", () -> new Interpreter(Data.resNet(), nullDelegate));
  }

  @Test
  public void badCallsAreRefusedAndDoNoHarm() {
    try (Interpreter interpreter = new Interpreter(Data.resNet())) {
      Expect.refused("needs 1 inputs", () -> interpreter.run(null, null));
      Expect.refused("is FLOAT32", () -> interpreter.run(new int[1][32][32][3], null));
      Expect.refused("axis 1", () -> interpreter.run(Data.noise(1), new float[1][9]));
      Expect.refused("no output 1", () -> interpreter.getOutputTensor(1));
      Expect.refused("'x' is not among", () -> interpreter.getInputIndex("x"));
      Expect.refused("not a shape", () -> interpreter.resizeInput(0, new int[] {-1}));
      Expect.refused("not fit", () -> interpreter.resizeInput(0, new int[] {1, 8, 8, 3}, true));
      assertThrows(IllegalStateException.class, () -> interpreter.run(new float[7], null));
      assertArrayEquals(Data.scoreOnCpu(), Data.score(interpreter, 1), 0);
    }
  }

  @Test
  public void nothingIsUsedAfterClose() {
    Interpreter interpreter = new Interpreter(Data.resNet());
    float first = Data.score(interpreter, 1)[0];
    Tensor output = interpreter.getOutputTensor(0);
    ByteBuffer scores = output.asReadOnlyBuffer();
    interpreter.close();
    interpreter.close();
    Expect.closed(() -> Data.score(interpreter, 1));
    Expect.closed(interpreter::allocateTensors);
    Expect.closed(output::shape);
    assertEquals(first, scores.getFloat(), 0);
  }
}
