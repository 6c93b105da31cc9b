"""Recurrent layers."""

from modelkit import op
from tests.edges.judging import SUMMED
from tests.edges.recipes.book import recipe
from tests.support import recurrent


@recipe("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", SUMMED)
def lstm(draw, name):
    x = draw.edges([32, 4] if name == "LSTM" else [32, 2, 4])
    if x.quantization:
        return recurrent.integer_lstm(draw, name, x, 32)
    weights, states, gains = recurrent.lstm_operands(draw, x, 32)
    return op(name, x, *weights, *states, *gains, activation="TANH")


@recipe("RNN UNIDIRECTIONAL_SEQUENCE_RNN", SUMMED)
def rnn(draw, name):
    x = draw.edges([32, 4] if name == "RNN" else [32, 2, 4])
    return op(name, x, *recurrent.rnn_operands(draw, x, 32), activation="TANH")


@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", SUMMED)
def bidirectional_lstm(draw, name):
    return recurrent.bidirectional_lstm(draw, draw.edges([8, 8, 4]))


@recipe("BIDIRECTIONAL_SEQUENCE_RNN", SUMMED)
def bidirectional_rnn(draw, name):
    return recurrent.bidirectional_rnn(draw, draw.edges([8, 8, 4]))


@recipe("SVDF", SUMMED)
def svdf(draw, name):
    return recurrent.svdf(draw, draw.edges([32, 4]))
