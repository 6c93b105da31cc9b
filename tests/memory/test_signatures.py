"""Models of several subgraphs, over consecutive calls."""

import numpy as np
import pytest

from modelkit import Graph, op, open_model, placeholder, serialize
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_whole
from tests.support.graphs import dense

SHAPE = (3, 8)


def parameter():
    return placeholder(np.zeros(SHAPE, np.float32))


def layer(draw, x):
    """Two ops."""
    return op("TANH", dense(draw, x, SHAPE[1]))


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
