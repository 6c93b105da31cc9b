"""Layers with seeded weights."""

import numpy as np

from modelkit import Array, Quantization, Tensor, constant, op, placeholder
from modelkit.layers import conv, softmax
from modelkit.weights import int4_constant

CLASSES = 1000


class Layers:
    """Adds layers with random weights, scaled on an example so that activations stay alive."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def conv(
        self, x: Tensor, channels: int, size: int, stride: int = 1, activation: str = "RELU6"
    ) -> Tensor:
        return self._scaled(x, self.normal(channels, size, size, x.shape[3]), stride, activation)

    def depthwise(self, x: Tensor, stride: int) -> Tensor:
        # Filters that lean to one sign keep most channels from dying at the ReLU.
        return self._scaled(x, self.normal(1, 3, 3, x.shape[3]) + 0.5, stride, "RELU6", True)

    def classifier(self, x: Tensor) -> Tensor:
        features = op("MEAN", x, [1, 2])
        weights = self.normal(CLASSES, features.shape[1]) / np.linalg.norm(features.value[0])
        return softmax(op("FULLY_CONNECTED", features, weights, self.bias(CLASSES)))

    def _scaled(
        self, x: Tensor, weights: Array, stride: int, activation: str, depthwise: bool = False
    ) -> Tensor:
        bias = self.bias(weights.shape[3 if depthwise else 0])
        first = placeholder(x.value[:1])
        trial = conv(first, constant(weights), 0 * bias, stride, depthwise=depthwise)
        scaled = constant(weights / np.sqrt(np.mean(trial.value**2)))
        return conv(x, scaled, bias, stride, activation=activation, depthwise=depthwise)

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape, np.float32)

    def narrow_matrix(self, rows: int, depth: int, bits: int) -> Tensor:
        """With a scale for each row, at which it keeps the size of what it multiplies."""
        most = 2 ** (bits - 1) - 1
        steps = self.rng.integers(-most, most, (rows, depth), np.int8, endpoint=True)
        scales = (3 / (depth * most * (most + 1))) ** 0.5 * self.rng.uniform(0.8, 1.2, rows)
        return (constant if bits == 8 else int4_constant)(steps, Quantization(scales))

    def bias(self, channels: int) -> Array:
        return 0.02 * self.normal(channels)
