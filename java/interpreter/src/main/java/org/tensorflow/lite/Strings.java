package org.tensorflow.lite;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;

/**
 * Carries a string tensor, whose elements are each a String or a byte[]. Its memory holds their
 * count, the offset of each and of the end, and then their bytes.
 */
final class Strings {
  private Strings() {}

  /** Throws unless {@code value} is one element, or an array of them. */
  static int[] shapeOf(Object value, TensorDetails tensor) {
    int[] shape = Transfer.shapeOf(value);
    Class<?> held = Element.innermost(value);
    if (held != String.class && held != byte.class) {
      throw Element.wrongType(value, tensor);
    }
    return held == byte.class ? Arrays.copyOf(shape, shape.length - 1) : shape;
  }

  /** The memory of a tensor that holds {@code source}. A ByteBuffer is taken to be that already. */
  static ByteBuffer encode(Object source, TensorDetails tensor) {
    if (source instanceof ByteBuffer) {
      ByteBuffer whole = ((ByteBuffer) source).duplicate();
      whole.clear();
      decode(whole.order(ByteOrder.nativeOrder()), tensor); // kernels trust the offsets
      return whole;
    }
    List<byte[]> elements = new ArrayList<>();
    if (shapeOf(source, tensor).length == 0) {
      elements.add(bytesOf(source, tensor));
    } else {
      Transfer.eachRow(
          source,
          tensor,
          row -> Arrays.stream((Object[]) row).forEach(each -> elements.add(bytesOf(each, tensor))));
    }
    if (elements.size() != tensor.elements()) {
      throw Transfer.mismatch(tensor, "one value was given");
    }
    int offset = Integer.BYTES * (elements.size() + 2);
    int size = elements.stream().mapToInt(each -> each.length).reduce(offset, Math::addExact);
    ByteBuffer data = ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    data.putInt(elements.size()).putInt(offset);
    for (byte[] element : elements) {
      offset += element.length;
      data.putInt(offset);
    }
    elements.forEach(data::put);
    data.flip();
    return data;
  }

  /** Fills an array of the tensor's shape. */
  static void read(Object target, TensorDetails tensor, ByteBuffer data) {
    shapeOf(target, tensor);
    boolean isText = Element.innermost(target) == String.class;
    Queue<byte[]> elements = decode(data, tensor);
    Transfer.eachRow(
        target,
        tensor,
        row ->
            Arrays.setAll(
                (Object[]) row,
                i -> isText ? new String(elements.remove(), UTF_8) : elements.remove()));
  }

  private static byte[] bytesOf(Object element, TensorDetails tensor) {
    if (element == null) {
      throw Transfer.mismatch(tensor, "a string is null");
    }
    return element instanceof String ? ((String) element).getBytes(UTF_8) : (byte[]) element;
  }

  private static Queue<byte[]> decode(ByteBuffer data, TensorDetails tensor) {
    int count = tensor.elements();
    long header = Integer.BYTES * (count + 2L);
    Queue<byte[]> elements = new ArrayDeque<>();
    boolean isWhole = data.capacity() >= header && data.getInt(0) == count;
    for (int i = 1; isWhole && i <= count; i++) {
      int start = data.getInt(Integer.BYTES * i);
      int end = data.getInt(Integer.BYTES * (i + 1));
      isWhole = header <= start && start <= end && end <= data.capacity();
      if (isWhole) {
        byte[] element = new byte[end - start];
        ByteBuffer rest = data.duplicate();
        rest.position(start);
        rest.get(element);
        elements.add(element);
      }
    }
    if (!isWhole) {
      throw Transfer.mismatch(tensor, "its memory does not hold " + count + " strings");
    }
    return elements;
  }
}
