"""Recurrent layers with random weights."""

import numpy as np

from modelkit import Quantization, constant, multi, op, state
from modelkit.graph import Node, Role, Tensor


def per_gate(make, variants, gates=4, present=True):
    """The input gate comes first; a coupled cell derives it from the forget gate."""
    absent = gates if not present else "coupled" in variants
    return [None] * absent + [make() for _ in range(gates - absent)]


def lstm_operands(draw, x, batch, variants=(), sizes=None):
    """The weights and biases, the states, and the gains of the norms."""
    cells, projected = sizes or (draw.pick(5, 8, 20, 33), draw.pick(3, 8))
    width = projected if "projection" in variants else cells

    def vector(low, high):
        return lambda: constant(draw.values([cells], (low, high)))

    def matrix(*shape):
        return lambda: constant(draw.filter_values(shape))

    projection = [matrix(width, cells)(), draw.pick(None, constant(draw.values([width])))]
    weights = [
        *per_gate(matrix(cells, x.shape[-1]), variants),
        *per_gate(matrix(cells, width), variants),
        *per_gate(vector(-0.5, 0.5), variants, 3, "peephole" in variants),
        *per_gate(vector(-0.5, 1), variants),
        *(projection if "projection" in variants else [None, None]),
    ]
    gains = per_gate(vector(0.5, 1), variants, 4, "layer_norm" in variants)
    return weights, [state(batch, width), state(batch, cells)], gains


def quantized(tensor, dtype, scale=None):
    if tensor is None:
        return None
    steps = Quantization(np.float32([scale or np.abs(tensor.value).max() / np.iinfo(dtype).max]))
    return constant(steps.quantize(tensor.value, dtype), steps)


def integer_lstm(draw, name, x, batch, variants=(), **options):
    weights, (hidden, cell), gains = lstm_operands(draw, x, batch, variants)
    inner = Quantization(np.float32([1 / 120]), draw.integer(-5, 5))
    outer = Quantization(np.float32([1 / 50]), 3) if "projection" in variants else inner
    cell_steps = Quantization(np.float32([2.0 ** -draw.integer(9, 13)]))
    operands = [
        *(quantized(w, np.int8) for w in weights[:8]),
        *(quantized(w, np.int16) for w in weights[8:11]),
        *(quantized(w, np.int32, 1e-7 if gains[1] else 1e-4) for w in weights[11:15]),
        quantized(weights[15], np.int8),
        quantized(weights[16], np.int32, 1e-4),
        state(*hidden.shape, dtype=np.int8, quantization=outer),
        state(*cell.shape, dtype=np.int16, quantization=cell_steps),
        *(quantized(gain, np.int16, 1e-4) for gain in gains),
    ]
    gates = [Quantization(np.float32([draw.rng.uniform(2e-4, 4e-4)])) for _ in range(4)]
    inside = [Tensor(np.zeros(0, np.int16), Role.RESULT, steps) for steps in (*gates, inner)]
    options |= {"activation": "TANH", "quantization": outer, "intermediates": inside}
    return op(name, x, *operands, **options)


def basic_integer_lstm(draw, x):
    (batch, inputs), cells = x.shape, 8
    weights = draw.weights([4 * cells, inputs + cells])
    cell_steps = Quantization(np.float32([2**-11]))
    hidden = draw.input([batch, cells], like=x)
    cell = draw.sampled(
        [batch, cells], lambda shape: draw.values(shape, (-9000, 9000), np.int16), cell_steps
    )
    outputs = [
        Tensor(hidden.value, Role.RESULT, x.quantization),
        Tensor(cell.value, Role.RESULT, cell_steps),
        Tensor(np.zeros([batch, inputs + cells], np.uint8), Role.RESULT, x.quantization),
        Tensor(np.zeros([batch, 4 * cells], np.int16), Role.RESULT, cell_steps),
    ]
    operands = [x, hidden, weights, draw.bias(x, weights), cell]
    Node("LSTM", operands, outputs, {"kernel_type": "BASIC", "activation": "TANH"})
    return outputs[:2]


def two_way_options(draw, x):
    """With the size of the batch."""
    merges, time_major = draw.flag(), draw.flag()
    options = {"outputs": 1 if merges else 2, "merge_outputs": merges, "time_major": time_major}
    return options | {"activation": "TANH"}, x.shape[time_major]


def bidirectional_lstm(draw, x, variants=(), second_input=None):
    options, batch = two_way_options(draw, x)
    sizes = draw.pick(5, 8, 20), draw.pick(3, 8)
    passes = [lstm_operands(draw, x, batch, variants, sizes) for _ in range(2)]
    (forward, forward_states, _), (backward, backward_states, _) = passes
    second = [
        second_input and draw.input(x.shape),
        *(
            draw.weights(w.shape) if w and second_input == "weighed" else None
            for w in forward[:4] + backward[:4]
        ),
    ]
    operands = (*forward, *backward, *forward_states, *backward_states, *second)
    return multi("BIDIRECTIONAL_SEQUENCE_LSTM", x, *operands, **options)


def rnn_operands(draw, x, batch):
    units = draw.pick(3, 8, 33)
    weights = [draw.weights([units, width]) for width in (x.shape[-1], units)]
    return [*weights, draw.constant([units]), state(batch, units)]


def bidirectional_rnn(draw, x, second_input=None):
    options, batch = two_way_options(draw, x)
    forward, backward = (rnn_operands(draw, x, batch) for _ in range(2))
    second = [
        second_input and draw.input(x.shape),
        *(
            draw.weights(w.shape) if second_input == "weighed" else None
            for w in (forward[0], backward[0])
        ),
    ]
    return multi("BIDIRECTIONAL_SEQUENCE_RNN", x, *forward, *backward, *second, **options)


def svdf(draw, x):
    (batch, inputs), units = x.shape, draw.pick(3, 8)
    rank, memory = draw.integer(1, 3), draw.integer(1, 5)
    features, times = (constant(draw.filter_values([rank * units, n])) for n in (inputs, memory))
    bias, size = draw.pick(None, constant(draw.values([units]))), rank * units * memory
    if not x.quantization:
        operands = (features, times, bias, state(batch, size))
        return op("SVDF", x, *operands, rank=rank, activation=draw.activation())
    operands = (
        quantized(features, np.int8),
        quantized(times, np.int16, 1e-3),
        quantized(bias, np.int32, 1e-6),
        state(batch, size, dtype=np.int16, quantization=Quantization(np.float32([1e-3]))),
    )
    return op("SVDF", x, *operands, rank=rank, activation="RELU")
