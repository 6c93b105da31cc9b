"""Whatever shapes a plan is part of its key, and the token is only text."""

import re

import litejet
import numpy as np
import pytest

from modelkit import Graph, Quantization, constant, op, placeholder
from tests.support.cache import Cache, tiny_graph
from tests.support.gpu import Gpu

pytest_plugins = ["tests.support.cache"]

VALUES = np.linspace(-1, 1, 32, dtype=np.float32).reshape(4, 8)
STEPS = (100 * VALUES).astype(np.int8)


def product(weights, x=VALUES, **options):
    return op("FULLY_CONNECTED", placeholder(x), constant(weights), None, **options)


def with_one_weight_changed(position):
    weights = np.tile(VALUES, (512, 1))
    if position is not None:
        weights.flat[position] += 1
    return product(weights)


def dequantized(scale, zero_point):
    return op("DEQUANTIZE", placeholder(STEPS, Quantization(scale, zero_point)), dtype=np.float32)


def with_channel_scales(last):
    table = constant(STEPS, Quantization([0.01, 0.02, 0.03, last]))
    return op("ADD", placeholder(VALUES), op("DEQUANTIZE", table, dtype=np.float32))


def difference(is_swapped):
    x, y = placeholder(VALUES), placeholder(VALUES**2)
    return op("SUB", y, x) if is_swapped else op("SUB", x, y)


# How to make a graph's output, and the values for which it differs in one respect.
CHANGES = {
    "weights": (with_one_weight_changed, [None, 0, 8191, -1]),
    "op": (lambda name: op(name, placeholder(VALUES)), ["TANH", "LOGISTIC"]),
    "activation": (lambda name: product(VALUES, activation=name), ["NONE", "RELU"]),
    "beta": (lambda beta: op("SOFTMAX", placeholder(VALUES), beta=beta), [1.0, 2.0]),
    "axis": (lambda axis: op("SUM", placeholder(VALUES[:, :4]), [axis]), [0, 1]),
    "wiring": (difference, [False, True]),
    "scale": (lambda scale: dequantized(scale, 0), [0.1, 0.2]),
    "zero_point": (lambda zero_point: dequantized(0.1, zero_point), [0, 5]),
    "channel_scale": (with_channel_scales, [0.04, 0.05]),
    "shape": (lambda shape: op("SUM", placeholder(VALUES.reshape(shape)), [1]), [(4, 8), (8, 4)]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_changed_model_under_one_token(cache, name):
    build, values = CHANGES[name]
    graphs = [Graph([build(value)]) for value in values]
    for expected in ((0, 1), (1, 0)):
        for graph in graphs:
            start = cache.start(graph, [[x.value for x in graph.inputs]])
            assert start.hits_and_misses == expected


@pytest.mark.parametrize(
    "changed",
    [
        {"precision": "mixed"},
        {"precision": "f16"},
        {"inference_preference": 2},
        {"model_token": "b"},
    ],
    ids=lambda changed: "-".join(map(str, *changed.items())),
)
def test_changed_option_has_its_own_entry(cache, draw, changed):
    graph = tiny_graph(draw)
    cache.add_entry(graph)
    assert cache.start(graph, **changed).is_miss
    assert cache.start(graph, **changed).is_hit
    assert cache.start(graph).is_hit


def test_options_that_leave_the_plan_alone_share_an_entry(cache, draw):
    graph = tiny_graph(draw)
    cache.add_entry(graph)
    assert cache.start(graph, wait="block", log="error").is_hit


def test_back_ends_share_a_folder(gpus, draw, tmp_path):
    if len(gpus) < 2:
        pytest.skip("only one back end is under test")
    graph = Graph([op("TANH", draw.input([1, 8]))])
    caches = [Cache(gpu, draw, tmp_path) for gpu in gpus]
    assert all(cache.start(graph).is_miss for cache in caches)
    assert all(cache.start(graph).is_hit for cache in caches)


def test_changed_driver_version(draw, tmp_path):
    found = [d for d in litejet.devices() if "OpenGL ES 3.2 Mesa" in d["driver"]]
    if not found:
        pytest.skip("only Mesa's OpenGL ES 3.2 driver can report another version")
    cache, graph = Cache(Gpu("opengl", found[0]["software"]), draw, tmp_path), tiny_graph(draw)
    options = {"device": found[0]["index"], "log": "info"}
    assert cache.start(graph, **options).is_miss
    older = {"MESA_GLES_VERSION_OVERRIDE": "3.1"}
    changed = cache.start_process(graph, environment=older, **options)
    assert "OpenGL ES 3.1" in changed.log
    assert changed.is_miss
    assert cache.start_process(graph, environment=older, **options).is_hit
    assert cache.start(graph, **options).is_hit


TOKENS = {
    "parent": "../escaped",
    "slashes": "a/b\\c/",
    "dots": "..",
    "non_ascii": "modèle 模型 🙂",
    "long": "x" * 1000,
}


@pytest.mark.parametrize("name", TOKENS)
def test_token_is_text_and_never_a_path(cache, draw, name):
    graph, token = tiny_graph(draw), TOKENS[name]
    assert cache.start(graph, model_token=token).is_miss
    assert cache.start(graph, model_token=token).is_hit
    assert cache.start(graph, model_token=token[:-1] + "y").is_miss
    created = [path.relative_to(cache.scratch).as_posix() for path in cache.scratch.rglob("*")]
    entry = re.compile(r"parent/cache/[0-9a-f]{32}\.litejet")
    assert sorted(path for path in created if not entry.fullmatch(path)) == [
        "parent",
        "parent/cache",
    ]
