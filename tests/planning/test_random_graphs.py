"""Random graphs, with control flow and variables, against the stock reference kernels."""

import math

import pytest
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from tests.support.draw import Draw
from tests.support.gpu import FEWEST_VALUES_COMPARED
from tests.support.random_graph import GraphGrower

LONG_RUN_GRAPHS, LONG_RUN_PARTS = 2000, 40


def check_graphs(check, count, number):
    # A compilation for each try makes shrinking slow, and a graph of 12 ops is readable as it is.
    @seed(number)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True), st.integers(1, 12), st.booleans())
    def graph_agrees(choices, op_count, resizable):
        draw = Draw(choices)
        graph = GraphGrower(draw, resizable).grow(op_count)
        note(str(graph))
        shapes = [x.shape for x in graph.inputs]
        calls = [shapes] * math.ceil(
            FEWEST_VALUES_COMPARED / min(y.value.size for y in graph.outputs)
        )
        if resizable:
            batch = draw.pick(1, 3, 5)
            calls.append([(batch, *shape[1:]) for shape in shapes])
        feeds = [draw.feed(graph, call) for call in (*calls, shapes)]
        check(*graph.outputs, effects=graph.nodes, feeds=feeds)

    graph_agrees()


@pytest.mark.parametrize("part", range(4))
def test_a_few_graphs(check, gpu, part):
    slow_to_compile = gpu.software and gpu.backend == "opencl"
    check_graphs(check, 3 if slow_to_compile else 15, number=-1 - part)


@pytest.mark.long
@pytest.mark.parametrize("part", range(LONG_RUN_PARTS))
def test_many_graphs(check, gpu, gpus, part):
    """The back ends share the run, each with graphs of its own."""
    count = math.ceil(LONG_RUN_GRAPHS / LONG_RUN_PARTS / len(gpus))
    check_graphs(check, count, number=part * len(gpus) + gpus.index(gpu))
