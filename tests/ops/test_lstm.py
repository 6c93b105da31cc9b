"""`check` makes several calls on one interpreter, so each case also tests the state."""

import numpy as np
import pytest

from modelkit import Graph, multi, op, run, state
from tests.support.compare import assert_calls_agree, relative_error
from tests.support.gpu import assert_delegated, open_reference
from tests.support.kinds import cases

SEQUENCE = "UNIDIRECTIONAL_SEQUENCE_LSTM"
VARIANTS = ("plain", "coupled", "peephole", "projection", "layer_norm", "clipped")


def lstm(draw, name, x, batch, variants=(), **options):
    cells = draw.pick(5, 8, 20, 33)
    width = draw.pick(3, 8) if "projection" in variants else cells

    def per_gate(make, gates=4, present=True):
        """The input gate comes first; a coupled cell derives it from the forget gate."""
        absent = gates if not present else "coupled" in variants
        return [None] * absent + [make() for _ in range(gates - absent)]

    projection = [draw.weights([width, cells]), draw.pick(None, draw.constant([width]))]
    operands = [
        *per_gate(lambda: draw.weights([cells, x.shape[-1]])),
        *per_gate(lambda: draw.weights([cells, width])),
        *per_gate(lambda: draw.constant([cells], (-0.5, 0.5)), 3, "peephole" in variants),
        *per_gate(lambda: draw.constant([cells], (-0.5, 1))),
        *(projection if "projection" in variants else [None, None]),
        state(batch, width),
        state(batch, cells),
        *per_gate(lambda: draw.constant([cells], (0.5, 1)), 4, "layer_norm" in variants),
    ]
    if "clipped" in variants:
        options |= {"cell_clip": 0.4, "proj_clip": 0.3}
    return op(name, x, *operands, activation="TANH", **options)


def sequence_lstm(draw, variants=()):
    batch, steps, time_major = draw.integer(1, 3), draw.integer(1, 6), draw.flag()
    x = draw.input([*((steps, batch) if time_major else (batch, steps)), draw.channels()])
    return lstm(draw, SEQUENCE, x, batch, variants, time_major=time_major)


@cases(float32=2)
@pytest.mark.parametrize("variant", VARIANTS)
def test_sequence_lstm(draw, check, variant):
    check(sequence_lstm(draw, [variant]))


@cases(float32=3, mixed=1, f16=1)
def test_sequence_lstm_with_several_variants(draw, check):
    check(sequence_lstm(draw, draw.choices.sample(VARIANTS, 3)))


@cases(float32=4)
def test_single_step_lstm(draw, check):
    x = draw.input([draw.integer(1, 3), draw.channels()])
    check(lstm(draw, "LSTM", x, x.shape[0], draw.choices.sample(VARIANTS, 2)))


@cases(float32=2)
def test_basic_lstm_cell(draw, check):
    batch, inputs, cells = draw.integer(1, 3), draw.channels(), draw.pick(5, 8)
    x, hidden, cell = (draw.input([batch, size]) for size in (inputs, cells, cells))
    weights = draw.weights([4 * cells, inputs + cells])
    operands = (x, hidden, weights, draw.bias(x, weights), cell)
    check(*multi("LSTM", *operands, outputs=4, kernel_type="BASIC", activation="TANH"))


def test_reset_clears_the_state(draw, gpu):
    graph = Graph([sequence_lstm(draw)])
    feed = draw.feed(graph)

    def two_calls_twice(interpreter):
        before = [run(interpreter, feed) for _ in range(2)]
        interpreter.reset_all_variables()
        return before + [run(interpreter, feed) for _ in range(2)]

    interpreter, delegate = gpu.open(graph)
    got = two_calls_twice(interpreter)
    assert_delegated(delegate.report(), graph)
    assert_calls_agree(got, two_calls_twice(open_reference(graph)))
    assert relative_error(got[1][0], got[0][0]) > 1e-2
    np.testing.assert_array_equal(got[2][0], got[0][0])
