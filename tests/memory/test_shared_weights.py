"""One packed copy of each weight, on the device and in the start-up cache."""

import os
import time

import numpy as np
import pytest

from modelkit import Graph, op, serialize
from tests.hosting import fault_layer
from tests.hosting.isolation import isolated
from tests.support.gpu import assert_delegated
from tests.support.graphs import assert_runs_like_the_cpu

pytest_plugins = ["tests.support.cache"]

WIDTH = 256
WEIGHT_BYTES = 4 * WIDTH * WIDTH
ALLOCATORS = ("cuMemAlloc_v2", "clCreateBuffer", "vkAllocateMemory", "glBufferData")


def layer(draw, weights, rows=1):
    return Graph([op("FULLY_CONNECTED", draw.input([rows, WIDTH]), weights, None)])


@pytest.fixture
def weights(draw):
    return draw.weights([WIDTH, WIDTH])


@pytest.mark.long_on_pocl
@pytest.mark.parametrize("dynamic", [0, 1])
def test_ten_resizes_hold_the_weights_once(gpu, draw, weights, dynamic):
    graph = layer(draw, weights)
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    all_rows = (1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17)
    for rows in all_rows:
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph, [[rows, WIDTH]])])
    report = delegate.report()
    assert_delegated(report, graph)
    assert (report["plans_built"], report["weight_bytes"]) == (11, WEIGHT_BYTES)
    # Each kept plan has an input and an output.
    kept_rows = sum(all_rows[-8 if dynamic else -9 :])
    least = WEIGHT_BYTES + 2 * 4 * WIDTH * kept_rows
    assert least <= report["device_bytes"] < least + WEIGHT_BYTES / 2


def test_signatures_share_their_weights(gpu, draw, weights):
    graphs = {"one": layer(draw, weights), "many": layer(draw, weights, rows=16)}
    interpreter, delegate = gpu.open(serialize(graphs))
    for name, graph in graphs.items():
        (x,) = draw.feed(graph)
        got = interpreter.get_signature_runner(name)(x0=x)["y0"]
        np.testing.assert_allclose(got, x @ weights.value.T, atol=1e-4)
    report = delegate.report()
    assert (report["partitions"], report["weight_bytes"]) == (2, WEIGHT_BYTES)
    assert report["device_bytes"] < 1.2 * WEIGHT_BYTES


def count_allocations(gpu, model):
    def opened():
        before = fault_layer.calls()
        interpreter = gpu.open(model)
        return interpreter, sum((fault_layer.calls() - before)[name] for name in ALLOCATORS)

    gpu.delegate()
    first, alone = opened()
    second, beside_another = opened()
    del first, second
    assert (beside_another, opened()[1]) == (alone - 1, alone)
    assert fault_layer.live_objects() == {}


def test_live_interpreters_share_their_weights(gpu, draw, weights):
    isolated(count_allocations, gpu, serialize(layer(draw, weights)), fault_layer=True)


def test_entries_refer_to_one_file(cache, draw, weights):
    graphs = [layer(draw, weights, rows) for rows in (1, 16)]
    assert all(cache.start(graph).is_miss for graph in graphs)
    assert len(list(cache.folder.glob("*.weights"))) == 1
    assert all(path.stat().st_size < WEIGHT_BYTES / 2 for path in cache.folder.glob("*.litejet"))
    assert cache.start_process(graphs[1]).is_hit


def flip_last_bit(path):
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [os.remove, flip_last_bit, lambda path: path.chmod(0o602)])
def test_damaged_weights_are_a_miss_and_are_replaced(cache, draw, weights, damage):
    graph = layer(draw, weights)
    assert cache.start(graph).is_miss
    damage(*cache.folder.glob("*.weights"))
    assert cache.start(graph).is_miss
    assert cache.start(graph).is_hit


def test_only_weights_in_use_may_pass_the_cap(cache, draw, weights):
    """Sparse tails stand in for weights of several GB."""
    other = layer(draw, draw.weights([WIDTH, WIDTH]))
    cache.start(other)
    (unused,) = cache.folder.glob("*.weights")
    graph = layer(draw, weights)
    interpreter, _ = cache.gpu.open(graph, **cache.options())
    (used,) = set(cache.folder.glob("*.weights")) - {unused}
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], [2, WIDTH])
    for path in (used, unused):
        os.truncate(path, 2 << 30)
        os.utime(path, (time.time() - 3600,) * 2)
    entries = set(cache.folder.glob("*.litejet"))
    interpreter.allocate_tensors()
    assert (used.exists(), unused.exists()) == (True, False)
    assert entries < set(cache.folder.glob("*.litejet"))
