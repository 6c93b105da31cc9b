"""Constants in the compact forms that models store weights in."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from modelkit.graph import Array, Encoding, Role, Tensor, constant
from modelkit.ops import op
from modelkit.quantization import Quantization


def float16_weights(values: Array) -> Tensor:
    return op("DEQUANTIZE", values.astype(np.float16), dtype=np.float32)


def int8_weights(values: Array, axis: int | None = None) -> Tensor:
    quantization = Quantization.symmetric(values, axis)
    return constant(quantization.quantize(values, np.int8), quantization)


def int4_weights(values: Array, axis: int | None = None) -> Tensor:
    quantization = Quantization.symmetric(values, axis, bits=4)
    return int4_constant(quantization.quantize(values, np.int8), quantization)


def int4_constant(stored: Array, quantization: Quantization) -> Tensor:
    nibbles = np.pad(stored.reshape(-1), (0, stored.size % 2)).view(np.uint8) & 0xF
    packed = nibbles[0::2] | nibbles[1::2] << 4
    return Tensor(stored, Role.CONSTANT, quantization, Encoding("INT4", packed.tobytes()))


def sparse_weights(values: Array, block: int = 1) -> Tensor:
    """Compresses the last axis, leaving out each run of `block` values that are all zero."""
    blocks = values.reshape(-1, values.shape[-1] // block, block)
    kept = blocks.any(axis=2)
    compressed = schema.DimensionMetadataT(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=schema.Int32VectorT([0, *np.cumsum(kept.sum(axis=1)).tolist()]),
        arrayIndicesType=schema.SparseIndexVector.Uint16Vector,
        arrayIndices=schema.Uint16VectorT(np.nonzero(kept)[1].tolist()),
    )
    axes = [*(schema.DimensionMetadataT(denseSize=size) for size in values.shape[:-1]), compressed]
    if block > 1:
        axes.append(schema.DimensionMetadataT(denseSize=block))
    sparsity = schema.SparsityParametersT(
        traversalOrder=list(range(len(axes))),
        blockMap=[values.ndim - 1] if block > 1 else None,
        dimMetadata=axes,
    )
    encoding = Encoding(data=blocks[kept].tobytes(), sparsity=sparsity)
    return Tensor(values, Role.CONSTANT, encoding=encoding)
