"""Writes the models of the JUnit tests, into the folder that its argument names."""

import random
import sys
from pathlib import Path

import numpy as np

from modelkit import Graph, Quantization, declare, op, placeholder, serialize
from modelkit.control_flow import for_loop
from modelkit.graph import Encoding
from tests.support.draw import Draw
from tests.support.overflowing import overflowing_mobilenet
from tests.support.recurrent import integer_lstm
from tests.support.variables import Effects


def named(name, tensor):
    tensor.name = name
    return tensor


def vector(name):
    return named(name, placeholder(np.zeros(2, np.float32)))


def signatures():
    """Neither the signatures nor their inputs are in alphabetical order."""
    right, left = vector("right"), vector("left")
    results = named("sum", op("ADD", left, right)), named("difference", op("SUB", left, right))
    return {
        "combine": Graph(results),
        "amplify": Graph([named("y", op("MUL", vector("x"), 10.0))]),
    }


def memory():
    """One signature keeps a value for another."""
    writing, reading = Effects(), Effects()
    value = writing.assign("kept", vector("value"))
    return {
        "store": writing.graph(named("negated", op("NEG", value))),
        "load": reading.graph(named("value", reading.read("kept", value))),
    }


def strings():
    """Picks two of any number of words."""
    words, picks = placeholder(np.zeros(3, np.uint8)), placeholder(np.int32([0, 0]))
    [picked] = declare("GATHER", words, picks, results=[np.zeros(2, np.uint8)], axis=0).outputs
    words.encoding = picked.encoding = Encoding("STRING")
    return {"pick": Graph([named("picked", picked)], [named("words", words), named("at", picks)])}


def strings_in_a_column():
    """Its input is a scalar until it is resized."""
    word = placeholder(np.zeros((), np.uint8))
    [column] = declare("RESHAPE", word, [-1, 1], results=[np.zeros((1, 1), np.uint8)]).outputs
    word.encoding = column.encoding = Encoding("STRING")
    return Graph([column])


def counter():
    """Takes as many steps as it is told to."""
    return Graph(for_loop(placeholder(np.int32([3])), lambda _, n: [op("ADD", n, 2)], [0]))


def lstm_int8():
    """Its state's zero point is not 0."""
    draw = Draw(random.Random(1), "int8")
    return Graph([integer_lstm(draw, "LSTM", draw.input([1, 8]), 1, ["projection"])])


def two_types():
    """A float op and a quantized one, which have nothing in common."""
    floats = placeholder(np.zeros(2, np.float32))
    steps = placeholder(np.zeros(2, np.int8), Quantization.covering(-128, 127, np.int8))
    return Graph([op("NEG", floats), op("ADD", steps, steps)])


MAKERS = (
    overflowing_mobilenet,
    signatures,
    memory,
    strings,
    strings_in_a_column,
    counter,
    lstm_int8,
    two_types,
)

if __name__ == "__main__":
    for make in MAKERS:
        Path(sys.argv[1], f"{make.__name__}.tflite").write_bytes(serialize(make()))
