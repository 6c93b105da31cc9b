"""Inputs that keep changing their lengths get padded plans. NaN fills the padding here."""

import numpy as np
import pytest

from bench.networks.bert import bert
from modelkit import Graph, op, run
from tests.support.compare import LIMITS
from tests.support.gpu import assert_whole
from tests.support.graphs import assert_runs_like_the_cpu, dense, size_of, sliced, vector
from tests.support.sequences import SEQUENCES, WIDTH

EXACT_PLANS = 2  # for the shapes in the file, and for the first resize


@pytest.fixture(autouse=True)
def poisoned(monkeypatch):
    monkeypatch.setenv("LITEJET_DEBUG", "poison")


def plans_for(gpu, graph, feeds, limit=LIMITS["f32"], **options):
    interpreter, delegate = gpu.open(graph, **options)
    assert_runs_like_the_cpu(interpreter, graph, feeds, limit)
    assert_whole(delegate.report(), len(graph.nodes))
    return delegate.report()["plans_built"]


def sequences(draw, graph, lengths, batch=1):
    return [draw.feed(graph, [[batch, length, WIDTH]]) for length in lengths]


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.long_on_pocl
def test_one_plan_serves_a_range_of_lengths(gpu, draw, name):
    batch = draw.pick(1, 2)
    graph = Graph(SEQUENCES[name](draw, draw.input([batch, 70, WIDTH])))
    feeds = sequences(draw, graph, (71, 9, 64, 1, 2, 33, 10, 63, 8), batch)
    assert plans_for(gpu, graph, feeds) == EXACT_PLANS + 1


@pytest.mark.parametrize("name", ["attention", "convolutions", "flattened_rows"])
@pytest.mark.long_on_pocl
def test_batch_and_length_both_vary(gpu, draw, name):
    graph = Graph(SEQUENCES[name](draw, draw.input([16, 70, WIDTH])))
    shapes = [(1, 3), (4, 20), (3, 41), (4, 64), (3, 1)]
    feeds = [draw.feed(graph, [[*shape, WIDTH]]) for shape in shapes]
    assert plans_for(gpu, graph, feeds) == EXACT_PLANS + 1


@pytest.mark.parametrize(("dynamic", "precision"), [(1, "f32"), (0, "f32"), (1, "f16")])
@pytest.mark.long_on_pocl
def test_bert_at_many_lengths(gpu, draw, dynamic, precision):
    graph = bert(1, 128, vocabulary=50, width=64, depth=1, longest=250)
    interpreter, delegate = gpu.open(graph, dynamic=dynamic, precision=precision)
    weights = delegate.report()["weight_bytes"]
    lengths = [*draw.rng.integers(1, 251, 20), 250]
    feeds = [[draw.values([1, n], (0, 49), np.int32), np.arange(n)[None] % 7 < 6] for n in lengths]
    assert_runs_like_the_cpu(interpreter, graph, feeds, LIMITS[precision])
    report = delegate.report()
    assert_whole(report, len(graph.nodes))
    assert report["plans_built"] <= EXACT_PLANS + 4
    assert (report["overflowed"], report["precision"]) == (False, precision)
    assert report["weight_bytes"] < 2 * weights


def test_length_that_does_not_fit_fails_as_it_would_with_an_exact_plan(gpu, draw):
    x = draw.input([1, 70, WIDTH])
    table = sliced(draw.constant([100, WIDTH]), [0, 0], vector(size_of(x, 1), -1))
    graph = Graph([op("ADD", x, table)])
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, sequences(draw, graph, (71, 72, 100)))
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], [1, 101, WIDTH])
    with pytest.raises(RuntimeError, match=r"SLICE.*101 elements"):
        interpreter.allocate_tensors()
    assert_runs_like_the_cpu(interpreter, graph, sequences(draw, graph, (99,)))
    assert delegate.report()["plans_built"] == EXACT_PLANS + 1


