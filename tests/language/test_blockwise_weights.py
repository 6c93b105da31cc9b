"""int4 weights with a scale for each block of a row, against the same weights dequantized."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from modelkit import Graph, op, run, serialize
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_whole, open_reference

# Large enough not to be folded to floats, as tiny constants are.
ROWS, BLOCKS, BLOCK_SIZE = 130, 5, 32


def with_blockwise_weights(content, steps, scales):
    model = flatbuffer_utils.convert_bytearray_to_object(bytearray(content))
    tensors = model.subgraphs[0].tensors
    weights = tensors[model.subgraphs[0].operators[0].inputs[1]]

    def buffer_of(array):
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        return len(model.buffers) - 1

    nibbles = (steps.ravel() & 15).astype(np.uint8)
    weights.type, weights.buffer = (
        schema.TensorType.INT4,
        buffer_of(nibbles[::2] | nibbles[1::2] << 4),
    )
    table = schema.TensorT()
    table.type, table.shape, table.buffer = (
        schema.TensorType.FLOAT16,
        scales.shape,
        buffer_of(scales),
    )
    details = schema.BlockwiseQuantizationT()
    details.scales, details.zeroPoints, details.blockSize = len(tensors), -1, BLOCK_SIZE
    tensors.append(table)
    weights.quantization = schema.QuantizationParametersT()
    weights.quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    weights.quantization.details = details
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def test_blockwise_weights_stay_small_and_give_the_dequantized_answer(gpu, draw):
    rng = np.random.default_rng(0)
    steps = rng.integers(-8, 8, [ROWS, BLOCKS, BLOCK_SIZE])
    scales = rng.uniform(0.01, 0.1, [ROWS, BLOCKS]).astype(np.float16)
    real = np.float32(steps * scales[..., None].astype(np.float64)).reshape(ROWS, -1)
    x = draw.input([1, BLOCKS * BLOCK_SIZE])
    graph = Graph([op("FULLY_CONNECTED", x, real, draw.constant([ROWS]))])
    feeds = [draw.feed(graph) for _ in range(4)]

    interpreter, delegate = gpu.open(with_blockwise_weights(serialize(graph), steps, scales))
    reference = open_reference(graph)
    got, want = ([run(side, feed) for feed in feeds] for side in (interpreter, reference))
    assert_whole(delegate.report(), op_count=1)
    assert_calls_agree(got, want)
    assert delegate.report()["device_bytes"] < real.nbytes / 2
