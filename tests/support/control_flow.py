"""Loops and branches, built from Python functions of tensors."""

import numpy as np

from modelkit import Graph, Tensor, constant, multi, op, placeholder
from modelkit.graph import Node, Role


def tensors(values):
    return [x if isinstance(x, Tensor) else constant(x) for x in values]


def subgraph(function, operands):
    parameters = [placeholder(x.value, x.quantization) for x in operands]
    results = function(*parameters)
    return Graph(tensors(results if isinstance(results, list | tuple) else [results]), parameters)


def while_loop(condition, step, *values, runs=True):
    """Unless it `runs`, as an endless one must not, the results' examples are the first values."""
    values = tensors(values)
    options = {
        "cond_subgraph_index": subgraph(condition, values),
        "body_subgraph_index": subgraph(step, values),
    }
    examples = (
        multi("WHILE", *values, outputs=[x.dtype for x in values], **options) if runs else values
    )
    results = [
        Tensor(example.value, Role.RESULT, x.quantization)
        for example, x in zip(examples, values, strict=True)
    ]
    return Node("WHILE", values, results, options).outputs


def less(a, b):
    return op("LESS", a, b, dtype=bool)


def for_loop(count, step, *values):
    """`step` takes the number of the step, and the values. `count` may be a tensor."""

    def counted(i, limit, *now):
        return [op("ADD", i, 1), limit, *step(i, *now)]

    return while_loop(lambda i, limit, *_: less(i, limit), counted, 0, count, *values)[2:]


def branch(condition, then, otherwise, *operands):
    operands = tensors(operands)
    taken, other = subgraph(then, operands), subgraph(otherwise, operands)
    examples = (taken if condition.value.all() else other).outputs
    results = [Tensor(x.value, Role.RESULT, x.quantization) for x in examples]
    options = {"then_subgraph_index": taken, "else_subgraph_index": other}
    return Node("IF", [condition, *operands], results, options).outputs


def with_item(items, i, item):
    """Writes to a tensor list, as the converter does for Keras."""
    rest = item.rank * [-1]
    before = op("CONCATENATION", op("RESHAPE", i, [1]), np.int32(rest), axis=0)
    after = op("CONCATENATION", op("RESHAPE", op("ADD", i, 1), [1]), item.rank * [0], axis=0)
    parts = [
        op("SLICE", items, [0] * items.rank, before),
        op("RESHAPE", item, [1, *item.shape]),
        op("SLICE", items, after, [-1, *rest]),
    ]
    parts[0].has_open_shape = parts[2].has_open_shape = True
    return op("CONCATENATION", *parts, axis=0)
