"""Tensors, the nodes that make them, and graphs traced back from their outputs."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from modelkit.quantization import Quantization

Array = NDArray[Any]

_creation_order = itertools.count()


class Role(Enum):
    INPUT = auto()
    CONSTANT = auto()
    STATE = auto()
    RESULT = auto()


@dataclass(frozen=True)
class Encoding:
    """How a tensor is stored, where that is not a plain array."""

    type_name: str | None = None
    data: bytes | None = None
    sparsity: Any = None
    block_scales: Tensor | None = None  # one for each equal run of the last axis


@dataclass(eq=False, repr=False)
class Tensor:
    """A constant's value, or an example of any other tensor's."""

    value: Array
    role: Role
    quantization: Quantization | None = None
    encoding: Encoding = field(default_factory=Encoding)
    producer: Node | None = None
    name: str | None = None  # in a signature
    has_open_shape: bool = False  # the file says that any of its sizes may change
    order: int = field(default_factory=_creation_order.__next__)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def rank(self) -> int:
        return self.value.ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.value.dtype

    @property
    def real_value(self) -> Array:
        return self.quantization.dequantize(self.value) if self.quantization else self.value

    def __repr__(self) -> str:
        text = f"{self.encoding.type_name or self.dtype}{list(self.shape)}"
        if self.role is Role.CONSTANT:
            is_setting = self.dtype.kind == "i" and not self.quantization and self.value.size <= 16
            return str(self.value.tolist()) if is_setting else f"const {text}"
        return f"%{self.order}:{text}"


@dataclass(eq=False)
class Node:
    """A builtin op, or a custom one if it has `custom_options`. None is an absent input."""

    name: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options: Mapping[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    intermediates: Sequence[Tensor] = ()  # they hold only the scales of values inside the op
    order: int = field(default_factory=_creation_order.__next__)

    def __post_init__(self) -> None:
        for output in self.outputs:
            output.producer = self

    def __str__(self) -> str:
        return f"{list(self.outputs)} = {self.name}{list(self.inputs)} {dict(self.options) or ''}"


class Graph:
    """All that `outputs` and `effects` depend on. Nodes and inputs keep their order of creation."""

    def __init__(
        self,
        outputs: Sequence[Tensor],
        inputs: Sequence[Tensor] | None = None,
        effects: Sequence[Node] = (),
    ) -> None:
        nodes: set[Node] = set()
        pending = [*effects, *(output.producer for output in outputs)]
        while pending:
            if (node := pending.pop()) and node not in nodes:
                nodes.add(node)
                pending += [tensor.producer for tensor in node.inputs if tensor]
        tensors = {tensor for node in nodes for tensor in (*node.inputs, *node.outputs) if tensor}
        tensors.update(outputs, inputs or (), *(node.intermediates for node in nodes))
        tensors.update([x.encoding.block_scales for x in tensors if x.encoding.block_scales])

        self.nodes = sorted(nodes, key=lambda node: node.order)
        self.tensors = sorted(tensors, key=lambda tensor: tensor.order)
        self.inputs = list(inputs or (t for t in self.tensors if t.role is Role.INPUT))
        self.outputs = list(outputs)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.nodes), f"return {self.outputs}"])


def as_array(value: ArrayLike) -> Array:
    """Python's floats and ints become float32 and int32; NumPy's values keep their type."""
    array = np.asarray(value)
    if isinstance(value, np.ndarray | np.generic) or array.dtype == bool:
        return array
    return array.astype(np.float32 if array.dtype.kind == "f" and array.size else np.int32)


def placeholder(example: ArrayLike, quantization: Quantization | None = None) -> Tensor:
    """An input of the graph."""
    return Tensor(as_array(example), Role.INPUT, quantization)


def constant(value: ArrayLike, quantization: Quantization | None = None) -> Tensor:
    return Tensor(as_array(value), Role.CONSTANT, quantization)


def state(
    *shape: int, dtype: DTypeLike = np.float32, quantization: Quantization | None = None
) -> Tensor:
    """A tensor that starts at zero and that its op keeps between calls."""
    return Tensor(np.zeros(shape, dtype), Role.STATE, quantization)
