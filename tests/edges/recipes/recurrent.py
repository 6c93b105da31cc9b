"""Recurrent layers."""

import numpy as np

from modelkit import op
from tests.edges.judging import SUMMED
from tests.edges.recipes.book import recipe
from tests.support import recurrent


def edges(draw, shape):
    if draw.kind.dtype == np.float16:
        raise RuntimeError("the CPU takes halves for float32 here")
    return draw.edges(shape)


@recipe("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", SUMMED)
def lstm(draw, name):
    x = edges(draw, [32, 4] if name == "LSTM" else [32, 2, 4])
    if x.quantization:
        return recurrent.integer_lstm(draw, name, x, 32)
    weights, states, gains = recurrent.lstm_operands(draw, x, 32)
    return op(name, x, *weights, *states, *gains, activation="TANH")


@recipe("RNN UNIDIRECTIONAL_SEQUENCE_RNN", SUMMED)
def rnn(draw, name):
    x = edges(draw, [32, 4] if name == "RNN" else [32, 2, 4])
    return op(name, x, *recurrent.rnn_operands(draw, x, 32), activation="TANH")


@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", SUMMED)
def bidirectional_lstm(draw, name):
    return recurrent.bidirectional_lstm(draw, edges(draw, [8, 8, 4]))


@recipe("BIDIRECTIONAL_SEQUENCE_RNN", SUMMED)
def bidirectional_rnn(draw, name):
    return recurrent.bidirectional_rnn(draw, edges(draw, [8, 8, 4]))


@recipe("SVDF", SUMMED)
def svdf(draw, name):
    return recurrent.svdf(draw, edges(draw, [32, 4]))
