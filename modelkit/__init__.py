"""Builds .tflite models for the tests and the benchmark.

    x = placeholder(np.ones((1, 8), np.float32))
    y = op("SOFTMAX", op("MUL", x, 2.0), beta=1.0)
    model = serialize(Graph([y]))

Each op runs on the stock CPU kernels as it is added, so every tensor has its true shape and an
example value.
"""

from modelkit.graph import Array, Graph, Node, Tensor, constant, placeholder, state
from modelkit.ops import composite, custom, declare, fitted, multi, multi_composite, op
from modelkit.quantization import Quantization
from modelkit.runtime import Kernels, open_model, run
from modelkit.writer import serialize

__all__ = [
    "Array",
    "Graph",
    "Kernels",
    "Node",
    "Quantization",
    "Tensor",
    "composite",
    "constant",
    "custom",
    "declare",
    "fitted",
    "multi",
    "multi_composite",
    "op",
    "open_model",
    "placeholder",
    "run",
    "serialize",
    "state",
]
