package org.tensorflow.lite;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One of Java's primitive types, with the methods that its buffer class shares with no other. */
final class Element<B extends Buffer> {
  private static final Element<ByteBuffer> BYTE =
      new Element<>(
          byte.class,
          Byte.class,
          1,
          ByteBuffer.class,
          ByteBuffer::slice,
          row -> ByteBuffer.wrap((byte[]) row),
          ByteBuffer::duplicate,
          ByteBuffer::put);
  private static final Element<ShortBuffer> SHORT =
      new Element<>(
          short.class,
          Short.class,
          2,
          ShortBuffer.class,
          ByteBuffer::asShortBuffer,
          row -> ShortBuffer.wrap((short[]) row),
          ShortBuffer::duplicate,
          ShortBuffer::put);
  private static final Element<IntBuffer> INT =
      new Element<>(
          int.class,
          Integer.class,
          4,
          IntBuffer.class,
          ByteBuffer::asIntBuffer,
          row -> IntBuffer.wrap((int[]) row),
          IntBuffer::duplicate,
          IntBuffer::put);
  private static final Element<LongBuffer> LONG =
      new Element<>(
          long.class,
          Long.class,
          8,
          LongBuffer.class,
          ByteBuffer::asLongBuffer,
          row -> LongBuffer.wrap((long[]) row),
          LongBuffer::duplicate,
          LongBuffer::put);
  private static final Element<FloatBuffer> FLOAT =
      new Element<>(
          float.class,
          Float.class,
          4,
          FloatBuffer.class,
          ByteBuffer::asFloatBuffer,
          row -> FloatBuffer.wrap((float[]) row),
          FloatBuffer::duplicate,
          FloatBuffer::put);

  /** It has no buffer class of its own, so its rows are copied a value at a time. */
  private static final Element<ByteBuffer> BOOLEAN =
      new Element<>(boolean.class, Boolean.class, 1, ByteBuffer.class, null, null, null, null);

  final Class<?> primitive;
  final int bytes;
  private final Class<?> box;
  private final Class<B> buffer;
  private final Function<ByteBuffer, B> view;
  private final Function<Object, B> wrap;
  private final UnaryOperator<B> duplicate;
  private final BiConsumer<B, B> put;

  private Element(
      Class<?> primitive,
      Class<?> box,
      int bytes,
      Class<B> buffer,
      Function<ByteBuffer, B> view,
      Function<Object, B> wrap,
      UnaryOperator<B> duplicate,
      BiConsumer<B, B> put) {
    this.primitive = primitive;
    this.box = box;
    this.bytes = bytes;
    this.buffer = buffer;
    this.view = view;
    this.wrap = wrap;
    this.duplicate = duplicate;
    this.put = put;
  }

  /** The type that {@code value} holds. Throws unless that suits the tensor. */
  static Element<?> of(Object value, TensorDetails tensor) {
    if (value instanceof ByteBuffer) {
      return BYTE;
    }
    Element<?> element = of(tensor.type());
    if (innermost(value) != element.primitive
        && !element.box.isInstance(value)
        && !element.buffer.isInstance(value)) {
      throw wrongType(value, tensor);
    }
    return element;
  }

  /** The class of an array's elements at its last level, or else the value's own. */
  static Class<?> innermost(Object value) {
    Class<?> held = value.getClass();
    while (held.isArray()) {
      held = held.getComponentType();
    }
    return held;
  }

  static IllegalArgumentException wrongType(Object value, TensorDetails tensor) {
    return new IllegalArgumentException(
        String.format(
            "tensor '%s' is %s, but a %s was given",
            tensor.name, tensor.type(), value.getClass().getSimpleName()));
  }

  private static Element<?> of(DataType type) {
    switch (type) {
      case UINT8:
      case INT8:
        return BYTE;
      case INT16:
        return SHORT;
      case INT32:
        return INT;
      case INT64:
        return LONG;
      case FLOAT32:
        return FLOAT;
      case BOOL:
        return BOOLEAN;
      default:
        throw new IllegalArgumentException(type + " is not a type of numbers");
    }
  }

  void putWhole(Object source, ByteBuffer data) {
    B whole = duplicate.apply(buffer.cast(source));
    whole.clear();
    put.accept(view.apply(data), whole);
  }

  void getAll(ByteBuffer data, Object target) {
    put.accept(buffer.cast(target), view.apply(data));
  }

  /** Advances {@code data} past the row, as the next method does. */
  void putRow(Object row, ByteBuffer data) {
    if (this == BOOLEAN) {
      for (boolean value : (boolean[]) row) {
        data.put((byte) (value ? 1 : 0));
      }
    } else {
      put.accept(take(data, row), wrap.apply(row));
    }
  }

  void getRow(ByteBuffer data, Object row) {
    if (this == BOOLEAN) {
      boolean[] values = (boolean[]) row;
      for (int i = 0; i < values.length; i++) {
        values[i] = data.get() != 0;
      }
    } else {
      put.accept(wrap.apply(row), take(data, row));
    }
  }

  private B take(ByteBuffer data, Object row) {
    int length = Array.getLength(row);
    B part = view.apply(data);
    part.limit(length);
    data.position(data.position() + length * bytes);
    return part;
  }
}