def test_length_of_one_still_broadcasts(gpu, draw):
    graph = Graph([op("SUB", draw.input([70, 3]), draw.input([70, 3]))])
    pairs = [(71, 71), (20, 20), (1, 30), (30, 1), (31, 31)]
    plans_for(gpu, graph, [draw.feed(graph, [[n, 3] for n in pair]) for pair in pairs])


def test_op_that_cannot_follow_a_length_gets_exact_plans(gpu, draw):
    graph = Graph([op("RESIZE_BILINEAR", draw.input([1, 70, 4, 2]), [5, 3])])
    feeds = [draw.feed(graph, [[1, length, 4, 2]]) for length in (71, 20, 21, 22)]
    assert plans_for(gpu, graph, feeds) == 5


def test_shape_that_is_run_again_and_again_gets_an_exact_plan(gpu, draw):
    graph = Graph([op("SUM", draw.input([1, 70, WIDTH]), [1])])
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, sequences(draw, graph, (71, 20)))
    for _ in range(2000):
        interpreter.invoke()
    assert delegate.report()["plans_built"] == EXACT_PLANS + 1
    assert_runs_like_the_cpu(interpreter, graph, sequences(draw, graph, (21, 20)))
    assert delegate.report()["plans_built"] == EXACT_PLANS + 2


def test_padded_plans_come_from_the_cache(gpu, draw, tmp_path):
    graph = Graph(SEQUENCES["attention"](draw, draw.input([1, 70, WIDTH])))
    cache = {"serialization_dir": str(tmp_path), "model_token": "any"}
    assert plans_for(gpu, graph, sequences(draw, graph, (71, 20, 30)), **cache) == EXACT_PLANS + 1
    assert plans_for(gpu, graph, sequences(draw, graph, (71, 44, 5)), **cache) == 0


class Sentences:
    """Ids padded with zeros, and a model that cuts the padding off before it does `last`."""

    def __init__(self, draw, last):
        self.draw = draw
        ids = draw.sampled([24], lambda _: self.of_length(9)[0])
        count = op("SUM", op("CAST", op("NOT_EQUAL", ids, 0, dtype=bool), dtype=np.int32), [0])
        words = op("GATHER", draw.constant([50, WIDTH]), ids, axis=0)
        self.graph = Graph([last(op("STRIDED_SLICE", words, [0], vector(count), [1]))])

    def of_length(self, length):
        return [self.draw.values([24], (1, 49), np.int32) * (np.arange(24) < length)]


def test_sentences_of_one_length_share_a_plan(gpu, draw):
    model = Sentences(
        draw, lambda x: op("RESIZE_BILINEAR", op("RESHAPE", x, [1, -1, 4, 2]), [3, 3])
    )
    feeds = [model.of_length(length) for length in (9, 5, 7) * 4]
    assert plans_for(gpu, model.graph, feeds) == 3


def test_sentences_of_many_lengths_share_a_plan(gpu, draw):
    model = Sentences(draw, lambda x: dense(draw, op("CUMSUM", x, 0), 4))
    feeds = [model.of_length(length) for length in range(1, 25)]
    assert plans_for(gpu, model.graph, feeds) == EXACT_PLANS + 1


def test_shape_operand_that_only_an_exact_plan_takes(gpu, draw):
    x, size = draw.input([9, 4]), draw.sampled([2], lambda _: np.int32([2, 2]))
    graph = Graph([op("TANH", sliced(x, [1, 0], size))])
    sizes = ([2, 2], [3, 1], [4, 4], [-1, 2], [5, 3])
    feeds = [[draw.values(x.shape), np.int32(pair)] for pair in sizes]
    assert plans_for(gpu, graph, feeds) == EXACT_PLANS + 2
    interpreter, _ = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    with pytest.raises(RuntimeError, match=r"SLICE.*9 elements"):
        run(interpreter, [draw.values(x.shape), np.int32([9, 1])])
