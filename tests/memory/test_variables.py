"""Resource variables on the device, over consecutive calls."""

import numpy as np
import pytest

from modelkit import composite, constant, op, open_model, placeholder, run, serialize
from modelkit.control_flow import branch, for_loop, less
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.gpu import assert_whole
from tests.support.graphs import assert_runs_like_the_cpu, convolved, dense
from tests.support.kinds import cases
from tests.support.variables import Effects

SHAPE = (3, 8)
SCALAR = constant(0.0)


def assert_whole_like_the_cpu(gpu, graph, feeds, **options):
    interpreter, delegate = gpu.open(graph, **options)
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert_whole(delegate.report(), len(graph.nodes))
    assert delegate.report()["partitions"] == 1
    return delegate.report()


def recurrence(draw, shape=SHAPE):
    effects, x = Effects(), draw.input(shape)
    effects.initialise(memory=draw.constant(shape))
    after = op("TANH", dense(draw, op("ADD", effects.read("memory", x), x), shape[-1]))
    return effects.graph(op("SUM", effects.assign("memory", after), [0]))


@pytest.mark.parametrize("dynamic", [0, 1])
def test_state_stays_on_the_device(gpu, draw, dynamic):
    graph = recurrence(draw, (256, 8))
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    reference, reports, got, want = open_model(serialize(graph)), [], [], []
    for feed in (draw.feed(graph) for _ in range(4)):
        got.append(run(interpreter, feed))
        want.append(run(reference, feed))
        reports.append(delegate.report())
    assert_calls_agree(got, want)
    first, *_, last = reports
    assert_whole(last, len(graph.nodes))
    assert (last["bytes_to_device"], last["bytes_to_host"]) == (256 * 8 * 4, 8 * 4)
    for figure in ("plans_built", "compilations", "device_bytes"):
        assert first[figure] == last[figure]


def test_state_counts_in_the_device_bytes(gpu):
    effects, x = Effects(), placeholder(np.float32([1]))
    effects.assign("large", op("BROADCAST_TO", x, [1 << 20]))
    interpreter, delegate = gpu.open(effects.graph(op("NEG", x)))
    run(interpreter, [x.value])
    assert 4 << 20 <= delegate.report()["device_bytes"] < 5 << 20


@cases(float32=1, float16=1, int8=1, int16=1, int32=1, int64=1, bool=1)
def test_delay_line(gpu, draw):
    effects, x = Effects(), draw.input([1, 5])
    effects.initialise(line=(start := draw.constant([3, 5], like=x)))
    joined = op("CONCATENATION", effects.read("line", start), x, axis=0)
    effects.assign("line", op("SLICE", joined, [1, 0], [3, 5]))
    graph = effects.graph(joined)
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(5)])


def test_reads_and_writes_alternate(gpu, draw):
    effects, x = Effects(), draw.input(SHAPE)
    effects.initialise(a=draw.constant(SHAPE), b=draw.constant(SHAPE))
    a, b = effects.read("a", x), effects.read("b", x)
    effects.assign("a", op("ADD", a, x))
    middle = effects.read("a", x)
    effects.assign("a", b)
    effects.assign("b", middle)
    effects.assign("unread", x)
    graph = effects.graph(a, middle, effects.read("a", x), op("MUL", a, effects.read("b", x)))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(4)])


def test_containers_keep_variables_apart(gpu, draw):
    effects, x = Effects(), draw.input(SHAPE)
    effects.assign(effects.handle("v", "one"), x)
    effects.assign(effects.handle("v", "other"), op("NEG", x))
    graph = effects.graph(effects.read(effects.handle("v", "one"), x))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph)])


def test_computed_initialiser_runs_once(gpu, draw):
    start, x = Effects(), draw.input(SHAPE)
    first = start.assign("a", op("TANH", dense(draw, draw.constant(SHAPE), 8)))
    start.assign("b", op("ADD", start.read("a", first), op("FILL", SHAPE, 2.0)))
    effects = Effects()
    effects.call_once(start.graph())
    effects.assign("a", op("ADD", effects.read("a", x), x))
    graph = effects.graph(op("MUL", effects.read("a", x), effects.read("b", x)))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(3)])


def test_counter_keeps_the_outputs_shapes_known(gpu, draw):
    effects, zero = Effects(), constant(0)
    effects.initialise(count=zero)
    count = effects.assign("count", op("ADD", effects.read("count", zero), 1))
    graph = effects.graph(op("MUL", draw.input(SHAPE), op("CAST", count, dtype=np.float32)))
    interpreter, _ = gpu.open(graph)
    assert interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).shape == SHAPE
    report = assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(3)])
    assert report["bytes_to_device"] == graph.inputs[0].value.nbytes


def test_variable_that_grows(gpu, draw):
    effects, x = Effects(), draw.input([2])
    effects.initialise(history=constant(np.zeros([0], np.float32)))
    before = effects.read("history", SCALAR)
    joined = effects.assign("history", op("CONCATENATION", op("RESHAPE", before, [-1]), x, axis=0))
    graph = effects.graph(op("NEG", joined), op("SUM", joined, [0]))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(4)])


