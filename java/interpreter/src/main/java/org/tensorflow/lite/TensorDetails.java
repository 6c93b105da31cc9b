package org.tensorflow.lite;

import java.util.Arrays;

/** A tensor's description at one moment. Native code calls the constructor. */
final class TensorDetails {
  final int index;
  final String name;
  final int[] shape;
  final int[] signature;
  final Tensor.QuantizationParams quantization;
  final long bytes;
  private final int typeCode;

  TensorDetails(
      int index,
      String name,
      int typeCode,
      int[] shape,
      int[] signature,
      float scale,
      int zeroPoint,
      long bytes) {
    this.index = index;
    this.name = name;
    this.typeCode = typeCode;
    this.shape = shape;
    this.signature = signature;
    this.quantization = new Tensor.QuantizationParams(scale, zeroPoint);
    this.bytes = bytes;
  }

  int elements() {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }

  boolean holdsStrings() {
    return typeCode == DataType.STRING.c();
  }

  DataType type() {
    for (DataType type : DataType.values()) {
      if (type.c() == typeCode) {
        return type;
      }
    }
    throw new IllegalArgumentException(
        "tensor '" + name + "' has TfLiteType " + typeCode + ", which only a ByteBuffer can carry");
  }
}
