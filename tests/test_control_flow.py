"""Models of several subgraphs, over consecutive calls."""

import numpy as np
import pytest

from modelkit import Graph, multi, op, open_model, placeholder, serialize
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_whole, declined_ops
from tests.support.graphs import assert_runs_like_the_cpu, dense

SHAPE = (3, 8)


def parameter():
    return placeholder(np.zeros(SHAPE, np.float32))


def layer(draw, x):
    """Two ops."""
    return op("TANH", dense(draw, x, SHAPE[1]))


def loop(step, count, x):
    """Applies `step` to x, `count` times."""
    remaining, value = placeholder(0), placeholder(x.value)
    condition = Graph([op("GREATER", remaining, 0, dtype=bool)], [remaining, value])
    body = Graph([op("SUB", remaining, 1), step(value)], [remaining, value])
    options = {"cond_subgraph_index": condition, "body_subgraph_index": body}
    return multi("WHILE", count, x, outputs=[np.int32, np.float32], **options)[1]


@pytest.mark.parametrize("dynamic", [0, 1])
def test_while(gpu, draw, dynamic):
    x, count = draw.input(SHAPE), draw.input([], (1, 3), np.int32)
    graph = Graph([loop(lambda value: layer(draw, value), count, layer(draw, x))])
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    feeds = [[draw.values(SHAPE), np.array(trips, np.int32)] for trips in (3, 0, 1, 4)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert declined_ops(delegate.report()) == {"WHILE"}
    assert delegate.report()["ops_taken"] >= 6


def test_while_whose_value_grows(gpu, draw):
    def extended(value):
        return op("CONCATENATION", value, layer(draw, value), axis=0)

    x, count = draw.input(SHAPE), draw.input([], (1, 1), np.int32)
    graph = Graph([op("NEG", loop(extended, count, x))])
    interpreter, delegate = gpu.open(graph)
    feeds = [[draw.values(SHAPE), np.array(trips, np.int32)] for trips in (2, 1, 2)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert declined_ops(delegate.report()) == {"WHILE"}
    assert delegate.report()["ops_taken"] >= 6


@pytest.mark.parametrize("dynamic", [0, 1])
def test_if(gpu, draw, dynamic):
    x, condition = draw.input(SHAPE), draw.input([], (0, 1), bool)
    branches = {
        f"{branch}_subgraph_index": Graph([layer(draw, parameter())]) for branch in ("then", "else")
    }
    graph = Graph([op("IF", condition, layer(draw, x), dtype=np.float32, **branches)])
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    feeds = [[draw.values(SHAPE), np.array(taken)] for taken in (True, False, False, True)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert declined_ops(delegate.report()) == {"IF"}
    assert delegate.report()["ops_taken"] >= 6


@pytest.mark.parametrize("dynamic", [0, 1])
def test_signatures_called_in_turn(gpu, draw, dynamic):
    model = serialize({name: Graph([layer(draw, parameter())]) for name in ("encode", "decode")})
    calls = [
        (name, draw.values([rows, SHAPE[1]]))
        for name, rows in (
            ("encode", 3),
            ("decode", 3),
            ("encode", 5),
            ("decode", 3),
            ("encode", 3),
        )
    ]

    def answers(interpreter):
        return [[interpreter.get_signature_runner(name)(x0=x)["y0"]] for name, x in calls]

    interpreter, delegate = gpu.open(model, dynamic=dynamic)
    assert_calls_agree(answers(interpreter), answers(open_model(model)))
    assert_whole(delegate.report(), op_count=4)
