"""Short chains of ops in one kernel, where a driver sees enough to simplify them."""

import numpy as np
import pytest

from modelkit import Graph, constant, op
from tests.edges.ieee import ARITHMETIC, by_ieee_rules
from tests.edges.judging import EXACT, ROUNDED, assert_right, right_answers
from tests.edges.values import FLOATS, KINDS, EdgeDraw, edge_values
from tests.support.kinds import cases

MANY = [4096]
FLOAT_UNARY = ("ABS", "CEIL", "FLOOR", "NEG", "RELU", "RELU6", "ROUND", "SIGN", "SQRT", "SQUARE")
FLOAT_BINARY = ("ADD", "SUB", "MUL", "DIV") * 3 + ("FLOOR_MOD", "MAXIMUM", "MINIMUM")
INTEGER_BINARY = ("ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM")
COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "GREATER_EQUAL")


def link(draw, tensors, constants, unary, binary):
    """A correctly rounded op on the latest tensor, and on an earlier one or a constant."""
    x = tensors[-1]
    other = draw.pick(draw.pick(*tensors), constant(draw.rng.choice(constants)))
    operands = draw.pick((x, other), (other, x))
    form = draw.pick("unary", "binary", "binary", "binary", "select", "cast")
    if form == "select":
        return op("SELECT_V2", op(draw.pick(*COMPARISONS), *operands, dtype=bool), *operands)
    if form == "cast":
        between = draw.pick(np.int32, np.int64, np.float32, np.uint8, bool)
        return op("CAST", op("CAST", x, dtype=between), dtype=x.dtype)
    return op(draw.pick(*unary), x) if form == "unary" else op(draw.pick(*binary), *operands)


def assert_chain_is_right(gpu, draw, last, tolerance):
    graph = Graph([last])
    answers = right_answers(graph) | {
        "IEEE": by_ieee_rules(graph),
        "flushed": by_ieee_rules(graph, flushing=ARITHMETIC),
    }
    assert_right(gpu, graph, draw.edge_feeds(graph, is_summed=False), tolerance, answers)


@cases(float32=120)
def test_chain_of_floats(gpu, draw):
    draw = EdgeDraw(draw.choices, KINDS["float"][0])
    tensors = [draw.edges(MANY) for _ in range(draw.integer(1, 2))]
    constants = draw.rng.choice(FLOATS, 2)
    for _ in range(draw.integer(2, 3)):
        tensors.append(link(draw, tensors, constants, FLOAT_UNARY, FLOAT_BINARY))
    if draw.flag():
        assert_chain_is_right(gpu, draw, tensors[-1], EXACT)
    else:
        last = op(draw.pick("COS", "EXP", "LOG", "LOGISTIC", "RSQRT", "TANH"), tensors[-1])
        assert_chain_is_right(gpu, draw, last, ROUNDED)


@cases(float32=15)
@pytest.mark.parametrize("kind", KINDS["int"], ids=["int32", "int64"])
def test_chain_of_integers(gpu, draw, kind):
    draw = EdgeDraw(draw.choices, kind)
    tensors = [draw.edges(MANY) for _ in range(draw.integer(1, 2))]
    for _ in range(3):
        tensors.append(link(draw, tensors, edge_values(kind.dtype), ["NEG"], INTEGER_BINARY))
    assert_chain_is_right(gpu, draw, tensors[-1], EXACT)
