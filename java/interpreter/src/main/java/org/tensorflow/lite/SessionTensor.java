package org.tensorflow.lite;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** An input or output. It follows resizes, and throws once its interpreter is closed. */
final class SessionTensor implements Tensor {
  private final NativeSession session;
  private final Place place;

  SessionTensor(NativeSession session, Place place) {
    int count = session.count(place.subgraph, place.isOutput);
    if (place.position < 0 || place.position >= count) {
      String kind = place.isOutput ? "output " : "input ";
      throw new IllegalArgumentException("there is no " + kind + place.position + " among " + count);
    }
    this.session = session;
    this.place = place;
  }

  private TensorDetails details() {
    return session.details(place);
  }

  /** An array gives the tensor its shape, once its type is known to fit. */
  void resizeFor(Object source) {
    if (!source.getClass().isArray()) {
      return;
    }
    TensorDetails tensor = details();
    if (!tensor.holdsStrings()) {
      Element.of(source, tensor);
      session.resize(place, Transfer.shapeOf(source));
    } else if (!(source instanceof byte[])) {
      session.resize(place, Strings.shapeOf(source, tensor));
    }
  }

  void write(Object source) {
    TensorDetails tensor = details();
    if (tensor.holdsStrings()) {
      session.setStrings(place, Strings.encode(source, tensor));
    } else {
      session.withData(place, data -> Transfer.toTensor(source, tensor, data));
    }
  }

  void read(Object target) {
    session.withData(
        place,
        data -> {
          TensorDetails tensor = details();
          if (tensor.holdsStrings() && !(target instanceof ByteBuffer)) {
            Strings.read(target, tensor, data);
          } else {
            Transfer.fromTensor(target, tensor, data);
          }
        });
  }

  @Override
  public DataType dataType() {
    return details().type();
  }

  @Override
  public int numDimensions() {
    return shape().length;
  }

  @Override
  public int numBytes() {
    return Math.toIntExact(details().bytes);
  }

  @Override
  public int numElements() {
    return details().elements();
  }

  @Override
  public int[] shape() {
    return details().shape;
  }

  @Override
  public int[] shapeSignature() {
    return details().signature;
  }

  @Override
  public int index() {
    return details().index;
  }

  @Override
  public String name() {
    return details().name;
  }

  @Override
  public QuantizationParams quantizationParams() {
    return details().quantization;
  }

  /** A copy, since a view would dangle after a resize or a close. */
  @Override
  public ByteBuffer asReadOnlyBuffer() {
    synchronized (session) {
      session.allocate(place.subgraph);
      ByteBuffer copy = ByteBuffer.allocate(numBytes());
      read(copy.duplicate());
      return copy.asReadOnlyBuffer().order(ByteOrder.nativeOrder());
    }
  }
}
