"""Writes graphs as a .tflite file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from modelkit.graph import Graph, Node, Role, Tensor
from modelkit.options import set_options, tensor_type

_SCHEMA_VERSION = 3
_LOWEST_VERSIONS = {"BROADCAST_TO": 2}


def pack(model: Any) -> bytes:
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def serialize(graphs: Graph | Mapping[str, Graph]) -> bytes:
    """A model of one graph, or of several by signature name. Graphs in options come along."""
    writer = _Writer()
    if isinstance(graphs, Graph):
        writer.add_graph(graphs)
    else:
        for name, graph in graphs.items():
            writer.add_signature(name, graph)
    return pack(writer.model)


class _Writer:
    def __init__(self) -> None:
        self.model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[],
            subgraphs=[],
            buffers=[schema.BufferT()],
            signatureDefs=[],
        )
        self._opcodes: dict[str, int] = {}

    def add_graph(self, graph: Graph) -> int:
        number = len(self.model.subgraphs)
        index = {tensor: position for position, tensor in enumerate(graph.tensors)}
        subgraph = schema.SubGraphT(
            name=f"graph{number}",
            tensors=[self._tensor(tensor, f"t{index[tensor]}") for tensor in graph.tensors],
            inputs=[index[tensor] for tensor in graph.inputs],
            outputs=[index[tensor] for tensor in graph.outputs],
        )
        self.model.subgraphs.append(subgraph)
        subgraph.operators = [self._operator(node, index) for node in graph.nodes]
        return number

    def add_signature(self, name: str, graph: Graph) -> None:
        """Names the inputs x0, x1... and the outputs y0, y1..."""
        number = self.add_graph(graph)
        subgraph = self.model.subgraphs[number]
        inputs, outputs = (
            [schema.TensorMapT(f"{letter}{place}", tensor) for place, tensor in enumerate(tensors)]
            for letter, tensors in (("x", subgraph.inputs), ("y", subgraph.outputs))
        )
        self.model.signatureDefs.append(schema.SignatureDefT(inputs, outputs, name, number))

    def _tensor(self, tensor: Tensor, name: str) -> Any:
        encoding = tensor.encoding
        written = schema.TensorT(
            name=name,
            shape=list(tensor.shape),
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
        if tensor.role is Role.CONSTANT:
            data = encoding.data or tensor.value.tobytes()
            written.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(np.frombuffer(data, np.uint8)))
        return written

    def _operator(self, node: Node, index: Mapping[Tensor, int]) -> Any:
        operator = schema.OperatorT(
            opcodeIndex=self._opcode(node),
            inputs=[index[tensor] if tensor else -1 for tensor in node.inputs],
            outputs=[index[tensor] for tensor in node.outputs],
            customOptions=node.custom_options,
        )
        options = {
            key: self.add_graph(value) if isinstance(value, Graph) else value
            for key, value in node.options.items()
        }
        if options:
            set_options(operator, node.name, options)
        return operator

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