@pytest.mark.parametrize("dynamic", [0, 1])
def test_state_outlasts_resizing_allocating_and_resetting(gpu, draw, dynamic):
    effects, x = Effects(), draw.input(SHAPE)
    effects.initialise(last=draw.constant(SHAPE))
    before = effects.read("last", x)
    effects.assign("last", op("ADD", x, op("SUM", before, [0])))
    graph = effects.graph(before)
    feeds = [draw.feed(graph, [(rows, 8)]) for rows in (3, 5, 5, 4, 3, 3)]

    def answers(interpreter):
        for feed in feeds:
            yield run(interpreter, feed)
            interpreter.reset_all_variables()
            interpreter.allocate_tensors()

    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    assert_calls_agree(list(answers(interpreter)), list(answers(open_model(serialize(graph)))))
    assert_whole(delegate.report(), len(graph.nodes))


def cache_graph(draw, lookup=lambda row: row):
    effects, row, start = Effects(), draw.input([1, 16]), placeholder([0, 0])
    effects.initialise(cache=(empty := constant(np.zeros([4096, 16], np.float32))))
    cache = op("DYNAMIC_UPDATE_SLICE", effects.read("cache", empty), lookup(row), start)
    return effects.graph(op("SUM", effects.assign("cache", cache), [0]))


def test_cache_is_updated_in_place(gpu, draw):
    graph = cache_graph(draw)
    feeds = [[draw.values([1, 16]), np.int32([at, 0])] for at in (0, 7, 7, 4095)]
    assert assert_whole_like_the_cpu(gpu, graph, feeds)["device_bytes"] < 1.5 * 4096 * 16 * 4


def test_failed_call_leaves_the_state(gpu, draw):
    token = placeholder([0])
    graph = cache_graph(
        draw, lambda row: op("ADD", row, op("GATHER", draw.constant([4, 16]), token))
    )

    def answers(interpreter):
        for at, index in enumerate((1, 2, 99, 3)):
            feed = [np.int32([index]), np.ones([1, 16], np.float32), np.int32([at, 0])]
            if index < 4:
                yield run(interpreter, feed)
            else:
                with pytest.raises(RuntimeError):
                    run(interpreter, feed)

    interpreter, delegate = gpu.open(graph)
    assert_calls_agree(list(answers(interpreter)), list(answers(open_model(serialize(graph)))))
    assert_whole(delegate.report(), len(graph.nodes))


def test_overflow_advances_the_state_once(gpu, draw):
    effects, x = Effects(), draw.input([1, 8, 8, 16])
    effects.initialise(total=constant(np.zeros(x.shape, np.float32)), calls=constant([0]))
    hidden = op("RELU", convolved(draw, op("RELU", convolved(draw, x, 16)), 16))
    total = effects.assign(
        "total", op("ADD", effects.read("total", x), convolved(draw, hidden, 16))
    )
    calls = effects.assign("calls", op("ADD", effects.read("calls", constant([0])), 1))
    graph = effects.graph(total, calls)
    feeds = [[draw.values(x.shape) * gain] for gain in np.float32([1, 1e6, 1])]
    interpreter, delegate = gpu.open(graph, precision="f16")
    assert_runs_like_the_cpu(interpreter, graph, feeds, LIMITS["f16"])
    assert_whole(delegate.report(), len(graph.nodes))
    assert delegate.report()["overflowed"]


def test_variable_inside_a_composite(gpu, draw):
    effects, inside, x = Effects(), Effects(), draw.input(SHAPE)
    effects.initialise(gain=draw.constant(SHAPE))
    y = composite("example.scale", lambda x: op("MUL", x, inside.read("gain", x)), x)
    graph = effects.graph(effects.assign("gain", op("TANH", y)))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(3)])


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("passes_handle", [False, True])
def test_variable_inside_loops(gpu, draw, depth, passes_handle):
    def loop(x, handles, levels):
        def step(_, x, *handles):
            if levels > 1:
                return loop(x, handles, levels - 1)
            inside, variable = Effects(), handles[0] if handles else "total"
            inside.assign(variable, op("TANH", op("ADD", inside.read(variable, x), x)))
            return inside.graph(op("NEG", x), *handles)

        return for_loop(3, step, x, *handles, runs=False)

    effects, x = Effects(), draw.input(SHAPE)
    effects.initialise(total=draw.constant(SHAPE))
    y, *handles = loop(x, [effects.handle("total")] if passes_handle else [], depth)
    graph = effects.graph(op("ADD", y, effects.read(handles[0] if handles else "total", x)))
    assert_whole_like_the_cpu(gpu, graph, [draw.feed(graph) for _ in range(4)])


def test_variable_that_one_branch_assigns(gpu, draw):
    def keep(x):
        inside = Effects()
        return inside.graph(op("NEG", inside.assign("kept", x)))

    effects, x, sign = Effects(), draw.input(SHAPE), draw.input([])
    effects.initialise(kept=draw.constant(SHAPE))
    [y] = branch(less(sign, 0.0), keep, lambda x: op("TANH", x), x)
    graph = effects.graph(op("ADD", y, effects.read("kept", x)), inputs=[x, sign])
    feeds = [[draw.values(SHAPE), np.float32(sign)] for sign in (1, -1, 1, 1, -1)]
    assert_whole_like_the_cpu(gpu, graph, feeds)


def test_read_that_the_variable_does_not_fill(gpu, draw):
    effects = Effects()
    effects.initialise(short=draw.constant([2]))
    with pytest.raises(
        RuntimeError, match=r"'short' has shape \[2\], which does not fill \[3, 8\]"
    ):
        gpu.open(effects.graph(effects.read("short", draw.constant(SHAPE))))
