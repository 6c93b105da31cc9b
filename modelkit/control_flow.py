"""Loops and branches, built from Python functions of tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from modelkit.graph import Encoding, Graph, Node, Role, Tensor, constant, placeholder
from modelkit.ops import multi, op

Value = Tensor | ArrayLike
Function = Callable[..., Any]  # gives one value, a list or tuple of them, or a whole graph


def _tensors(values: Sequence[Value]) -> list[Tensor]:
    return [x if isinstance(x, Tensor) else constant(x) for x in values]


def _handle_encoding(x: Tensor) -> Encoding:
    return x.encoding if x.encoding == Encoding("RESOURCE") else Encoding()


def subgraph(function: Function, operands: Sequence[Tensor]) -> Graph:
    parameters = [placeholder(x.value, x.quantization) for x in operands]
    for parameter, x in zip(parameters, operands, strict=True):
        parameter.encoding = _handle_encoding(x)
    results = function(*parameters)
    if isinstance(results, Graph):
        return Graph(results.outputs, parameters, results.nodes)
    return Graph(_tensors(results if isinstance(results, list | tuple) else [results]), parameters)


def while_loop(
    condition: Function, step: Function, *values: Value, runs: bool = True
) -> Sequence[Tensor]:
    """Unless it `runs`, as an endless one must not, the results' examples are the first values."""
    operands = examples = _tensors(values)
    options: dict[str, Any] = {
        "cond_subgraph_index": subgraph(condition, operands),
        "body_subgraph_index": subgraph(step, operands),
    }
    if runs:
        examples = multi("WHILE", *operands, outputs=[x.dtype for x in operands], **options)
    results = [
        Tensor(example.value, Role.RESULT, x.quantization, encoding=_handle_encoding(x))
        for example, x in zip(examples, operands, strict=True)
    ]
    return Node("WHILE", operands, results, options).outputs


def less(a: Value, b: Value) -> Tensor:
    return op("LESS", a, b, dtype=bool)


def for_loop(count: Value, step: Function, *values: Value, runs: bool = True) -> Sequence[Tensor]:
    """`step` takes the number of the step, and the values."""

    def counted(i: Tensor, limit: Tensor, *now: Tensor) -> list[Value] | Graph:
        counters, results = [op("ADD", i, 1), limit], step(i, *now)
        if isinstance(results, Graph):
            return Graph([*counters, *results.outputs], effects=results.nodes)
        return [*counters, *results]

    return while_loop(lambda i, limit, *_: less(i, limit), counted, 0, count, *values, runs=runs)[
        2:
    ]


def branch(
    condition: Tensor, then: Function, otherwise: Function, *values: Value
) -> Sequence[Tensor]:
    operands = _tensors(values)
    taken, other = subgraph(then, operands), subgraph(otherwise, operands)
    examples = (taken if condition.value.all() else other).outputs
    results = [Tensor(x.value, Role.RESULT, x.quantization) for x in examples]
    options = {"then_subgraph_index": taken, "else_subgraph_index": other}
    return Node("IF", [condition, *operands], results, options).outputs


def with_item(items: Tensor, i: Tensor, item: Tensor) -> Tensor:
    """Writes to a tensor list, as the converter does for Keras."""
    whole, first = np.full(item.rank, -1, np.int32), np.zeros(item.rank, np.int32)
    before = op("CONCATENATION", op("RESHAPE", i, [1]), whole, axis=0)
    after = op("CONCATENATION", op("RESHAPE", op("ADD", i, 1), [1]), first, axis=0)
    parts = [
        op("SLICE", items, [0] * items.rank, before),
        op("RESHAPE", item, [1, *item.shape]),
        op("SLICE", items, after, [-1] * items.rank),
    ]
    parts[0].has_open_shape = parts[2].has_open_shape = True
    return op("CONCATENATION", *parts, axis=0)
