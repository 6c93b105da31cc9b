"""Element-wise graphs in NumPy, one op at a time.

Each set of CPU kernels has its own mix of ops that clamp an infinity or flush a subnormal, and a
chain shows the mix. These answers have none, or flush only where a GPU's arithmetic may.
"""

import numpy as np


def floor_modulo(a, b):
    rest = np.fmod(a, b)
    return np.where(np.sign(rest) * np.sign(b) < 0, rest + b, rest)


ARITHMETIC = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "SQUARE": np.square}
FUNCTIONS = ARITHMETIC | {
    "ABS": np.abs,
    "CEIL": np.ceil,
    "COS": np.cos,
    "DIV": np.divide,
    "EQUAL": np.equal,
    "EXP": np.exp,
    "FLOOR": np.floor,
    "FLOOR_MOD": floor_modulo,
    "GREATER_EQUAL": np.greater_equal,
    "LESS": np.less,
    "LOG": np.log,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "MAXIMUM": lambda a, b: np.where(a > b, a, b),
    "MINIMUM": lambda a, b: np.where(a < b, a, b),
    "NEG": np.negative,
    "NOT_EQUAL": np.not_equal,
    "RELU": lambda x: np.where(x < 0, 0, x),
    "RELU6": lambda x: np.where(x < 0, 0, np.where(x > 6, 6, x)),
    "ROUND": np.rint,
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SELECT_V2": np.where,
    "SIGN": np.sign,
    "SQRT": np.sqrt,
    "TANH": np.tanh,
}


def cast(x, dtype):
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    return np.where(x < limits.max, np.fmax(x, limits.min).astype(dtype), limits.max).astype(dtype)


def flushed(x):
    return np.where(abs(x) < np.finfo(np.float32).tiny, x * 0, x)


def by_ieee_rules(graph, flushing=()):
    def answer(feed):
        values = {x: x.value for x in graph.tensors} | dict(zip(graph.inputs, feed, strict=True))
        for node in graph.nodes:
            (y,) = node.outputs
            may_flush = node.name in flushing and y.dtype.kind == "f"
            settle = flushed if may_flush else np.asarray
            function = FUNCTIONS.get(node.name, np.asarray)
            values[y] = cast(settle(function(*(settle(values[x]) for x in node.inputs))), y.dtype)
        return [values[y] for y in graph.outputs]

    return answer
