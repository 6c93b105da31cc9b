package org.tensorflow.lite;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Checks Java's arrays, buffers and boxed scalars against a tensor, and copies them. */
final class Transfer {
  private Transfer() {}

  /** The lengths along the first element of each level. A scalar has none. */
  static int[] shapeOf(Object value) {
    IntStream.Builder shape = IntStream.builder();
    Object level = value;
    while (level != null && level.getClass().isArray()) {
      int length = Array.getLength(level);
      shape.add(length);
      level = length > 0 ? Array.get(level, 0) : null;
    }
    return shape.build().toArray();
  }

  /** A buffer is read whole, wherever its position is, so it need not be rewound. */
  static void toTensor(Object source, TensorDetails tensor, ByteBuffer data) {
    Element<?> element = Element.of(source, tensor);
    if (source instanceof Buffer) {
      long bytes = (long) ((Buffer) source).capacity() * element.bytes;
      if (bytes != data.capacity()) {
        throw mismatch(tensor, "the buffer has " + bytes + " bytes");
      }
      element.putWhole(source, data);
    } else if (source.getClass().isArray()) {
      eachRow(source, tensor, row -> element.putRow(row, data));
    } else if (data.capacity() == element.bytes) {
      Object row = Array.newInstance(element.primitive, 1);
      Array.set(row, 0, source);
      element.putRow(row, data);
    } else {
      throw mismatch(tensor, "one value was given");
    }
  }

  /** A buffer is written at its position, which advances. */
  static void fromTensor(Object target, TensorDetails tensor, ByteBuffer data) {
    Element<?> element = Element.of(target, tensor);
    if (target instanceof Buffer) {
      long room = (long) ((Buffer) target).remaining() * element.bytes;
      if (room < data.capacity()) {
        throw mismatch(tensor, "the buffer has room for " + room + " bytes");
      }
      element.getAll(data, target);
    } else {
      eachRow(target, tensor, row -> element.getRow(data, row));
    }
  }

  /** Visits the arrays along the last axis. Throws unless the whole has the tensor's shape. */
  static void eachRow(Object array, TensorDetails tensor, Consumer<Object> use) {
    eachRow(array, 0, tensor, use);
  }

  private static void eachRow(Object array, int axis, TensorDetails tensor, Consumer<Object> use) {
    boolean isRow =
        tensor.holdsStrings()
            ? array instanceof String[] || array instanceof byte[][]
            : !(array instanceof Object[]);
    boolean fits =
        array != null
            && array.getClass().isArray()
            && (isRow || array instanceof Object[])
            && axis < tensor.shape.length
            && isRow == (axis == tensor.shape.length - 1)
            && Array.getLength(array) == tensor.shape[axis];
    if (!fits) {
      throw mismatch(tensor, "the array differs along axis " + axis);
    }
    if (isRow) {
      use.accept(array);
    } else {
      for (Object part : (Object[]) array) {
        eachRow(part, axis + 1, tensor, use);
      }
    }
  }

  static IllegalArgumentException mismatch(TensorDetails tensor, String problem) {
    return new IllegalArgumentException(
        String.format(
            "tensor '%s' has shape %s and %d bytes, but %s",
            tensor.name, Arrays.toString(tensor.shape), tensor.bytes, problem));
  }
}
