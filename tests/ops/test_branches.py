"""IF and STABLEHLO_CASE, against the CPU's."""

import numpy as np
import pytest

from modelkit import Graph, Tensor, op, run
from modelkit.control_flow import branch, less, subgraph, while_loop
from modelkit.graph import Node, Role
from tests.support.gpu import assert_delegated
from tests.support.graphs import assert_runs_like_the_cpu, convolved
from tests.support.kinds import cases

SMALL, LARGE = [1, 3, 3, 4], [1, 32, 32, 16]


def is_positive(x):
    return less(0.0, op("SUM", x, list(range(x.rank))))


def both_ways(draw, x):
    return [[draw.values(x.shape, span)] for span in ((0, 1), (-1, 0), (-1, 0), (0, 1))]


@cases(float32=1, f16=1)
@pytest.mark.parametrize("shape", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("otherwise", ["layer", "operand", "constant"])
def test_if(draw, check, shape, otherwise):
    def layer(x):
        return op("TANH", convolved(draw, x, shape[3])), op("NEG", x)

    others = {
        "layer": layer,
        "operand": lambda x: (x, op("ABS", x)),
        "constant": lambda x: (op("ABS", x), draw.values(shape)),
    }
    x = draw.input(shape)
    check(*branch(is_positive(x), layer, others[otherwise], x), feeds=both_ways(draw, x))


@pytest.mark.parametrize("dynamic", [0, 1])
def test_condition_from_an_input_needs_one_plan(draw, gpu, dynamic):
    x, condition = draw.input(SMALL), draw.input([], (0, 1), bool)
    graph = Graph(branch(condition, lambda y: op("EXP", y), lambda y: op("NEG", y), x))
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    feeds = [[draw.values(SMALL), np.array(taken)] for taken in (True, False, False, True)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert_delegated(delegate.report(), graph)
    assert delegate.report()["plans_built"] == 1


@pytest.mark.parametrize("is_computed", [False, True])
def test_branches_of_different_shapes(draw, check, is_computed):
    def twice(y):
        return op("CONCATENATION", y, y, axis=1)

    x = draw.input(SMALL)
    condition = is_positive(x) if is_computed else draw.input([], (0, 1), bool)
    feeds = both_ways(draw, x)
    if not is_computed:
        feeds = [[value, np.array(value.sum() > 0)] for [value] in feeds]
    check(op("EXP", *branch(condition, twice, lambda y: op("NEG", y), x)), feeds=feeds)


@pytest.mark.parametrize("shape", [SMALL, LARGE], ids=["small", "large"])
def test_bad_index_counts_only_in_the_branch_that_is_taken(draw, gpu, shape):
    def gathered(y, i):
        return op("ADD", convolved(draw, y, shape[3]), op("GATHER", y, i))

    x, index = draw.input(shape), draw.input([1], (0, 0), np.int32)
    graph = Graph(branch(is_positive(x), gathered, lambda y, _: op("NEG", y), x, index))
    interpreter, delegate = gpu.open(graph)
    positive, bad = draw.values(shape, (0, 1)), np.int32([7])
    with pytest.raises(RuntimeError, match="GATHER"):
        run(interpreter, [positive, bad])
    assert_runs_like_the_cpu(interpreter, graph, [[-positive, bad], [positive, bad * 0]])
    assert_delegated(delegate.report(), graph)


def test_endless_loop_in_the_branch_that_is_not_taken(draw, check):
    def doubled(y):
        return while_loop(lambda v: less(v, 9.0), lambda v: op("MUL", v, 2.0), y, runs=False)

    x = draw.input([], (1, 2))
    feeds = [[np.float32(value)] for value in (1.5, -1, 0)]
    check(*branch(less(0.0, x), doubled, lambda y: op("NEG", y), x), feeds=feeds)


def test_case(draw, check):
    x, index = draw.input(SMALL), draw.input([], (0, 2), np.int32)
    branches = [subgraph(lambda y, name=name: op(name, y), [x]) for name in ("EXP", "NEG", "ABS")]
    y = Tensor(x.value, Role.RESULT)
    Node("STABLEHLO_CASE", [index, x], [y], {"branch_subgraph_indices": branches})
    truths = [np.exp, np.negative, np.abs]
    feeds = [[draw.values(SMALL), np.array(i, np.int32)] for i in (0, 1, 2, 3, -1)]
    check(y, feeds=feeds, reference=lambda feed: [truths[min(feed[1], 2)](feed[0])])
