"""Every op of the importers' table, in each of its types, on edge values."""

import itertools
import random

import numpy as np
import pytest

from modelkit import Graph, Tensor
from tests.edges.ieee import flushed
from tests.edges.judging import SUMMED, assert_right, right_answers
from tests.edges.recipes import RECIPES
from tests.edges.values import KINDS, EdgeDraw
from tests.support.custom_ops import REFERENCES
from tests.support.data import ROOT
from tests.support.kinds import cases

# The stock kernels refuse these, stop on them or misread them, so nothing defines their results.
NOT_ON_THE_CPU = {
    "q16": {"ARG_MAX", "ARG_MIN", "DENSIFY", "ELU", "HARD_SWISH", "ONE_HOT", "RELU_0_TO_1"}
    | {"RELU_N1_TO_1", "SCATTER_ND", "SPARSE_TO_DENSE", "SQUARED_DIFFERENCE"},
    "int": {"DENSIFY", "SQUARE"},
    "small int": {"NOT_EQUAL", "SUB"},
}
# The stock kernels take bytes for quantized ones here, even with no scale.
NEED_A_SCALE = {"ADD", "MUL", "EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"}
# A GPU may take a subnormal factor for zero. XNNPACK does in every other op that multiplies.
FLUSHED_FACTORS = {"PRELU", "REDUCE_PROD", "STABLEHLO_MULTIPLY"}
# These use stored values, or write a stored zero, whatever the zero point.
ON_STORED_VALUES = {"BITCAST", "HASHTABLE_LOOKUP", "MATRIX_DIAG", "REDUCE_WINDOW", "SCATTER_ND"}
ON_STORED_VALUES |= {"STABLEHLO_REDUCE_WINDOW", "WHERE"}
# Their integer kernels keep a state of their own width, which no float graph has.
RECURRENT = {"LSTM", "SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM"}
TRIES = 12


def importers_table():
    """A native test keeps the page equal to the table."""
    rows = [line.split("|") for line in (ROOT / "docs" / "ops.md").read_text().splitlines()]
    listed = rows[next(i for i, row in enumerate(rows) if row[1:2] == [" Op "]) :]
    for row in listed:
        if len(row) == 5 and row[1].strip() not in ("Op", "---"):
            types = row[2].strip()
            yield row[1].strip(), types.split(", ")


def ops_and_types():
    for name, groups in importers_table():
        for group in groups:
            if name not in NOT_ON_THE_CPU.get(group, ()):
                marks = [] if group == groups[0] else [pytest.mark.long_on_pocl]
                yield pytest.param(name, group, marks=marks, id=f"{name}-{group}")


def kinds_of(name, group):
    if name in REFERENCES:
        return KINDS["float"][:1]
    if group == "small int" and name in NEED_A_SCALE:
        return [kind for kind in KINDS[group] if kind.dtype == np.int16]
    return [kind for kinds in KINDS.values() for kind in kinds] if group == "all" else KINDS[group]


def build(recipe, name, draw):
    """Nothing if the CPU refuses the type, or else every choice of scales."""
    for _ in range(TRIES if draw.kind.quantized else 1):
        try:
            results = recipe.build(draw, name)
        except RuntimeError as error:
            print(f"{draw.kind.dtype.__name__} is refused: {error}")
        else:
            if isinstance(results, Graph):
                return results
            return Graph([results] if isinstance(results, Tensor) else results)
    return None


def custom_answers(graph):
    node = graph.nodes[0]
    constants = [x.value for x in node.inputs if x not in graph.inputs]
    return {"NumPy": lambda feed: REFERENCES[node.name](node.custom_options, *feed, *constants)}


def on_flushed_inputs(answer):
    return lambda feed: answer(list(map(flushed, feed)))


def prelu_with_flushed_factors(feed):
    """A subnormal is still below zero, though it multiplies as zero."""
    x, slope = feed
    return [np.where(x < 0, flushed(flushed(x) * flushed(slope)), x)]


def answers_for(graph, name, recipe):
    answers = custom_answers(graph) if name in REFERENCES else right_answers(graph)
    if name in ON_STORED_VALUES | RECURRENT:
        answers.pop("real", None)
    if recipe.truth:
        answers["NumPy"] = recipe.truth
    if name in FLUSHED_FACTORS and graph.inputs[0].dtype == np.float32:
        flushing = on_flushed_inputs(answers["BUILTIN"])
        answers["flushed"] = prelu_with_flushed_factors if name == "PRELU" else flushing
    return answers


def test_every_op_has_a_recipe():
    assert set(RECIPES) == set(dict(importers_table()))


@cases(float32=1)
@pytest.mark.parametrize(("name", "group"), list(ops_and_types()))
def test_op(gpu, draw, name, group):
    compared = 0
    for recipe, kind in itertools.product(RECIPES[name], kinds_of(name, group)):
        for saturates in [False, True] if kind.quantized and group != "all" else [False]:
            edge_draw = EdgeDraw(random.Random(draw.integer(0, 2**32)), kind, saturates)
            if graph := build(recipe, name, edge_draw):
                feeds = edge_draw.edge_feeds(graph, recipe.tolerance.absolute >= SUMMED.absolute)
                assert_right(gpu, graph, feeds, recipe.tolerance, answers_for(graph, name, recipe))
                compared += 1
    assert compared > 0
