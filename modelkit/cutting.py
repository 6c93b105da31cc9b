"""Looks inside an existing model: cuts out its layers, or exposes its inner tensors."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from modelkit.graph import Array
from modelkit.writer import pack


@dataclass(frozen=True)
class Layer:
    """One op of a model's main graph. Tensor indices are those of the whole model."""

    source: Any
    index: int

    @property
    def name(self) -> str:
        opcode = self._operator.opcodeIndex
        if custom_name := self.source.operatorCodes[opcode].customCode:
            return str(custom_name.decode())
        return str(flatbuffer_utils.opcode_to_name(self.source, opcode))

    @property
    def custom_options(self) -> bytes:
        options = self._operator.customOptions
        return b"" if options is None else bytes(options)

    @property
    def operands(self) -> list[int]:
        return [tensor for tensor in self._operator.inputs if tensor >= 0]

    @property
    def inputs(self) -> list[int]:
        """The operands that are not constant, once each: the inputs of `alone()`."""
        return [tensor for tensor in dict.fromkeys(self.operands) if self._data(tensor) is None]

    @property
    def outputs(self) -> list[int]:
        return list(self._operator.outputs)

    @property
    def form(self) -> str:
        """Equal for layers that differ only in their weights and scales."""
        tensors = [self._tensor(tensor) for tensor in self.operands + self.outputs]
        options = self._operator.builtinOptions
        return str((self.name, [(t.type, t.shape) for t in tensors], options and vars(options)))

    @property
    def options(self) -> Any:
        """The schema's options table."""
        return self._operator.builtinOptions

    def shape(self, tensor: int) -> tuple[int, ...]:
        shape = self._tensor(tensor).shape
        return () if shape is None else tuple(map(int, shape))

    def dtype(self, tensor: int) -> np.dtype[Any]:
        return np.dtype(str(flatbuffer_utils.type_to_name(self._tensor(tensor).type)).lower())

    def constant(self, tensor: int) -> Array:
        return np.frombuffer(self._data(tensor), self.dtype(tensor)).reshape(self.shape(tensor))

    def dequantized(self, tensor: int) -> Array | None:
        """Of int8 or int4 weights with a scale for each row. None if they have no scales."""
        source = self._tensor(tensor)
        if source.quantization is None or source.quantization.scale is None:
            return None
        steps = np.frombuffer(self._data(tensor), np.int8)
        if source.type == schema.TensorType.INT4:
            steps = np.stack([steps << 4, steps], axis=1) >> 4
        scales = np.asarray(source.quantization.scale, np.float32)
        return (steps.reshape(len(scales), -1) * scales[:, None]).reshape(self.shape(tensor))

    def alone(self) -> bytes:
        """A model of just this layer."""
        kept = list(dict.fromkeys(self.operands + self.outputs))
        renumbered = {old: new for new, old in enumerate(kept)} | {-1: -1}
        tensors = [copy.copy(self._tensor(tensor)) for tensor in kept]
        buffers = [schema.BufferT()]
        for tensor in tensors:
            buffers.append(self.source.buffers[tensor.buffer])
            tensor.buffer = len(buffers) - 1

        operator = copy.copy(self._operator)
        opcodes = [self.source.operatorCodes[operator.opcodeIndex]]
        operator.opcodeIndex = 0
        operator.inputs = [renumbered[tensor] for tensor in operator.inputs]
        operator.outputs = [renumbered[tensor] for tensor in operator.outputs]
        inputs = [renumbered[tensor] for tensor in self.inputs]
        graph = schema.SubGraphT(tensors, inputs, operator.outputs, [operator])
        return pack(schema.ModelT(self.source.version, opcodes, [graph], buffers=buffers))

    @property
    def _operator(self) -> Any:
        return self.source.subgraphs[0].operators[self.index]

    def _tensor(self, index: int) -> Any:
        return self.source.subgraphs[0].tensors[index]

    def _data(self, tensor: int) -> Any:
        data = self.source.buffers[self._tensor(tensor).buffer].data
        return data if data is not None and len(data) else None


def layers_of(model: bytes) -> Iterator[Layer]:
    source = flatbuffer_utils.read_model_from_bytearray(model)
    return (Layer(source, index) for index in range(len(source.subgraphs[0].operators)))


def with_outputs(model: bytes, tensors: Sequence[int]) -> bytes:
    """The model with some of its inner tensors as further outputs."""
    source = flatbuffer_utils.read_model_from_bytearray(model)
    source.subgraphs[0].outputs += tensors
    return pack(source)
