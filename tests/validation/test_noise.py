"""The whole numbers that a model gets when it is given no inputs."""

import numpy as np
import pytest

from modelkit import Graph, op, placeholder
from tests.validation.stock import unpack
from tests.validation.support import FAULTY

TABLE = np.zeros((1000, 50), np.float32)


@pytest.fixture
def generated(litejet):
    """The three samples of each input, as `embed` stores them."""

    def read(*outputs):
        graph = Graph(outputs)
        model = unpack(litejet.embedded(graph))
        entry = model.subgraphs[1]
        stored = (entry.tensors[index] for index in entry.inputs[len(outputs) :])
        return [
            model.buffers[tensor.buffer].data.view(x.dtype).reshape(tensor.shape)
            for tensor, x in zip(stored, graph.inputs, strict=True)
        ]

    return read


def integers(*shape, dtype=np.int32):
    return placeholder(np.ones(shape, dtype))


def gathered(ids, axis=0):
    return op("GATHER", TABLE, ids, axis=axis)


@pytest.mark.parametrize(
    ("use", "dtype", "end"),
    [
        (gathered, np.int32, 1000),
        (gathered, np.int16, 1000),
        (lambda ids: gathered(ids, axis=-1), np.int64, 50),
        (lambda ids: gathered(op("CAST", ids, dtype=np.int32)), np.float32, 1000),
        (lambda ids: op("EMBEDDING_LOOKUP", op("RESHAPE", ids, [-1]), TABLE), np.int32, 1000),
        (lambda ids: op("ONE_HOT", ids, 70, 1.0, 0.0, axis=-1), np.int32, 70),
    ],
    ids=["gather", "narrow", "last axis", "float ids", "lookup", "one hot"],
)
def test_indices_cover_what_they_index(generated, use, dtype, end):
    (ids,) = generated(use(integers(1, 40, dtype=dtype)))
    assert (ids.min(), ids.max()) == (0, end - 1)
    assert np.histogram(ids, bins=5, range=(0, end))[0].min() > 10


def test_each_column_of_an_index_has_its_own_range(generated):
    (ids,) = generated(op("GATHER_ND", TABLE, integers(9, 2)))
    assert ids.max(axis=0).tolist() == [999, 49]


def test_offset_on_the_way_narrows_the_range(generated):
    (ids,) = generated(gathered(op("ADD", integers(1, 40), np.int32(400))))
    assert 590 <= ids.max() <= 599


def test_mask_beside_indices_is_zeros_and_ones(generated):
    ids, mask = integers(1, 40), integers(1, 40)
    ids, mask = generated(gathered(ids), op("CAST", mask, dtype=np.float32))
    assert (ids.max(), np.unique(mask).tolist()) == (999, [0, 1])


def test_other_integers_are_as_large_as_is_safe(generated):
    moved, factor, divisor, shape = (integers(1, 99), integers(1, 99), integers(1, 99), integers(2))
    quotient = op("FLOOR_DIV", op("MUL", factor, factor), divisor)
    size = op("SUM", op("FILL", op("ADD", shape, 1), 1.0), [0, 1])
    moved, factor, divisor, shape = generated(op("RESHAPE", moved, [-1]), quotient, size)
    assert moved.min() < -(2**28) and moved.max() > 2**28 and 0 in moved
    assert factor.min() < -2048 and 2048 < factor.max() < 2**15
    assert divisor.min() == 1 and divisor.max() > 2048
    assert shape.max() == 1


def test_fault_beyond_the_first_rows_is_found(litejet):
    table = np.random.default_rng(0).normal(size=(100, 8)).astype(np.float32)
    table[:3] = 1  # so that a shift leaves rows 0 and 1 alone
    graph = Graph([op("EMBEDDING_LOOKUP", integers(16), table)])
    words = ["validate", graph, "--delegate-path", FAULTY]
    assert litejet(*words)["delegated_kernels"] == 1
    assert litejet(*words, FAULT="corrupt 0", status=1)["verdict"] == "differs"
