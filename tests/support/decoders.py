"""What decoders are compared by: a float reference, their logits and their ops."""

from collections import Counter

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.tools import flatbuffer_utils

from bench.language.decoder import Decoder
from modelkit.writer import pack


def real_weights(model, graph, tensor):
    steps = np.frombuffer(model.buffers[tensor.buffer].data, np.int8)
    if tensor.type == schema.TensorType.INT4:
        steps = np.stack([steps << 4, steps], axis=1) >> 4
    if blocks := tensor.quantization.details:
        scales = np.frombuffer(model.buffers[graph.tensors[blocks.scales].buffer].data, np.float16)
    else:
        assert tensor.quantization.quantizedDimension == 0
        assert not np.any(tensor.quantization.zeroPoint)
        scales = tensor.quantization.scale
    return steps.reshape(len(scales), -1) * np.float32(scales)[:, None]


def dequantized(path):
    """The model with float weights. With quantized ones the CPU rounds activations too."""
    model = flatbuffer_utils.read_model(str(path))
    reals = {}
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            if tensor.type in (schema.TensorType.INT8, schema.TensorType.INT4):
                if tensor.buffer not in reals:
                    reals[tensor.buffer] = real_weights(model, graph, tensor)
                tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
    for buffer, values in reals.items():
        model.buffers[buffer].data = values.reshape(-1).view(np.uint8)
    return pack(model)


def float_reference(path):
    return Decoder(CompiledModel.from_buffer(dequantized(path)), bank_count=2)


def continuation(decoder, prompt, count, forced=None):
    """The logits of `count` tokens: the likeliest each time, or else those of `forced`."""
    logits = [decoder.read_prompt(prompt)]
    for step in range(count - 1):
        token = logits[-1].argmax() if forced is None else forced[step]
        logits.append(decoder.read_token(token, len(prompt) + step))
    return np.stack(logits)


def ops_with_shapes(path):
    model = flatbuffer_utils.read_model(str(path))
    return Counter(
        (
            flatbuffer_utils.opcode_to_name(model, op.opcodeIndex),
            *(tuple(graph.tensors[x].shape) for x in (*op.inputs, *op.outputs) if x >= 0),
        )
        for graph in model.subgraphs
        for op in graph.operators
    )
