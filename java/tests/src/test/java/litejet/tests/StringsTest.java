package litejet.tests;

import static java.util.Collections.singletonMap;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import org.junit.After;
import org.junit.Test;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;

public class StringsTest {
  private final Interpreter picker = new Interpreter(Data.generated("strings"));

  @After
  public void close() {
    picker.close();
  }

  private <T> T pick(Object words, T target, int... positions) {
    picker.runForMultipleInputsOutputs(new Object[] {words, positions}, singletonMap(0, target));
    return target;
  }

  @Test
  public void textOfAnyLengthAndShape() {
    assertEquals(DataType.STRING, picker.getInputTensor(0).dataType());
    assertArrayEquals(
        new String[] {"🚀 缓存", ""}, pick(new String[] {"", "é", "🚀 缓存"}, new String[2], 2, 0));
    assertArrayEquals(
        new String[] {"a much longer word", "c"},
        pick(new String[] {"a", "a much longer word", "c"}, new String[2], 1, 2));
    try (Interpreter turner = new Interpreter(Data.generated("strings_in_a_column"))) {
      String[][] column = new String[4][1];
      turner.run(new String[][] {{"a", "b"}, {"c", "d"}}, column);
      assertArrayEquals(new String[][] {{"a"}, {"b"}, {"c"}, {"d"}}, column);
      Expect.refused("axis 1", () -> turner.run(new String[][] {{"a", "b"}, {"c"}}, column));
    }
  }

  @Test
  public void bytesThatAreNoText() {
    byte[][] words = {{0, -1}, {}, {-128}};
    assertArrayEquals(new byte[][] {{-128}, {0, -1}}, pick(words, new byte[2][], 2, 0));
  }

  @Test
  public void bufferHoldsTheRuntimesLayout() {
    ByteBuffer layout = ByteBuffer.allocate(19).order(ByteOrder.nativeOrder());
    layout.putInt(2).putInt(16).putInt(17).putInt(19).put(new byte[] {'x', 'y', 'z'});
    assertArrayEquals(
        layout.array(), pick(new String[] {"yz", "x"}, ByteBuffer.allocate(19), 1, 0).array());
    assertArrayEquals(new String[] {"yz", "yz"}, pick(layout, new String[2], 1, 1));
    layout.putInt(12, 20);
    Expect.refused("does not hold 2 strings", () -> pick(layout, new String[2], 1, 1));
  }

  @Test
  public void onlySignatureNeedsNoKey() {
    Map<String, Object> inputs = new HashMap<>();
    inputs.put("words", new String[] {"no", "yes"});
    inputs.put("at", new int[] {1});
    String[] picked = new String[1];
    picker.runSignature(inputs, singletonMap("picked", picked));
    assertEquals("yes", picked[0]);
  }

  @Test
  public void scalarIsAStringOrItsBytes() {
    try (Interpreter interpreter = new Interpreter(Data.generated("strings_in_a_column"))) {
      String[][] row = new String[1][1];
      interpreter.run("word", row);
      assertEquals("word", row[0][0]);
      interpreter.run(new byte[] {'h', 'i'}, row);
      assertEquals("hi", row[0][0]);
    }
  }

  @Test
  public void badValuesAreRefused() {
    String[] words = {"a", "b"};
    Expect.refused("is STRING, but a int[]", () -> pick(new int[2], new String[1], 0));
    Expect.refused("is STRING, but a float[]", () -> pick(words, new float[1], 0));
    Expect.refused("a string is null", () -> pick(new String[2], new String[1], 0));
    Expect.refused("axis 0", () -> pick(words, new String[3], 0));
    Expect.refused("one value was given", () -> pick("a", new String[1], 0));
    assertEquals("b", pick(words, new String[1], 1)[0]);
  }
}
