"""Seeded random shapes, attributes and tensors."""

import math

import numpy as np

from modelkit import Quantization, constant, placeholder
from modelkit.weights import int8_weights
from tests.support.kinds import KINDS

# Whole vectors, tensor-core tiles, and sizes just off them.
WIDE = (8, 16, 24, 32, 64, 67, 100, 101, 128)
ACTIVATIONS = ("NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")


class Draw:
    """Makes tensors of one kind, and remembers how to sample each input again.

    Structure comes from `choices`, a `random.Random` that Hypothesis can stand in for.
    """

    def __init__(self, choices, kind="float32"):
        self.choices = choices
        self.kind = KINDS[kind]
        self.rng = np.random.default_rng(choices.getrandbits(32))
        self._samplers = {}

    def integer(self, low, high):
        return self.choices.randint(low, high)

    def pick(self, *options):
        return self.choices.choice(options)

    def flag(self):
        return self.pick(False, True)

    def pair(self, low, high):
        return self.integer(low, high), self.integer(low, high)

    def activation(self):
        return self.pick(*ACTIVATIONS)

    def padding(self):
        return self.pick("SAME", "VALID")

    def channels(self):
        return self.pick(*WIDE) if self.flag() else self.integer(1, 5)

    def shape(self, lowest_rank=1, highest_rank=5):
        rank = self.integer(lowest_rank, highest_rank)
        if rank == 0:
            return []
        largest = {2: 19, 3: 9, 4: 5}.get(rank, 3)
        last = self.channels() if rank <= 5 else self.integer(1, 5)
        return [*(self.integer(1, largest) for _ in range(rank - 1)), last]

    def image_shape(self, smallest=1, channels=None):
        size = self.pair(smallest, smallest + 12)
        return [self.pick(1, 1, 2, 3), *size, channels or self.channels()]

    def broadcastable(self, shape):
        """`shape` without some leading axes, and with some others set to 1."""
        dropped = self.pick(0, 0, self.integer(0, len(shape)))
        return [self.pick(size, size, 1) for size in shape[dropped:]]

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank):
        chosen = self.choices.sample(range(rank), self.integer(1, rank))
        return [self.pick(axis, axis - rank) for axis in chosen]

    def values(self, shape, span=None, dtype=np.float32):
        low, high = span or self.kind.span
        if np.dtype(dtype).kind == "f":
            return np.asarray(self.rng.uniform(low, high, shape), dtype)
        return np.asarray(self.rng.integers(low, high, shape, endpoint=True), dtype)

    def quantization(self, span=None):
        """Covers `span` with room to spare, so that no two tensors share a scale."""
        if not self.kind.quantized:
            return None
        low, high = np.multiply(span or self.kind.span, self.rng.uniform(1, 1.5, 2))
        return Quantization.covering(low, high, self.kind.dtype)

    def sampled(self, shape, sampler, quantization=None):
        """An input that gets `sampler(shape)` on each call."""
        tensor = placeholder(np.asarray(sampler(shape)), quantization)
        self._samplers[tensor] = sampler
        return tensor

    def input(self, shape, span=None, dtype=None, like=None):
        """An input of the case's kind, or of a plain `dtype`; quantized as `like` is, if given."""
        quantization = None if dtype else like.quantization if like else self.quantization(span)

        def sample(shape):
            if quantization:
                return quantization.quantize(self.values(shape, span), self.kind.dtype)
            return self.values(shape, span, dtype or self.kind.dtype)

        return self.sampled(shape, sample, quantization)

    def constant(self, *args, **kwargs):
        return self.frozen(self.input(*args, **kwargs))

    def operand(self, *args, **kwargs):
        """An input or a constant."""
        return self.pick(self.input, self.constant)(*args, **kwargs)

    def operands(self, *inputs):
        """The inputs, with some but never all of them made constant."""
        kept = self.pick(*inputs)
        return [x if x is kept else self.pick(x, x, self.frozen(x)) for x in inputs]

    def setting(self, values, dtype=np.int32):
        """An operand that sets a shape: mostly a constant, sometimes an input of the graph."""
        values = np.asarray(values, dtype)
        if self.integer(0, 3) == 3:
            return self.sampled(values.shape, lambda _: values)
        return constant(values)

    def filter_values(self, shape, axis=0):
        """Weights that keep a result near unit size, each output channel with its own range."""
        gains = self.rng.uniform(0.5, 1.5, [n if i == axis else 1 for i, n in enumerate(shape)])
        fan_in = math.prod(shape) / shape[axis]
        return (self.values(shape, (-1.5, 1.5)) * gains / math.sqrt(fan_in)).astype(np.float32)

    def weights(self, shape, axis=0, per_channel=True):
        """Constant weights for the case's kind, with output channels along `axis`."""
        values = self.filter_values(shape, axis)
        if not self.kind.quantized:
            return constant(values)
        if self.kind.dtype != np.uint8:
            return int8_weights(values, axis if per_channel else None)
        quantization = Quantization.covering(values.min(), values.max(), np.uint8)
        return constant(quantization.quantize(values, np.uint8), quantization)

    def bias(self, x, weights, axis=0):
        values = self.values([weights.shape[axis]], (-0.5, 0.5))
        if not x.quantization:
            return constant(values)
        quantization = Quantization(x.quantization.scales * weights.quantization.scales)
        dtype = np.int64 if x.dtype == np.int16 else np.int32
        return constant(quantization.quantize(values, dtype), quantization)

    def feed(self, graph, shapes=None):
        """Fresh values for the graph's inputs, in their own shapes or the given ones."""
        shapes = shapes or [tensor.shape for tensor in graph.inputs]
        pairs = zip(graph.inputs, shapes, strict=True)
        return [np.asarray(self._samplers[tensor](shape)) for tensor, shape in pairs]

    @staticmethod
    def frozen(tensor):
        return constant(tensor.value, tensor.quantization)
