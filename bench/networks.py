"""Well-known classifiers at 224 x 224 in float32, with seeded weights."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.inputs import random_input
from modelkit import Array, Graph, Tensor, constant, op, placeholder, serialize
from modelkit.layers import conv, pool, softmax

CACHE = Path(__file__).resolve().parent.parent / "build" / "bench"
CLASSES = 1000


class Layers:
    """Adds layers with random weights, scaled on an example so that activations stay alive."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def conv(
        self, x: Tensor, channels: int, size: int, stride: int = 1, activation: str = "RELU6"
    ) -> Tensor:
        return self._scaled(x, self._normal(channels, size, size, x.shape[3]), stride, activation)

    def depthwise(self, x: Tensor, stride: int) -> Tensor:
        # Filters that lean to one sign keep most channels from dying at the ReLU.
        return self._scaled(x, self._normal(1, 3, 3, x.shape[3]) + 0.5, stride, "RELU6", True)

    def classifier(self, x: Tensor) -> Tensor:
        features = op("MEAN", x, [1, 2])
        weights = self._normal(CLASSES, features.shape[1]) / np.linalg.norm(features.value[0])
        return softmax(op("FULLY_CONNECTED", features, weights, self._bias(CLASSES)))

    def _scaled(
        self, x: Tensor, weights: Array, stride: int, activation: str, depthwise: bool = False
    ) -> Tensor:
        bias = self._bias(weights.shape[3 if depthwise else 0])
        first = placeholder(x.value[:1])
        trial = conv(first, constant(weights), 0 * bias, stride, depthwise=depthwise)
        scaled = constant(weights / np.sqrt(np.mean(trial.value**2)))
        return conv(x, scaled, bias, stride, activation=activation, depthwise=depthwise)

    def _normal(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape, np.float32)

    def _bias(self, channels: int) -> Array:
        return 0.02 * self._normal(channels)


def mobilenet_v1(layers: Layers, x: Tensor) -> Tensor:
    x = layers.conv(x, 32, 3, stride=2)
    for channels, blocks in ((64, 1), (128, 2), (256, 2), (512, 6), (1024, 2)):
        for block in range(blocks):
            x = layers.depthwise(x, stride=2 if block == 0 and channels > 64 else 1)
            x = layers.conv(x, channels, 1)
    return layers.classifier(x)


def mobilenet_v2(layers: Layers, x: Tensor) -> Tensor:
    x = layers.conv(x, 32, 3, stride=2)
    x = layers.conv(layers.depthwise(x, stride=1), 16, 1, activation="NONE")
    stages = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for channels, blocks, stride in stages:
        for block in range(blocks):
            y = layers.conv(x, 6 * x.shape[3], 1)
            y = layers.depthwise(y, stride if block == 0 else 1)
            y = layers.conv(y, channels, 1, activation="NONE")
            x = y if block == 0 else op("ADD", x, y)
    return layers.classifier(layers.conv(x, 1280, 1))


def resnet50(layers: Layers, x: Tensor) -> Tensor:
    """Version 1.5, which strides in the 3 x 3 convolutions."""
    x = pool("MAX_POOL_2D", layers.conv(x, 64, 7, stride=2, activation="RELU"), 3, 2)
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = layers.conv(x, width, 1, activation="RELU")
            y = layers.conv(y, width, 3, stride, activation="RELU")
            y = layers.conv(y, 4 * width, 1, activation="NONE")
            if block == 0:
                x = layers.conv(x, 4 * width, 1, stride, activation="NONE")
            x = op("ADD", x, y, activation="RELU")
    return layers.classifier(x)


NETWORKS: dict[str, Callable[[Layers, Tensor], Tensor]] = {
    network.__name__: network for network in (mobilenet_v1, mobilenet_v2, resnet50)
}


def generate(name: str, batch: int) -> bytes:
    image = random_input((1, 224, 224, 3), np.dtype(np.float32), seed=0)
    return serialize(Graph([NETWORKS[name](Layers(), placeholder(image.repeat(batch, axis=0)))]))


def network_path(name: str, batch: int) -> Path:
    """Generates the network once for each version of this file."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    path = CACHE / f"{name}_batch{batch}_{version}.tflite"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(generate(name, batch))
    return path
