"""Writes graphs as a .tflite file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from modelkit.graph import Graph, Node, Role, Tensor
from modelkit.options import set_options, tensor_type

_SCHEMA_VERSION = 3
_LEAST_APPENDED_BYTES = 1024
_ALIGNMENT = 64
_LOWEST_VERSIONS = {"BROADCAST_TO": 2}


def pack(model: Any) -> bytes:
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def serialize(graphs: Graph | Mapping[str, Graph]) -> bytes:
    """A model of one graph, or of several by signature name. Graphs in options come along."""
    return pack(_Writer(graphs).model)


def save(graphs: Graph | Mapping[str, Graph], path: Path) -> None:
    """The same, with large constants after the FlatBuffer, as converters write large models."""
    model = _Writer(graphs).model
    large = {
        buffer: buffer.data
        for buffer in model.buffers
        if buffer.data is not None and buffer.data.size >= _LEAST_APPENDED_BYTES
    }
    for buffer, data in large.items():
        # Any offset takes the same room, apart from zero.
        buffer.data, buffer.offset, buffer.size = None, 1, data.size
    end = len(pack(model))
    with path.open("wb") as file:
        for buffer, data in large.items():
            buffer.offset = file.seek(end + -end % _ALIGNMENT)
            end = buffer.offset + file.write(data)
        file.seek(0)
        file.write(pack(model))


class _Writer:
    def __init__(self, graphs: Graph | Mapping[str, Graph]) -> None:
        self.model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[],
            subgraphs=[],
            buffers=[schema.BufferT()],
            signatureDefs=[],
        )
        self._opcodes: dict[str, int] = {}
        self._buffers: dict[Tensor, int] = {}
        self._initialisers: dict[Graph, int] = {}
        if isinstance(graphs, Graph):
            self.add_graph(graphs)
        else:
            for name, graph in graphs.items():
                self.add_signature(name, graph)

    def add_graph(self, graph: Graph) -> int:
        number = len(self.model.subgraphs)
        index = {tensor: position for position, tensor in enumerate(graph.tensors)}
        subgraph = schema.SubGraphT(
            name=f"graph{number}",
            tensors=[self._tensor(tensor, index) for tensor in graph.tensors],
            inputs=[index[tensor] for tensor in graph.inputs],
            outputs=[index[tensor] for tensor in graph.outputs],
        )
        self.model.subgraphs.append(subgraph)
        subgraph.operators = [self._operator(node, index) for node in graph.nodes]
        return number

    def add_signature(self, name: str, graph: Graph) -> None:
        """Inputs with no name are x0, x1... and such outputs y0, y1..."""
        number = self.add_graph(graph)
        inputs, outputs = (
            [
                schema.TensorMapT(tensor.name or f"{letter}{place}", graph.tensors.index(tensor))
                for place, tensor in enumerate(tensors)
            ]
            for letter, tensors in (("x", graph.inputs), ("y", graph.outputs))
        )
        self.model.signatureDefs.append(schema.SignatureDefT(inputs, outputs, name, number))

    def _tensor(self, tensor: Tensor, index: Mapping[Tensor, int]) -> Any:
        encoding = tensor.encoding
        written = schema.TensorT(
            name=f"t{index[tensor]}",
            shape=list(tensor.shape),
            shapeSignature=[-1] * tensor.rank if tensor.has_open_shape else None,
            hasRank=True,
            type=tensor_type(tensor.dtype),
            isVariable=tensor.role is Role.STATE,
            sparsity=encoding.sparsity,
        )
        if encoding.type_name:
            written.type = getattr(schema.TensorType, encoding.type_name)
        if quantization := tensor.quantization:
            written.quantization = schema.QuantizationParametersT(
                scale=quantization.scales,
                zeroPoint=[quantization.zero_point] * quantization.scales.size,
                quantizedDimension=quantization.axis,
            )
        if scales := encoding.block_scales:
            written.quantization = schema.QuantizationParametersT(
                detailsType=schema.QuantizationDetails.BlockwiseQuantization,
                details=schema.BlockwiseQuantizationT(
                    scales=index[scales],
                    zeroPoints=-1,
                    blockSize=tensor.shape[-1] // scales.shape[-1],
                ),
            )
        if tensor.role is Role.CONSTANT:
            written.buffer = self._buffer(tensor)
        return written

    def _buffer(self, constant: Tensor) -> int:
        """Graphs that share a constant share its bytes."""
        if constant not in self._buffers:
            data = constant.encoding.data or constant.value.tobytes()
            self._buffers[constant] = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(np.frombuffer(data, np.uint8)))
        return self._buffers[constant]

    def _callee(self, caller: Node, graph: Graph) -> int:
        """An initialiser runs once for all its callers only if they name one subgraph."""
        if caller.name != "CALL_ONCE":
            return self.add_graph(graph)
        if graph not in self._initialisers:
            self._initialisers[graph] = self.add_graph(graph)
        return self._initialisers[graph]

    def _operator(self, node: Node, index: Mapping[Tensor, int]) -> Any:
        operator = schema.OperatorT(
            opcodeIndex=self._opcode(node),
            inputs=[index[tensor] if tensor else -1 for tensor in node.inputs],
            outputs=[index[tensor] for tensor in node.outputs],
            intermediates=[index[tensor] for tensor in node.intermediates] or None,
            customOptions=node.custom_options,
        )
        options = {key: self._with_graph_numbers(node, x) for key, x in node.options.items()}
        if options:
            set_options(operator, node.name, options)
        return operator

    def _with_graph_numbers(self, node: Node, option: Any) -> Any:
        if isinstance(option, list):
            return [self._with_graph_numbers(node, item) for item in option]
        return self._callee(node, option) if isinstance(option, Graph) else option

    def _opcode(self, node: Node) -> int:
        if node.name not in self._opcodes:
            is_custom = node.custom_options is not None
            builtins = schema.BuiltinOperator
            code = builtins.CUSTOM if is_custom else getattr(builtins, node.name)
            self._opcodes[node.name] = len(self.model.operatorCodes)
            self.model.operatorCodes.append(
                schema.OperatorCodeT(
                    builtinCode=code,
                    deprecatedBuiltinCode=min(code, builtins.PLACEHOLDER_FOR_GREATER_OP_CODES),
                    customCode=node.name if is_custom else None,
                    version=_LOWEST_VERSIONS.get(node.name, 1),
                )
            )
        return self._opcodes[node.name]
