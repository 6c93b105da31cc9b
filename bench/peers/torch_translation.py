"""Runs a generated network's .tflite file as PyTorch calls, so the weights are the same."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bench.peers.torch_ops import IDIOMS, OPS, Function, Pattern, Value
from modelkit import Array
from modelkit.cutting import Layer, layers_of

_FILTER_ORDERS = {"CONV_2D": (0, 3, 1, 2), "DEPTHWISE_CONV_2D": (3, 0, 1, 2)}


class TorchModel:
    """Takes and gives float32, and computes in `dtype`."""

    def __init__(self, model: bytes, device: str, dtype: Any) -> None:
        layers = list(layers_of(model))
        self._device, self._dtype = device, dtype
        self._any_layer = layers[0]
        graph = layers[0].source.subgraphs[0]
        self._inputs, self._outputs = list(graph.inputs), list(graph.outputs)
        self._producers = {tensor: layer for layer in layers for tensor in layer.outputs}
        self._constants: dict[int, Value] = {}
        self._steps: list[tuple[Function, Layer, list[int]]] = []

        # Going backwards skips the layers inside an idiom, since nothing then needs them.
        needed = set(self._outputs)
        for layer in reversed(layers):
            if needed.intersection(layer.outputs):
                function, operands = self._translate(layer)
                self._steps.insert(0, (function, layer, operands))
                needed.update(operands)
                for tensor in operands:
                    if tensor not in self._producers and tensor not in self._inputs:
                        self._constants[tensor] = self._constant(layer, tensor)

    def blank_inputs(self) -> list[Array]:
        layer = self._any_layer
        return [np.zeros(layer.shape(tensor), layer.dtype(tensor)) for tensor in self._inputs]

    def __call__(self, inputs: Sequence[Value]) -> list[Value]:
        values = dict(self._constants)
        for tensor, x in zip(self._inputs, inputs, strict=True):
            values[tensor] = x.to(self._dtype) if x.is_floating_point() else x
        # Freeing a tensor after its last use lets the next reuse memory that is still in cache.
        last_readers = {tensor: layer for _, layer, operands in self._steps for tensor in operands}
        for function, layer, operands in self._steps:
            result = function(layer, *(values[tensor] for tensor in operands))
            results = result if isinstance(result, tuple) else [result]
            values.update(zip(layer.outputs, results, strict=True))
            for tensor in set(operands).difference(self._outputs):
                if last_readers[tensor] is layer:
                    del values[tensor]
        return [values[tensor].float().contiguous() for tensor in self._outputs]

    def _translate(self, layer: Layer) -> tuple[Function, list[int]]:
        for pattern, function in IDIOMS.items():
            named: dict[str, int] = {}
            if self._matches(pattern, layer.outputs[0], named):
                return function, list(named.values())
        if layer.name == "CAST":
            return lambda _, x: x.to(self._dtype), layer.operands
        return OPS[layer.name], layer.operands

    def _matches(self, pattern: Pattern, tensor: int, named: dict[str, int]) -> bool:
        if isinstance(pattern, str):
            return pattern == "_" or named.setdefault(pattern, tensor) == tensor
        layer = self._producers.get(tensor)
        if layer is None or layer.name != pattern[0]:
            return False
        parts = zip(pattern[1:], layer.operands, strict=True)
        return all(self._matches(part, operand, named) for part, operand in parts)

    def _constant(self, layer: Layer, tensor: int) -> Value:
        array = layer.dequantized(tensor)
        if array is None:
            array = layer.constant(tensor)
        if array.dtype.kind == "i" or array.ndim == 0:
            return array.tolist()
        value = torch.tensor(array).to(self._device).to(self._dtype)
        if layer.name in _FILTER_ORDERS and tensor == layer.operands[1]:
            filters = value.permute(_FILTER_ORDERS[layer.name])
            return filters.clone(memory_format=torch.channels_last)
        return value
