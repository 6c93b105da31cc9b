"""Tensors whose inputs get edge values."""

import numpy as np

from modelkit import Quantization
from tests.support.draw import Draw
from tests.support.kinds import Kind

FLOAT32 = np.finfo(np.float32)
# Halves and multiples, divisors that are not exact, the ends of each integer type and of a
# half, the ends of the exponential's range, and angles far from zero.
MAGNITUDES = [
    *(0, FLOAT32.smallest_subnormal, FLOAT32.tiny, 1e-25, 1e-8, 0.1, 0.2, 0.49999997, 0.5, 1),
    *(1.0000001, 1.5, 2, 2.5, 3, 4, 6, 2 * np.pi, 10, 20, 87, 100, 127.5, 255.5, 300, 32768),
    *(65504, 65520, 2**23 + 1, 1e7, 2**24, 1e8, 1e9, 2**31, 1e10, 2**63, 1e25, FLOAT32.max, np.inf),
]
FLOATS = np.float32([np.nan, *MAGNITUDES, *np.negative(MAGNITUDES)])
# No sum of these depends on its order by more than rounding.
SUMMABLE = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, FLOAT32.smallest_subnormal, 1e15, -1e15])
SCALES = (1e-5, 1 / 256, 0.02, 0.5, 1, 37)

KINDS = {
    "float": [Kind(np.float32), Kind(np.float16)],
    "q8": [Kind(np.int8, quantized=True), Kind(np.uint8, quantized=True)],
    "q16": [Kind(np.int16, quantized=True)],
    "int": [Kind(np.int32, (1, 5)), Kind(np.int64, (1, 5))],
    "small int": [Kind(dtype, (1, 5)) for dtype in (np.int8, np.uint8, np.int16)],
    "unsigned": [Kind(np.uint16, (1, 5)), Kind(np.uint32, (1, 5))],
    "bool": [Kind(np.bool_, (0, 1))],
    "complex": [Kind(np.complex64)],
}


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return FLOATS.astype(dtype)
    if dtype.kind == "c":
        return np.stack(np.meshgrid(FLOATS, FLOATS), -1).view(dtype).ravel()
    limits = np.iinfo(dtype)
    powers = [2**bit + step for bit in (7, 8, 15, 16, 24, 31, 32, 53) for step in (-1, 0, 1)]
    magnitudes = [0, 1, 2, 3, 7, 10, 100, *powers, limits.max // 2, limits.max]
    numbers = {limits.min, *magnitudes, *(-n for n in magnitudes)}
    return np.array(sorted(n for n in numbers if limits.min <= n <= limits.max), dtype)


class EdgeDraw(Draw):
    """Examples stay comfortable, since building an op runs it. `edge_feeds` gives the rest."""

    def __init__(self, choices, kind, saturates=False):
        super().__init__(choices)
        self.kind = kind
        self.saturates = saturates
        self._pools = {}

    def quantization(self, span=None, is_input=False):
        """Scales so far apart that results saturate or vanish: by chance, or else surely."""
        if not self.kind.quantized:
            return None
        limits = np.iinfo(self.kind.dtype)
        if self.saturates:
            return Quantization(1 if is_input else SCALES[0], limits.min * (limits.bits == 8))
        middle = (limits.min + limits.max + 1) // 2
        zero_point = (
            0 if limits.bits == 16 else self.pick(limits.min, middle, middle + 3, limits.max)
        )
        return Quantization(self.pick(*SCALES), zero_point)

    def edges(self, shape, like=None, where=lambda values: np.full(values.shape, True)):
        """An input that gets the edge values of its type, or those that `where` picks."""
        quantization = like.quantization if like else self.quantization(is_input=True)
        pool = edge_values(self.kind.dtype)
        if quantization:
            limits = np.iinfo(pool.dtype)
            pool = np.concatenate([pool, self.values([256], (limits.min, limits.max), pool.dtype)])
        pool = pool[
            where(pool.astype(np.int64) - quantization.zero_point if quantization else pool)
        ]
        tensor = self.sampled(
            shape, lambda shape: np.full(shape, pool.max(initial=1)), quantization
        )
        tensor.value = np.ones(shape, pool.dtype) if not quantization else tensor.value
        self._pools[tensor] = pool
        return tensor

    def edge_feeds(self, graph, is_summed):
        """Inputs full of one value, then mixed ones. Floats that are summed get one at a time."""
        is_long = max(x.value.size for x in graph.inputs) > 2**16
        for end in (np.min, np.max):
            yield self._feed(graph, lambda x, pool, end=end: self._filled(x, pool, end, is_summed))
        for _ in range(0 if is_long else 8):
            yield self._feed(graph, lambda x, pool: self._mixed(x, pool, is_summed))
        floats = [x for x in graph.inputs if x in self._pools and x.dtype.kind == "f"]
        for target in floats if is_summed else []:
            for value in SUMMABLE:
                feed = self._feed(graph, lambda x, pool: self._mixed(x, pool, is_summed))
                values = feed[graph.inputs.index(target)]
                with np.errstate(over="ignore"):
                    values.flat[self.integer(0, values.size - 1)] = value
                yield feed

    def _feed(self, graph, sample):
        pairs = zip(graph.inputs, self.feed(graph), strict=True)
        return [sample(x, self._pools[x]) if x in self._pools else given for x, given in pairs]

    def _filled(self, x, pool, end, is_summed):
        if x.dtype.kind == "f":
            pool = np.float32([0, 1.1]) if is_summed else pool[np.isfinite(pool)]
        return np.full(x.shape, end(pool), x.dtype)

    def _mixed(self, x, pool, is_summed):
        if is_summed and x.dtype.kind == "f":
            return self.values(x.shape, (-2, 2), x.dtype)
        # Few values make ties, and whole lines of one.
        few = self.rng.choice(pool, self.pick(1, 2, 5)) if self.integer(0, 3) == 0 else pool
        return np.asarray(self.rng.choice(few, x.shape))
