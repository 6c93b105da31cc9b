"""`check` makes several calls on one interpreter, so each case also tests the state."""

import numpy as np
import pytest

from modelkit import Graph, multi, op, run
from tests.support.compare import assert_calls_agree, relative_error
from tests.support.gpu import assert_delegated, open_reference
from tests.support.graphs import assert_runs_like_the_cpu
from tests.support.kinds import cases
from tests.support.recurrent import (
    basic_integer_lstm,
    bidirectional_lstm,
    integer_lstm,
    lstm_operands,
)

SEQUENCE = "UNIDIRECTIONAL_SEQUENCE_LSTM"
VARIANTS = ("plain", "coupled", "peephole", "projection", "layer_norm", "clipped")


def lstm(draw, name, x, batch, variants=(), **options):
    if "clipped" in variants:
        options |= {"cell_clip": 0.4, "proj_clip": 0.3}
    if x.quantization:
        # The two together stay on the CPU.
        variants = set(variants) - ({"peephole"} if "projection" in variants else set())
        return integer_lstm(draw, name, x, batch, variants, **options)
    weights, states, gains = lstm_operands(draw, x, batch, variants)
    return op(name, x, *weights, *states, *gains, activation="TANH", **options)


def sequence_lstm(draw, variants=()):
    batch, steps, time_major = draw.integer(1, 3), draw.integer(1, 6), draw.flag()
    x = draw.input([*((steps, batch) if time_major else (batch, steps)), draw.channels()])
    return lstm(draw, SEQUENCE, x, batch, variants, time_major=time_major)


@cases(float32=2, int8=2)
@pytest.mark.parametrize("variant", VARIANTS)
def test_sequence_lstm(draw, check, variant):
    check(sequence_lstm(draw, [variant]))


@cases(float32=3, int8=3, mixed=1, f16=1)
def test_sequence_lstm_with_several_variants(draw, check):
    check(sequence_lstm(draw, draw.choices.sample(VARIANTS, 3)))


@cases(float32=4, int8=3)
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


@cases(uint8=2)
def test_basic_lstm_cell_of_integers(draw, check):
    check(*basic_integer_lstm(draw, draw.input([draw.integer(1, 3), draw.channels()])))


@cases(int8=1)
def test_integer_peepholes_with_a_projection_stay_on_the_cpu(draw, gpu):
    while True:
        y = integer_lstm(draw, "LSTM", draw.input([2, 8]), 2, ["peephole", "projection"])
        if y.shape != y.producer.inputs[19].shape:
            break
    _, delegate = gpu.open(Graph([y]))
    assert "only some of the cells" in delegate.report()["ops_declined"][0]["reason"]


def test_diagonal_recurrent_weights(draw, check):
    x = draw.input([2, 5, 7])
    weights, states, gains = lstm_operands(draw, x, 2)
    weights[4:8] = [draw.constant([states[1].shape[1]]) for _ in range(4)]
    options = {"activation": "TANH", "diagonal_recurrent_tensors": True}
    check(op(SEQUENCE, x, *weights, *states, *gains, **options))


@cases(float32=2)
@pytest.mark.parametrize("second_input", [None, "weighed", "backward"])
def test_bidirectional_lstm(draw, check, second_input):
    x = draw.input([draw.integer(2, 4), draw.integer(2, 4), draw.channels()])
    variants = draw.choices.sample(["coupled", "peephole", "projection"], 2)
    check(*bidirectional_lstm(draw, x, variants, second_input))


@cases(float32=1, int8=1)
def test_start_up_does_not_grow_with_the_steps(draw, gpu):
    def kernels(steps):
        x = draw.input([steps, 1, 8])
        graph = Graph([lstm(draw, SEQUENCE, x, 1, time_major=True)])
        interpreter, delegate = gpu.open(graph)
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
        assert_delegated(delegate.report(), graph)
        return delegate.report()["kernels"]

    assert kernels(5000) <= kernels(10) + 1 < 12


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
