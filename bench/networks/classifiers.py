"""Well-known image classifiers."""

from bench.networks.layers import Layers
from modelkit import Tensor, op
from modelkit.layers import pool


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
