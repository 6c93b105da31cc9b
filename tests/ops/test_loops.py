"""WHILE, against the CPU's."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from modelkit.control_flow import branch, for_loop, less, while_loop, with_item
from tests.support.gpu import assert_delegated
from tests.support.graphs import assert_runs_like_the_cpu, convolved, dense
from tests.support.kinds import cases

SHAPE = (3, 8)


def layer(draw, x):
    return op("TANH", dense(draw, x, x.shape[-1]))


def counts(draw, x, *trips):
    return [[draw.values(x.shape), np.array(count, np.int32)] for count in trips]


def recurrent_layer(draw, x, units, count=None):
    """Gives every step's state, and the last."""

    def step(i, state, states, inputs):
        sums = op("ADD", dense(draw, op("GATHER", inputs, i), units), dense(draw, state, units))
        state = op("TANH", sums)
        return state, with_item(states, i, state), inputs

    steps, batch, _ = x.shape
    zeros = [np.zeros(shape, np.float32) for shape in ((batch, units), (steps, batch, units))]
    return for_loop(count or steps, step, *zeros, x)[:2]


@cases(float32=4, f16=2)
def test_recurrent_layer(draw, check):
    x = draw.input([draw.integer(2, 9), draw.integer(1, 5), draw.channels()])
    check(*recurrent_layer(draw, x, draw.channels()))


@pytest.mark.parametrize("dynamic", [0, 1])
def test_count_from_an_input(draw, check, dynamic):
    x, count = draw.input(SHAPE), draw.input([], (1, 3), np.int32)
    [y] = for_loop(count, lambda _, value: [layer(draw, value)], layer(draw, x))
    check(y, feeds=counts(draw, x, 3, 0, 1, 32, 70), dynamic=dynamic, limit=1e-4)


@cases(float32=2, f16=1)
@pytest.mark.parametrize("is_counted", [False, True])
def test_step_too_large_for_one_kernel(draw, check, is_counted):
    def step(_, value):
        return [op("TANH", convolved(draw, convolved(draw, value, 24), 16))]

    x, count = draw.input([1, 40, 40, 16]), draw.input([], (2, 2), np.int32)
    feeds = None if is_counted else counts(draw, x, 2, 0, 3)
    check(*for_loop(3 if is_counted else count, step, x), feeds=feeds)


def test_condition_on_data(draw, check):
    def goes_on(_, value):
        return less(op("REDUCE_MAX", op("ABS", value), [0, 1]), 1000.0)

    def step(i, value):
        return op("ADD", i, 1), op("ADD", op("MUL", value, 1.5), op("SOFTMAX", value, beta=1.0))

    check(*while_loop(goes_on, step, 0, draw.input(SHAPE)))


@pytest.mark.parametrize("size", [5, 70_000])
def test_values_that_trade_places(draw, check, size):
    def step(_, a, b, c, d, constant):
        return b, a, op("ADD", c, a), op("NEG", d), np.ones(size, np.float32)

    def truth(feed):
        """The CPU overwrites one of two values that swap."""
        a, b, c, d, _ = feed
        return [b, a, c + a + b + a, -d, np.ones(size, np.float32)]

    check(*for_loop(3, step, *(draw.input([size]) for _ in range(5))), reference=truth)


@pytest.mark.parametrize("size", [6, 20_000])
def test_updates_of_carried_and_other_values(draw, check, size):
    def step(i, own, read, borrowed, fixed):
        start, part = op("RESHAPE", i, [1]), op("SLICE", read, [1], [2])
        own, read, borrowed = (
            op("DYNAMIC_UPDATE_SLICE", x, part, start) for x in (own, read, fixed)
        )
        return own, read, borrowed, fixed

    check(*for_loop(4, step, *(draw.input([size]) for _ in range(4))))


@cases(int8=2, uint8=1)
def test_quantized_values(draw, check):
    def step(_, value):
        return [op("MAXIMUM", op("REVERSE_V2", value, [1]), draw.constant([5], like=value))]

    check(*for_loop(3, step, draw.input([3, 5])))


@pytest.mark.parametrize("is_counted", [False, True])
def test_nested_loops_and_a_branch(draw, check, is_counted):
    def inner(j, value, i):
        is_even = op("EQUAL", op("FLOOR_MOD", op("ADD", i, j), 2), 0, dtype=bool)
        return *branch(is_even, lambda x: layer(draw, x), lambda x: op("NEG", x), value), i

    def outer(i, value):
        return [layer(draw, for_loop(2 if is_counted else i, inner, value, i)[0])]

    check(*for_loop(4, outer, draw.input(SHAPE)))


def test_value_that_grows(draw, check):
    def step(_, value):
        value = op("CONCATENATION", value, layer(draw, value), axis=0)
        value.has_open_shape = True
        return [value]

    x, count = draw.input(SHAPE), draw.input([], (1, 1), np.int32)
    check(op("NEG", *for_loop(count, step, x)), feeds=counts(draw, x, 2, 1, 0, 2))


def test_value_that_grows_until_data_says_stays_on_the_cpu(draw, check):
    def goes_on(value):
        return less(op("SUM", op("ABS", value), [0, 1]), 100.0)

    def step(value):
        return op("CONCATENATION", value, value, axis=0)

    check(op("NEG", *while_loop(goes_on, step, draw.input(SHAPE))), on_cpu={"WHILE"})


