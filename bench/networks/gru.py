"""Two GRU layers and a classifier, in the ops that the converter gives Keras's."""

import numpy as np

from bench.inputs import random_input
from modelkit import Array, Graph, Tensor, op, placeholder
from modelkit.control_flow import for_loop, with_item
from modelkit.layers import softmax

STEPS, FEATURES, UNITS, CLASSES = 100, 64, 256, 10


def gru_weights() -> list[Array]:
    """For each layer's input and state, with gates in PyTorch's order, and for the classes."""
    rng = np.random.default_rng(0)
    shapes = [(3 * UNITS, depth) for depth in (FEATURES, UNITS, UNITS, UNITS)] + [(CLASSES, UNITS)]
    return [rng.standard_normal(shape, np.float32) * shape[1] ** -0.5 for shape in shapes]


def _layer(sequence: Tensor, input_weights: Array, state_weights: Array) -> tuple[Tensor, Tensor]:
    def gates(x: Tensor, weights: Array) -> list[Tensor]:
        sums = op("FULLY_CONNECTED", x, weights, None)
        return [op("SLICE", sums, [0, gate * UNITS], [-1, UNITS]) for gate in range(3)]

    def step(i: Tensor, state: Tensor, states: Tensor, inputs: Tensor) -> list[Tensor]:
        new, old = gates(op("GATHER", inputs, i), input_weights), gates(state, state_weights)
        reset, keep = (op("LOGISTIC", op("ADD", new[gate], old[gate])) for gate in range(2))
        candidate = op("TANH", op("ADD", new[2], op("MUL", reset, old[2])))
        state = op("ADD", op("MUL", keep, state), op("MUL", op("SUB", 1.0, keep), candidate))
        return [state, with_item(states, i, state), inputs]

    zeros = np.zeros((*sequence.shape[:2], UNITS), np.float32)
    last, states, _ = for_loop(STEPS, step, zeros[0], zeros, sequence)
    return last, states


def gru(batch: int) -> Graph:
    weights = gru_weights()
    x = placeholder(random_input((STEPS, batch, FEATURES), np.dtype(np.float32), seed=0))
    last, _ = _layer(_layer(x, *weights[:2])[1], *weights[2:4])
    return Graph([softmax(op("FULLY_CONNECTED", last, weights[4], None))])
