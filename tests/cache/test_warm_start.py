"""A warm start does what the cold one did, without its work."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from tests.support.cache import Cache, tiny_graph
from tests.support.graphs import assert_runs_like_the_cpu, cpu_only, dense

pytest_plugins = ["tests.support.cache"]

SUSTAINED_SPEED = 1


def bits(start):
    return [output.tobytes() for call in start.outputs for output in call]


def assert_new_process_starts_warm(cache, graph, feeds, plans=1, **options):
    cold = cache.start(graph, feeds, **options)
    assert cold.hits_and_misses == (0, plans)
    assert cold.report["compilations"] > 0
    written = cache.versions()
    warm = cache.start_process(graph, feeds, **options)
    assert warm.hits_and_misses == (plans, 0)
    assert warm.report["compilations"] == 0
    assert warm.warnings == []
    assert bits(warm) == bits(cold)
    assert cache.versions() == written
    return cold


def test_warm_start_compiles_and_writes_nothing(gpu, draw, tmp_path):
    graph = tiny_graph(draw)
    assert_new_process_starts_warm(Cache(gpu, draw, tmp_path), graph, [draw.feed(graph)])


def test_warm_start_of_a_tuned_plan_compiles_nothing(cache, draw):
    graph = Graph([dense(draw, draw.input([16, 32]), 16)])
    feeds = [draw.feed(graph)]
    untuned = cache.start(graph, feeds)
    tuned = assert_new_process_starts_warm(
        cache, graph, feeds, inference_preference=SUSTAINED_SPEED
    )
    assert tuned.report["compilations"] > untuned.report["compilations"]


def test_repeated_loads_leave_the_folder_as_it_is(cache, draw):
    graph = tiny_graph(draw)
    cache.add_entry(graph)
    written = cache.versions()
    assert all(cache.start(graph).is_hit for _ in range(5))
    assert cache.versions() == written


def test_partitions_that_differ_only_in_weights_share_a_token(cache, draw):
    x = draw.input([2, 4, 8])
    for _ in range(3):
        x = cpu_only(dense(draw, x, 8))
    graph = Graph([x])
    feeds = [draw.feed(graph)]
    cold = assert_new_process_starts_warm(cache, graph, feeds, 3, max_delegated_partitions=3)
    assert cold.report["partitions"] == 3


def test_shapes_share_a_token(cache, draw):
    graph = tiny_graph(draw)
    feeds = [draw.feed(graph, [[batch, 8]]) for batch in (1, 3, 5, 1)]
    assert_new_process_starts_warm(cache, graph, feeds, plans=3)


def test_index_is_still_checked_after_a_warm_start(cache, draw):
    graph = Graph([op("GATHER", draw.constant([6, 5]), draw.input([4], (0, 5), np.int32), axis=0)])
    cache.add_entry(graph)
    interpreter, delegate = cache.gpu.open(graph, **cache.options())
    with pytest.raises(RuntimeError, match="GATHER"):
        run(interpreter, [np.int32([0, 1, 6, 2])])
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    assert (delegate.report()["cache_hits"], delegate.report()["plans_built"]) == (1, 0)


@pytest.mark.parametrize("given", ["serialization_dir", "model_token"])
def test_cache_needs_both_a_folder_and_a_token(cache, draw, given):
    graph = tiny_graph(draw)
    for _ in range(2):
        interpreter, delegate = cache.gpu.open(graph, **{given: cache.options()[given]})
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
        assert delegate.report()["cache_hits"] == 0
    assert not cache.folder.exists()
