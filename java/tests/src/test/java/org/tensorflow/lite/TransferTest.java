package org.tensorflow.lite;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import litejet.tests.Expect;
import org.junit.Test;

/** The types that no public model has for an input or output, on big-endian memory. */
public class TransferTest {
  private static TensorDetails tensor(DataType type, int bytes, int... shape) {
    return new TensorDetails(0, "t", type.c(), shape, shape, 0, 0, bytes);
  }

  private static byte[] written(Object source, TensorDetails tensor) {
    byte[] memory = new byte[(int) tensor.bytes];
    Transfer.toTensor(source, tensor, ByteBuffer.wrap(memory));
    return memory;
  }

  private static void assertCarried(DataType type, Object[] rows, Object[] empty, byte... memory) {
    TensorDetails tensor = tensor(type, memory.length, Transfer.shapeOf(rows));
    assertArrayEquals(memory, written(rows, tensor));
    Transfer.fromTensor(empty, tensor, ByteBuffer.wrap(memory));
    assertArrayEquals(rows, empty);
  }

  @Test
  public void arraysOfEachType() {
    assertCarried(
        DataType.BOOL,
        new boolean[][] {{false, true}, {true, false}},
        new boolean[2][2],
        new byte[] {0, 1, 1, 0});
    assertCarried(
        DataType.INT8, new byte[][] {{1, -2}, {3, 4}}, new byte[2][2], new byte[] {1, -2, 3, 4});
    assertCarried(
        DataType.INT16, new short[][] {{1}, {-2}}, new short[2][1], new byte[] {0, 1, -1, -2});
    assertCarried(
        DataType.INT32,
        new int[][] {{1}, {258}},
        new int[2][1],
        new byte[] {0, 0, 0, 1, 0, 0, 1, 2});
    assertCarried(
        DataType.INT64,
        new long[][] {{1L << 56}},
        new long[1][1],
        new byte[] {1, 0, 0, 0, 0, 0, 0, 0});
  }

  @Test
  public void scalars() {
    assertArrayEquals(new byte[] {0, 0, 0, 7}, written(7, tensor(DataType.INT32, 4)));
    assertArrayEquals(new byte[] {1}, written(true, tensor(DataType.BOOL, 1, 1)));
    Expect.refused("one value", () -> written(7, tensor(DataType.INT32, 8, 2)));
  }

  @Test
  public void buffersAreReadWholeAndWrittenAtTheirPosition() {
    TensorDetails tensor = tensor(DataType.INT64, 8, 1);
    byte[] memory = written(LongBuffer.allocate(1).put(5), tensor);
    LongBuffer target = LongBuffer.allocate(3).put(9);
    Transfer.fromTensor(target, tensor, ByteBuffer.wrap(memory));
    assertArrayEquals(new long[] {9, 5, 0}, target.array());
    assertEquals(2, target.position());
  }

  @Test
  public void mismatchesAreRefused() {
    TensorDetails tensor = tensor(DataType.FLOAT32, 16, 2, 2);
    Expect.refused("has 12 bytes", () -> written(FloatBuffer.allocate(3), tensor));
    Expect.refused("axis 1", () -> written(new float[][] {{1, 2}, {3}}, tensor));
    Expect.refused("axis 1", () -> written(new float[][] {{1, 2}, null}, tensor));
    Expect.refused("axis 0", () -> written(new float[4], tensor));
    Expect.refused("a Float[][] was given", () -> written(new Float[2][2], tensor));
    Expect.refused("a String was given", () -> written("text", tensor));
    Expect.refused(
        "room for 15",
        () -> Transfer.fromTensor(ByteBuffer.allocate(15), tensor, ByteBuffer.allocate(16)));
  }
}
