"""Llama with seeded weights, in the ops and signatures that litert-torch's plain export has.

No op is run while it is built, so a billion weights take seconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelkit import Graph, Quantization, Tensor, composite, constant, declare, placeholder
from modelkit.graph import Encoding, Role
from modelkit.ops import Operand

BLOCK_SIZE = 32
ROPE_BASE = 100_000
EPSILON = 1e-5
# These make random bytes symmetric: the lowest value has no opposite, so it becomes zero.
_SYMMETRIC = {
    8: bytes(0 if byte == 0x80 else byte for byte in range(256)),
    4: bytes(16 * (high != 8) * high + (low != 8) * low for high in range(16) for low in range(16)),
}


@dataclass(frozen=True)
class Sizes:
    layers: int
    width: int
    hidden: int
    heads: int
    key_heads: int
    depth: int
    vocabulary: int
    cache: int = 1024
    prompt: int = 128


def _op(
    name: str, shape: Sequence[int], *operands: Operand, dtype: Any = np.float32, **options: Any
) -> Tensor:
    example = np.broadcast_to(dtype(0), shape)
    return declare(name, *operands, results=[example], **options).outputs[0]


def _binary(name: str, x: Tensor, y: Tensor) -> Tensor:
    return _op(name, np.broadcast_shapes(x.shape, y.shape), x, y)


def _reshape(x: Tensor, *shape: int) -> Tensor:
    return _op("RESHAPE", shape, x, shape, dtype=x.dtype.type)


def _join(parts: list[Tensor], axis: int) -> Tensor:
    shape = list(parts[0].shape)
    shape[axis] *= len(parts)
    return _op("CONCATENATION", shape, *parts, axis=axis)


def _dense(x: Tensor, weights: Tensor) -> Tensor:
    shape = (*x.shape[:-1], weights.shape[0])
    return _op("FULLY_CONNECTED", shape, x, weights, None, keep_num_dims=True)


def _split_heads(x: Tensor, depth: int, order: tuple[int, ...] = (0, 2, 1, 3)) -> Tensor:
    _, tokens, width = x.shape
    split = (1, tokens, width // depth, depth)
    shape = [split[axis] for axis in order]
    if tokens == 1:
        return _reshape(x, *shape)
    return _op("TRANSPOSE", shape, _reshape(x, *split), order)


def _rms_norm(x: Tensor, gain: Tensor) -> Tensor:
    def decomposition(x: Tensor, gain: Tensor) -> Tensor:
        squares = _binary("MUL", x, x)
        if x.shape[1] == 1:
            mean = _op("MEAN", (1, 1, 1), squares, [2], keep_dims=True)
            padded = _binary("ADD", mean, constant([[[EPSILON]]]))
        else:
            mean = _op("MEAN", x.shape[:2], squares, [2], keep_dims=False)
            padded = _reshape(_binary("ADD", mean, constant(EPSILON)), *mean.shape, 1)
        return _binary("MUL", _binary("MUL", x, _op("RSQRT", padded.shape, padded)), gain)

    return composite("odml.rms_norm", decomposition, x, gain, epsilon=EPSILON)


class _Weights:
    """Both signatures share them. Each matrix keeps the size of what it multiplies."""

    def __init__(self, sizes: Sizes, bits: int) -> None:
        self._rng, self._bits = np.random.default_rng(0), bits
        width, queries, keys = sizes.width, sizes.heads * sizes.depth, sizes.key_heads * sizes.depth
        shapes = {"query": (queries, width), "key": (keys, width), "value": (keys, width)}
        shapes |= {"out": (width, queries), "down": (width, sizes.hidden)}
        shapes |= dict.fromkeys(("gate", "up"), (sizes.hidden, width))
        self.layers = [
            {name: self._matrix(*shape) for name, shape in shapes.items()}
            | {name: self._gain(width) for name in ("attention_norm", "gate_norm")}
            for _ in range(sizes.layers)
        ]
        self.words = self._matrix(sizes.vocabulary, width)
        self.last_norm = self._gain(width)

    def _gain(self, width: int) -> Tensor:
        return constant(self._rng.uniform(0.8, 1.2, width).astype(np.float32))

    def _matrix(self, rows: int, depth: int) -> Tensor:
        steps = self._rng.bytes(rows * depth * self._bits // 8).translate(_SYMMETRIC[self._bits])
        scale = (3 / depth) ** 0.5 / 2 ** (self._bits - 1)
        if self._bits == 8:
            values = np.frombuffer(steps, np.int8).reshape(rows, depth)
            return constant(values, Quantization(scale * self._rng.uniform(0.5, 1.5, rows)))
        scales = scale * self._rng.uniform(0.5, 1.5, (rows, depth // BLOCK_SIZE))
        encoding = Encoding("INT4", steps, block_scales=constant(scales.astype(np.float16)))
        return Tensor(np.broadcast_to(np.int8(0), (rows, depth)), Role.CONSTANT, encoding=encoding)


class _Signature:
    def __init__(self, sizes: Sizes, weights: _Weights, count: int) -> None:
        self._sizes, self._count = sizes, count
        self._inputs: list[Tensor] = []
        self._outputs: list[Tensor] = []
        tokens = self._input("tokens", np.int32, 1, count)
        self._positions = self._input("input_pos", np.int32, count)
        mask = self._input("mask", np.float32, 1, 1, count, sizes.cache)
        self._mask = _join([mask] * (sizes.heads // sizes.key_heads), axis=2)

        x = _op("EMBEDDING_LOOKUP", (count, sizes.width), _reshape(tokens, count), weights.words)
        x = _reshape(x, 1, count, sizes.width)
        self._cosines, self._sines = self._rotations()
        self._starts = self._cache_starts()
        for number, layer in enumerate(weights.layers):
            x = _binary(
                "ADD", x, self._attend(_rms_norm(x, layer["attention_norm"]), layer, number)
            )
            x = _binary("ADD", x, self._gate(_rms_norm(x, layer["gate_norm"]), layer))
        if count == 1:
            self._output("logits", _dense(_rms_norm(x, weights.last_norm), weights.words))

    def graph(self) -> Graph:
        return Graph(self._outputs, self._inputs)

    def _input(self, name: str, dtype: Any, *shape: int) -> Tensor:
        self._inputs.append(placeholder(np.broadcast_to(dtype(0), shape)))
        self._inputs[-1].name = name
        return self._inputs[-1]

    def _output(self, name: str, tensor: Tensor) -> Tensor:
        tensor.name = name
        self._outputs.append(tensor)
        return tensor

    def _rotations(self) -> tuple[Tensor, Tensor]:
        count, depth = self._count, self._sizes.depth
        places = _op("CAST", (1, count, 1), _reshape(self._positions, 1, count, 1))
        rates = constant([[(ROPE_BASE ** -(np.arange(0, depth, 2) / depth)).tolist()]])
        angles = _join([_binary("MUL", places, rates)] * 2, axis=2)
        return _op("COS", angles.shape, angles), _op("SIN", angles.shape, angles)

    def _cache_starts(self) -> dict[str, Tensor]:
        first = self._positions
        if self._count > 1:
            first = _op("SLICE", [1], first, [0], [1], dtype=np.int32)
        first = _reshape(first)
        corners: dict[str, list[Operand]] = {"k": [0, 0, first, 0], "v": [0, 0, 0, first]}
        return {
            kind: _op("PACK", [4], *corner, dtype=np.int32, values_count=4, axis=0)
            for kind, corner in corners.items()
        }

    def _rotate(self, x: Tensor) -> Tensor:
        straight = _binary("MUL", x, self._cosines)
        half = (*x.shape[:3], x.shape[3] // 2)
        low, high = (_op("SLICE", half, x, [0, 0, 0, start], half) for start in (0, half[3]))
        turned = _join([_binary("MUL", high, constant(-1.0)), low], axis=3)
        return _binary("ADD", straight, _binary("MUL", turned, self._sines))

    def _remember(self, kind: str, number: int, new: Tensor, *shape: int) -> Tensor:
        name = f"kv_cache_{kind}_{number}"
        cache = self._input(name, np.float32, 1, self._sizes.key_heads, *shape)
        updated = _op("DYNAMIC_UPDATE_SLICE", cache.shape, cache, new, self._starts[kind])
        return self._output(name, updated)

    def _attend(self, x: Tensor, layer: dict[str, Tensor], number: int) -> Tensor:
        sizes, count, depth = self._sizes, self._count, self._sizes.depth
        query, key = (
            self._rotate(_split_heads(_dense(x, layer[name]), depth)) for name in ("query", "key")
        )
        value = _split_heads(_dense(x, layer["value"]), depth, (0, 2, 3, 1))
        keys = self._remember("k", number, key, sizes.cache, depth)
        values = self._remember("v", number, value, depth, sizes.cache)

        rows = (1, sizes.key_heads, self._mask.shape[2])
        grouped = _reshape(_binary("MUL", query, constant(depth**-0.5)), *rows, depth)
        scores = _op("BATCH_MATMUL", (*rows, sizes.cache), grouped, keys, adj_y=True)
        scores = _binary("ADD", scores, self._mask)
        shares = _op("SOFTMAX", scores.shape, scores, beta=1.0)
        mixed = _op("BATCH_MATMUL", (*rows, depth), shares, values, adj_y=True)
        if count == 1:
            return _dense(_reshape(mixed, 1, sizes.heads * depth), layer["out"])
        by_head = _reshape(mixed, 1, sizes.heads, count, depth)
        by_token = _op("TRANSPOSE", (1, count, sizes.heads, depth), by_head, [0, 2, 1, 3])
        return _dense(_reshape(by_token, 1, count, sizes.heads * depth), layer["out"])

    def _gate(self, x: Tensor, layer: dict[str, Tensor]) -> Tensor:
        gate = _dense(x, layer["gate"])
        opened = _binary("MUL", gate, _op("LOGISTIC", gate.shape, gate))
        return _dense(_binary("MUL", opened, _dense(x, layer["up"])), layer["down"])


def llama(sizes: Sizes, bits: int) -> dict[str, Graph]:
    """Weights of 8 bits have a scale for each row, and those of 4 bits one for each block."""
    weights = _Weights(sizes, bits)
    counts = {f"prefill_{sizes.prompt}": sizes.prompt, "decode": 1}
    return {name: _Signature(sizes, weights, count).graph() for name, count in counts.items()}
