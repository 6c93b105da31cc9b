"""Random graphs whose results are well enough conditioned to be compared tightly.

Each tensor has a condition: roughly how many float32 roundings two correct implementations may
differ by. Zero means bit for bit, and only such tensors feed ops with jumps, like comparisons.
"""

import math

import numpy as np

from modelkit import Graph, Quantization, multi, op
from modelkit.control_flow import branch, for_loop, less
from modelkit.graph import Role
from modelkit.layers import conv, pool, softmax
from tests.support.graphs import convolved, dense
from tests.support.variables import Effects

ATTEMPTS = 100
WORST_CONDITION = 24
LARGEST_TENSOR = 20_000
LARGEST_VALUE = 1000
ROUNDING_OPS = {
    *("ADD", "SUB", "MUL", "DIV", "SQUARE", "SQUARED_DIFFERENCE", "DEQUANTIZE"),
    *("TANH", "LOGISTIC", "HARD_SWISH", "GELU", "SOFTMAX", "SUM", "MEAN", "CUMSUM"),
    "SCATTER_ND",
    *("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "BATCH_MATMUL", "AVERAGE_POOL_2D"),
}


def magnitude(tensor):
    return math.sqrt(np.mean(np.square(tensor.value, dtype=np.float64)))


def condition(tensor):
    if hasattr(tensor, "condition"):  # it crosses from a subgraph, or from an earlier call
        return tensor.condition
    if tensor.role is not Role.RESULT or tensor.dtype != np.float32:
        return 0
    # An operand's error weighs more on a result that is smaller than the operand.
    inherited = sum(
        condition(x) * max(1, magnitude(x) / max(magnitude(tensor), 1e-9))
        for x in tensor.producer.inputs
        if x
    )
    return inherited + (tensor.producer.name in ROUNDING_OPS)


def is_tame(tensor):
    is_float = tensor.dtype == np.float32
    return (
        tensor.value.size <= LARGEST_TENSOR
        and tensor.rank <= 5
        and (not is_float or np.abs(tensor.value).max() <= LARGEST_VALUE)
        and (not is_float or magnitude(tensor) >= 0.02)
        and condition(tensor) <= WORST_CONDITION
    )


class GraphGrower:
    """Adds steps to a pool of tensors. In a resizable graph, axis 0 is a batch that no op fixes."""

    def __init__(self, draw, resizable, pool=None, depth=0):
        self.draw = draw
        self.first_axis = int(resizable)
        self.depth = depth
        self.effects = Effects()
        self.pool = pool or self.new_inputs()

    def new_inputs(self):
        draw = self.draw
        shape = draw.pick(draw.shape(2, 4), draw.image_shape(2, draw.pick(1, 3, 4, 8, 17)))
        if self.first_axis:
            shape[0] = 2
        return [self.new_input(shape) for _ in range(draw.integer(1, 3))]

    def new_input(self, shape):
        dtype = self.draw.pick(*[np.float32] * 6, np.int32, np.int8, np.uint8)
        if dtype in (np.float32, np.int32):
            return self.draw.input(shape, (-2, 2) if dtype == np.float32 else (-9, 9), dtype)
        quantization = Quantization.covering(-2, 3, dtype)
        return self.draw.sampled(
            shape, lambda s: quantization.quantize(self.draw.values(s), dtype), quantization
        )

    def grow(self, op_count):
        """A graph of at most that many ops. Its outputs are its loose ends and a few others."""
        results = []
        for _ in range(ATTEMPTS):
            if len(Graph(results).nodes) == op_count:
                break
            x = self.draw.pick(self.pool[-1], *self.pool[-2:], self.draw.pick(*self.pool))
            new = self.draw.pick(*self.steps_for(x))(x) or []
            new = new if isinstance(new, list) else [new]
            if all(map(is_tame, new)) and len(Graph(results + new).nodes) <= op_count:
                results += new
                self.pool += new
        consumed = {x for node in Graph(results).nodes for x in node.inputs}
        outputs = [y for y in results if y not in consumed or self.draw.integer(0, 3) == 3]
        return self.effects.graph(*outputs)

    def steps_for(self, x):
        steps = [self.reshape, self.convert]
        if x.rank > self.first_axis:
            steps += [self.transpose, self.slice, self.concatenate, self.split, self.gather]
        if x.dtype == np.float32:
            steps += [self.unary, self.binary] * 3
        if x.dtype == np.float32 and x.rank > self.first_axis:
            steps += [self.pad, self.reduce, self.along_rows, self.matmul]
        if x.dtype == np.float32 and x.rank == 4:
            steps += [self.convolve, self.convolve, self.downsample]
        if x.dtype in (np.float32, np.int32) and not condition(x) and self.first_axis < x.rank <= 4:
            steps += [self.compare, self.arg_max, self.top_k]
        if x.dtype in (np.float32, np.int32) and x.rank > 0 and not self.first_axis:
            steps += [self.scatter]
        if x.dtype == np.int32:
            steps += [self.integer_arithmetic] * 2
        if x.dtype in (np.float32, np.int32) and self.depth < 2:
            steps += [self.loop, self.branch]
        if x.dtype == np.float32 and not self.first_axis and not self.depth:
            steps += [self.delay]
        return steps

    def axis(self, x):
        return self.draw.integer(self.first_axis, x.rank - 1)

    def partner(self, x, fits):
        """Another tensor of x's type, or x itself, whose shape `fits`."""
        same_type = (y for y in self.pool if (y.dtype, y.quantization) == (x.dtype, x.quantization))
        return self.draw.pick(x, *(y for y in same_type if fits(y.shape)))

    def broadcasting_partner(self, x, span=(-2, 2)):
        def fits(shape):
            pairs = zip(shape[::-1], x.shape[::-1], strict=False)
            keeps_batch = not self.first_axis or len(shape) == x.rank
            return keeps_batch and all(a == b or 1 in (a, b) for a, b in pairs)

        if (y := self.partner(x, fits)) is not x or self.draw.integer(0, 3) == 3:
            return y
        shape = self.draw.broadcastable(x.shape[self.first_axis :])
        return self.draw.constant(shape, span, x.dtype.type)

    def convert(self, x):
        if x.quantization:
            return op("DEQUANTIZE", x, dtype=np.float32)
        if x.dtype != np.float32:
            return op("CAST", x, dtype=np.float32)
        return (
            None if condition(x) or self.draw.integer(0, 3) < 3 else op("CAST", x, dtype=np.int32)
        )

    def reshape(self, x):
        sizes = self.draw.choices.sample(x.shape[self.first_axis :], x.rank - self.first_axis)
        cut = self.draw.integer(0, len(sizes))
        return op("RESHAPE", x, [*[-1] * self.first_axis, math.prod(sizes[:cut]), *sizes[cut:]])

    def transpose(self, x):
        free = self.draw.choices.sample(range(self.first_axis, x.rank), x.rank - self.first_axis)
        return op("TRANSPOSE", x, [*range(self.first_axis), *free])

    def slice(self, x):
        axis = self.axis(x)
        begin, end, steps = [0] * x.rank, list(x.shape), [1] * x.rank
        begin[axis] = self.draw.integer(0, x.shape[axis] - 1)
        end[axis] = self.draw.integer(begin[axis] + 1, x.shape[axis])
        steps[axis] = self.draw.pick(1, 1, 2)
        return op("STRIDED_SLICE", x, begin, end, steps, end_mask=self.first_axis)

    def concatenate(self, x):
        axis = self.axis(x)

        def fits(shape):
            return len(shape) == x.rank and np.array_equal(*np.delete([shape, x.shape], axis, 1))

        return op("CONCATENATION", x, self.partner(x, fits), axis=axis)

    def split(self, x):
        axis = self.axis(x)
        if x.shape[axis] == 1 or x.dtype == bool:
            return None
        sizes = [self.draw.integer(1, x.shape[axis] - 1), -1]
        return multi("SPLIT_V", x, sizes, axis, outputs=2, num_splits=2)

    def gather(self, x):
        axis = self.axis(x)
        indices = self.draw.constant([self.draw.integer(1, 5)], (0, x.shape[axis] - 1), np.int32)
        return op("GATHER", x, indices, axis=axis)

    def pad(self, x):
        table = [(0, 0) if a < self.first_axis else self.draw.pair(0, 2) for a in range(x.rank)]
        return op("PAD", x, table)

    def unary(self, x):
        names = ("ABS", "NEG", "RELU", "RELU6", "SQUARE", "TANH", "LOGISTIC", "HARD_SWISH", "GELU")
        return op(self.draw.pick(*names), x)

    def binary(self, x):
        name = self.draw.pick("ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM", "DIV")
        if name == "DIV":
            return op(name, x, self.draw.constant(x.shape[self.first_axis :][-1:], (0.5, 2)))
        return op(name, *self.draw.choices.sample([x, self.broadcasting_partner(x)], 2))

    def integer_arithmetic(self, x):
        """The modulus keeps a product far from overflow."""
        name = self.draw.pick("ADD", "SUB", "MUL", "MAXIMUM")
        y = op(name, x, self.broadcasting_partner(x, (-9, 9)))
        return op("FLOOR_MOD", y, 97) if name == "MUL" else y

    def reduce(self, x):
        axes = sorted({self.axis(x), self.axis(x)})
        name = self.draw.pick("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN")
        return op(name, x, axes, keep_dims=self.draw.flag())

    def along_rows(self, x):
        return softmax(x) if self.draw.flag() else op("CUMSUM", x, -1, reverse=self.draw.flag())

    def matmul(self, x):
        if x.rank < 2 + self.first_axis or self.draw.flag():
            return dense(self.draw, x, self.draw.channels(), activation=self.draw.activation())
        other = self.partner(x, lambda shape: shape == x.shape)
        return op("BATCH_MATMUL", x, other, adj_y=True)

    def convolve(self, x):
        options = {"stride": self.draw.integer(1, 2), "activation": self.draw.activation()}
        if self.draw.flag():
            channels = self.draw.pick(x.shape[3], self.draw.channels())
            return convolved(self.draw, x, channels, self.draw.pick(1, 3), **options)
        weights = self.draw.weights([1, 3, 3, x.shape[3]], axis=3)
        return conv(x, weights, self.draw.bias(x, weights, axis=3), depthwise=True, **options)

    def downsample(self, x):
        name = self.draw.pick("MAX_POOL_2D", "AVERAGE_POOL_2D")
        return pool(name, x, self.draw.pair(1, 3), self.draw.integer(1, 2))

    def compare(self, x):
        y = self.broadcasting_partner(x)
        if condition(y) or y.rank > 4:
            return None
        mask = op(self.draw.pick("LESS", "GREATER_EQUAL", "EQUAL"), x, y, dtype=bool)
        return self.draw.pick([mask], [mask, op("SELECT_V2", mask, y, op("NEG", x))])

    def top_k(self, x):
        k = self.draw.integer(1, x.shape[-1])
        return multi("TOPK_V2", x, k, outputs=[x.dtype, np.int32])

    def scatter(self, x):
        """Its rows are elements or slices of x, and some share a place."""
        axes = self.draw.integer(1, x.rank)
        places = self.draw.integer(1, 2 * math.prod(x.shape[:axes]))
        rows = self.draw.operand([*x.shape[:axes], 1], (0, places - 1), np.int32)
        return op("SCATTER_ND", rows, x, [places, *x.shape[axes:]])

    def arg_max(self, x):
        return op("ARG_MAX", x, self.axis(x), dtype=np.int32, output_type=np.int32)

    def body(self, x, *others):
        """A tensor of x's type and shape that is grown from these parameters of a subgraph."""
        inner = GraphGrower(self.draw, self.first_axis, [*others, x], self.depth + 1)
        inner.grow(self.draw.integer(1, 5))
        alike = [y for y in inner.pool if (y.dtype, y.shape) == (x.dtype, x.shape) and y.producer]
        return alike[-1] if alike else op("NEG", x)

    def loop(self, x):
        other, steps, gains = self.draw.pick(*self.pool), self.draw.integer(0, 4), []
        start = max(1, condition(x)) if x.dtype == np.float32 else 0

        def step(i, value, fixed):
            value.condition, fixed.condition = start, condition(other)
            result = self.body(value, *([] if self.first_axis else [i]), fixed)
            gains.append(max(1, condition(result) / max(start, 1)))
            return result, fixed

        is_known = self.draw.flag() or self.depth or self.first_axis
        count = steps if is_known else self.draw.input([], (0, 4), np.int32)
        y = for_loop(count, step, x, other)[0]
        y.condition = start * gains[0] ** (steps if is_known else 4)
        return y

    def branch(self, x):
        other, results = self.draw.pick(*self.pool), []
        tested = self.draw.pick(*self.pool)
        if tested.dtype not in (np.float32, np.int32) or condition(tested):
            return None

        def either(value, fixed):
            value.condition, fixed.condition = condition(x), condition(other)
            results.append(self.body(value, fixed))
            return results[-1]

        first = op("GATHER", op("RESHAPE", tested, [-1]), 0)
        [y] = branch(less(first, tested.dtype.type(0)), either, either, x, other)
        y.condition = max(map(condition, results))
        return y

    def delay(self, x):
        """What x was in the call before."""
        name = f"variable{len(self.effects)}"
        self.effects.initialise(**{name: self.draw.frozen(x)})
        y = self.effects.read(name, x)
        y.condition = condition(x)
        self.effects.assign(name, x)
        return y
