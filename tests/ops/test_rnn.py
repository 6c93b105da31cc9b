"""`check` makes several calls on one interpreter, so each case also tests the state."""

import pytest

from modelkit import op
from tests.support.kinds import cases
from tests.support.recurrent import bidirectional_rnn, rnn_operands, svdf


@cases(float32=2)
def test_single_step_rnn(draw, check):
    x = draw.input([draw.integer(1, 3), draw.channels()])
    check(op("RNN", x, *rnn_operands(draw, x, x.shape[0]), activation=draw.activation()))


@cases(float32=4, f16=1)
def test_sequence_rnn(draw, check):
    x, time_major = draw.input([*draw.pair(1, 6), draw.channels()]), draw.flag()
    operands = rnn_operands(draw, x, x.shape[time_major])
    options = {"time_major": time_major, "activation": draw.pick("TANH", "RELU")}
    check(op("UNIDIRECTIONAL_SEQUENCE_RNN", x, *operands, **options))


@cases(float32=2)
@pytest.mark.parametrize("second_input", [None, "weighed", "backward"])
def test_bidirectional_rnn(draw, check, second_input):
    check(*bidirectional_rnn(draw, draw.input([*draw.pair(2, 4), draw.channels()]), second_input))


@cases(float32=4, int8=4)
def test_svdf(draw, check):
    check(svdf(draw, draw.input([draw.integer(1, 3), draw.channels()])))
