"""Adds ops to a graph. Keyword arguments are the op's options (see `set_options`)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flatbuffers import flexbuffers
from numpy.typing import ArrayLike, DTypeLike

from modelkit.graph import Array, Graph, Node, Role, Tensor, constant, placeholder
from modelkit.quantization import Quantization
from modelkit.runtime import open_model, run
from modelkit.writer import serialize

Operand = Tensor | ArrayLike | None

# The operand whose type the result takes, where that is not the first.
_DATA_OPERANDS = {
    **dict.fromkeys(("EMBEDDING_LOOKUP", "FILL", "SCATTER_ND", "SELECT", "SELECT_V2", "SPLIT"), 1),
    **dict.fromkeys(("CONV_3D_TRANSPOSE", "HASHTABLE_LOOKUP", "ONE_HOT"), 2),
    **dict.fromkeys(("SPARSE_TO_DENSE", "TRANSPOSE_CONV"), 2),
    "EMBEDDING_LOOKUP_SPARSE": 4,
}


def _tensors(operands: Sequence[Operand]) -> list[Tensor | None]:
    return [x if x is None or isinstance(x, Tensor) else constant(x) for x in operands]


def _data_operand(name: str, operands: Sequence[Operand]) -> Tensor:
    data = _tensors(operands)[_DATA_OPERANDS.get(name, 0)]
    if data is None:
        raise ValueError(f"{name} has no data operand")
    return data


def _evaluate(node: Node) -> list[Array]:
    """Runs the node alone, on its operands' examples."""
    operands = [
        replace(x, role=Role.INPUT, producer=None) if x and x.role is Role.RESULT else x
        for x in node.inputs
    ]
    alone = replace(node, inputs=operands, outputs=[replace(output) for output in node.outputs])
    graph = Graph(alone.outputs)
    return run(open_model(serialize(graph)), [tensor.value for tensor in graph.inputs])


def multi(
    name: str,
    *operands: Operand,
    outputs: int | Sequence[DTypeLike],
    quantization: Quantization | None = None,
    intermediates: Sequence[Tensor] = (),
    **options: Any,
) -> list[Tensor]:
    """An op with several results: that many like its data operand, or one of each given type."""
    data = _data_operand(name, operands)
    results = [
        Tensor(
            np.zeros((), dtype),
            Role.RESULT,
            quantization or (data.quantization if dtype == data.dtype else None),
        )
        for dtype in ([data.dtype] * outputs if isinstance(outputs, int) else outputs)
    ]
    node = Node(name, _tensors(operands), tuple(results), options, intermediates=intermediates)
    for result, value in zip(results, _evaluate(node), strict=True):
        result.value = np.asarray(value)
    return results


def op(name: str, *operands: Operand, dtype: DTypeLike | None = None, **options: Any) -> Tensor:
    """An op with one result, of its data operand's type and `quantization` unless told."""
    return multi(name, *operands, outputs=1 if dtype is None else [dtype], **options)[0]


def fitted(name: str, *operands: Operand, **options: Any) -> Tensor:
    """Like `op`, but a quantized result gets a range that covers its example, and -1..1."""
    data = _data_operand(name, operands)
    if not data.quantization:
        return op(name, *operands, **options)
    in_float = [
        placeholder(x.real_value) if x and x.quantization else x for x in _tensors(operands)
    ]
    real = op(name, *in_float, **options).value
    low, high = float(real.min(initial=-1)), float(real.max(initial=1))
    return op(name, *operands, quantization=Quantization.covering(low, high, data.dtype), **options)


def declare(name: str, *operands: Operand, results: Sequence[Array] = (), **options: Any) -> Node:
    """An op that cannot run alone, such as one on a resource variable, with example results."""
    outputs = [Tensor(result, Role.RESULT) for result in results]
    return Node(name, _tensors(operands), outputs, options)


def custom(
    name: str, *operands: Operand, results: Sequence[Array], options: bytes = b""
) -> Sequence[Tensor]:
    node = declare(name, *operands, results=results)
    node.custom_options = options
    return node.outputs


def multi_composite(
    name: str, decomposition: Callable[..., Sequence[Tensor]], *operands: Tensor, **attributes: Any
) -> Sequence[Tensor]:
    """A STABLEHLO_COMPOSITE whose body is `decomposition` applied to the operands."""
    parameters = [placeholder(operand.value, operand.quantization) for operand in operands]
    results = decomposition(*parameters)
    options = {
        "name": name,
        "decomposition_subgraph_index": Graph(results, parameters),
        "composite_attributes": bytes(flexbuffers.Dumps(attributes)),
    }
    outputs = [Tensor(result.value, Role.RESULT, result.quantization) for result in results]
    return Node("STABLEHLO_COMPOSITE", operands, outputs, options).outputs


def composite(
    name: str, decomposition: Callable[..., Tensor], *operands: Tensor, **attributes: Any
) -> Tensor:
    """One with one result."""
    return multi_composite(name, lambda *xs: [decomposition(*xs)], *operands, **attributes)[0]