def test_long_loop(draw, check):
    def step(i, total):
        return [op("FLOOR_MOD", op("ADD", op("MUL", total, 3), i), 10_007)]

    check(*for_loop(100_003, step, draw.input([40], (0, 99), np.int32)))


@pytest.mark.parametrize("is_nested", [False, True])
def test_endless_loop_fails_its_call_only(draw, gpu, is_nested):
    def doubled(value):
        return while_loop(lambda x: less(x, 100.0), lambda x: op("MUL", x, 2.0), value, runs=False)

    x = draw.input([], (1, 2))
    graph = Graph(for_loop(50_000, lambda _, y: doubled(y), x) if is_nested else doubled(x))
    interpreter, delegate = gpu.open(graph, max_loop_steps=50_001)
    with pytest.raises(RuntimeError, match="has not ended after 50001 steps"):
        run(interpreter, [np.float32(0)])
    assert_delegated(delegate.report(), graph)
    if not is_nested:
        assert run(interpreter, [np.float32(3)]) == [192]


@pytest.mark.parametrize("steps", [7, 40])
def test_loop_may_take_exactly_the_most_steps(draw, gpu, steps):
    count = draw.input([], (1, 1), np.int32)
    graph = Graph(for_loop(count, lambda i, total: [op("ADD", total, i)], 0))
    interpreter, _ = gpu.open(graph, max_loop_steps=steps)
    assert run(interpreter, [np.int32(steps)]) == [sum(range(steps))]
    with pytest.raises(RuntimeError, match="max_loop_steps"):
        run(interpreter, [np.int32(steps + 1)])


@pytest.mark.parametrize("is_counted", [False, True])
def test_bad_index_fails_its_call_only(draw, gpu, is_counted):
    def step(i, total, rows, picks):
        return op("ADD", total, op("GATHER", rows, op("GATHER", picks, i))), rows, picks

    rows, picks = draw.input([5, 8]), draw.input([4], (0, 4), np.int32)
    count = 4 if is_counted else op("ADD", op("MUL", op("GATHER", picks, 0), 0), 4)
    graph = Graph(for_loop(count, step, np.zeros(8, np.float32), rows, picks)[:1])
    interpreter, delegate = gpu.open(graph)
    with pytest.raises(RuntimeError, match="GATHER"):
        run(interpreter, [rows.value, np.int32([0, 5, 1, 2])])
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    assert_delegated(delegate.report(), graph)


def test_counter_past_the_end_fails(draw, gpu):
    def step(i, total, rows):
        return op("ADD", total, op("GATHER", rows, i)), rows

    def counted(i, *now):
        return op("ADD", i, 1), *step(i, *now)

    values = (0, np.zeros(8, np.float32), draw.input([5, 8]))
    graph = Graph(while_loop(lambda i, *_: less(i, 6), counted, *values, runs=False)[1:2])
    with pytest.raises(RuntimeError, match=r"Litejet.*GATHER"):
        run(gpu.open(graph)[0], draw.feed(graph))


def test_later_calls_plan_and_compile_nothing(draw, gpu):
    x, count = draw.input([50, 1, 8]), draw.input([], (2, 2), np.int32)
    graph = Graph(recurrent_layer(draw, x, 8, count))
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, counts(draw, x, 2))
    first = delegate.report()
    assert_runs_like_the_cpu(interpreter, graph, counts(draw, x, 50, 0, 33, 1))
    assert first["plans_built"] == delegate.report()["plans_built"] == 1
    assert first["compilations"] == delegate.report()["compilations"]


def test_small_cell_is_one_kernel_and_its_input_product_is_outside(draw, gpu, monkeypatch):
    monkeypatch.setenv("LITEJET_DEBUG", "profile")
    _, delegate = gpu.open(Graph(recurrent_layer(draw, draw.input([20, 1, 24]), 16)))
    kernels = [step["kernel"] for step in delegate.report()["profile"]]
    [loop] = [kernel for kernel in kernels if kernel.startswith("loop of 20 steps")]
    assert loop.count("registers") == 1
    assert any("[1, 20, 16]" in kernel for kernel in kernels[: kernels.index(loop)])


def test_loops_start_from_the_cache(draw, gpu, tmp_path):
    def outer(i, value):
        return for_loop(i, lambda _, x: [layer(draw, x)], value)

    graph = Graph(for_loop(3, outer, draw.input(SHAPE)))
    for _ in range(2):
        interpreter, delegate = gpu.open(graph, serialization_dir=str(tmp_path), model_token="a")
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    assert (delegate.report()["cache_hits"], delegate.report()["plans_built"]) == (1, 0)


def test_overflow_inside_a_loop_heals(draw, gpu):
    def step(_, value):
        return [convolved(draw, op("RELU", convolved(draw, value, 16)), 16)]

    x = draw.input([1, 40, 40, 16])
    graph = Graph(for_loop(2, step, x))
    interpreter, delegate = gpu.open(graph, precision="f16")
    assert_runs_like_the_cpu(interpreter, graph, [[x.value * 1e7]], 1e-3)
    assert_delegated(delegate.report(), graph)
