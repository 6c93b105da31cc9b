import numpy as np
import pytest

from modelkit import fitted, op
from tests.support.kinds import cases, each

COMPARISONS = ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")


def shapes(draw, count=2, highest_rank=5):
    """Shapes that broadcast against each other, on any side."""
    whole = draw.shape(1, highest_rank)
    return [
        draw.pick(whole, draw.broadcastable(whole), draw.broadcastable(whole)) for _ in range(count)
    ]


def operands(draw, spans=(None, None), highest_rank=5):
    pairs = zip(shapes(draw, 2, highest_rank), spans, strict=True)
    return draw.operands(*(draw.input(shape, span) for shape, span in pairs))


def nonzero(draw, shape, span):
    """An input of either sign, with its magnitude in `span`."""

    def sample(shape):
        magnitude = draw.values(shape, span, draw.kind.dtype)
        return np.where(draw.rng.random(shape) < 0.5, magnitude, -magnitude)

    return draw.sampled(shape, sample)


@cases(float32=8, mixed=1, f16=1, uint8=4, int8=4, int16=2)
@each("ADD", "MUL", "SUB")
def test_arithmetic(draw, check, name):
    check(fitted(name, *operands(draw, highest_rank=6), activation=draw.activation()))


@cases(float16=2)
@each("ADD", "MUL")
def test_float16_arithmetic(draw, check, name):
    check(op(name, *operands(draw)))


@cases(int32=2, int64=2)
@each("ADD", "MUL", "SUB")
def test_integer_arithmetic(draw, check, name):
    root = int(draw.kind.span[1] ** 0.5)
    span = (-root, root) if name == "MUL" else None
    check(op(name, *operands(draw, (span, span), highest_rank=4)))


@cases(int64=1)
@pytest.mark.parametrize("factor", [-1, 2**32 - 1, 2**32 + 1])
def test_int64_times_a_constant_whose_low_word_is_one_or_all_ones(draw, check, factor):
    bound = 2**62 // abs(factor)
    check(op("MUL", draw.input([37], (-bound, bound)), np.int64([factor])))


@cases(float32=4, f16=1, int32=2)
def test_div(draw, check):
    left, right = shapes(draw)
    divisor = nonzero(draw, right, (1, 1000) if draw.kind.dtype == np.int32 else (0.25, 4))
    check(op("DIV", *draw.operands(draw.input(left), divisor)))


@cases(int32=1)
def test_lowest_integer_over_minus_one_wraps(draw, check):
    x, y = draw.input([3]), nonzero(draw, [3], (1, 9))
    feed = [np.int32([-(2**31), 7, 7]), np.int32([-1, -1, 2])]
    check(op("DIV", x, y), feeds=[feed], reference=lambda _: [np.int32([-(2**31), -7, 3])])


@cases(uint8=1, int8=1)
def test_quantized_div(draw, check):
    check(fitted("DIV", *operands(draw, (None, (0.5, 2)), highest_rank=4)))


@cases(int32=3)
@each("FLOOR_DIV", "FLOOR_MOD")
def test_integer_floor_division(draw, check, name):
    left, right = shapes(draw, highest_rank=4)
    check(op(name, *draw.operands(draw.input(left), nonzero(draw, right, (1, 1000)))))


@cases(int64=2)
def test_int64_floor_mod(draw, check):
    left, right = shapes(draw, highest_rank=4)
    check(op("FLOOR_MOD", draw.input(left), nonzero(draw, right, (1, draw.pick(1000, 2**40)))))


@cases(float32=3)
@each("FLOOR_DIV", "FLOOR_MOD")
def test_float_floor_division(draw, check, name):
    """Tenths, so that many quotients are within rounding of a whole number."""
    left, right = shapes(draw, highest_rank=4)
    x = draw.sampled(left, lambda shape: np.floor(draw.values(shape, (-80, 80))) / 10)
    y = draw.sampled(right, lambda shape: draw.rng.choice(np.float32([-3, -0.1, 0.2, 1.5]), shape))
    check(op(name, *draw.operands(x, y)))


@cases(float32=3, uint8=1, int8=1, int16=1, int32=1, int64=1)
@each("MAXIMUM", "MINIMUM")
def test_extremum(draw, check, name):
    left, right = shapes(draw)
    x = draw.input(left)
    check(op(name, *draw.operands(x, draw.input(right, like=x))), limit=0)


@cases(float32=3, f16=1, int8=2)
def test_squared_difference(draw, check):
    check(fitted("SQUARED_DIFFERENCE", *operands(draw, highest_rank=4)))


@cases(float32=3)
def test_pow(draw, check):
    check(op("POW", *operands(draw, ((0.1, 4), (-2, 3)), highest_rank=4)))


@cases(float32=2, int32=1)
def test_pow_of_negative_bases(draw, check):
    shape = draw.shape(1, 4)
    exponent = draw.values(draw.broadcastable(shape), (1, 5), np.int32).astype(draw.kind.dtype)
    check(op("POW", draw.input(shape, (-9, 9)), exponent))


@cases(float32=2)
def test_atan2(draw, check):
    shape = draw.shape()
    check(op("ATAN2", *draw.operands(draw.input(shape), draw.input(shape))))


@cases(float32=2, int32=1)
def test_add_n(draw, check):
    shape = draw.shape()
    span = (-(2**26), 2**26) if draw.kind.dtype == np.int32 else None
    check(
        op("ADD_N", *draw.operands(*(draw.input(shape, span) for _ in range(draw.pick(2, 3, 11)))))
    )


@cases(float32=2, int32=1, int64=1)
@each(*COMPARISONS)
def test_comparison(draw, check, name):
    """Both sides take a few neighbouring values, so that many pairs are equal or nearly so."""
    low, high = draw.kind.span
    levels = np.array([low, low + 1, 0, high - 1, high], draw.kind.dtype)
    sides = [
        draw.sampled(shape, lambda shape: draw.rng.choice(levels, shape))
        for shape in shapes(draw, highest_rank=4)
    ]
    check(op(name, *draw.operands(*sides), dtype=bool))


@cases(int8=1, uint8=1)
@each("EQUAL", "GREATER", "LESS_EQUAL")
def test_quantized_comparison(draw, check, name):
    wide = draw.input(draw.shape(2, 4))
    sides = [draw.input(wide.shape, (-0.04, 0.04), like=wide) for _ in range(2)]
    check(op(name, *sides, dtype=bool))


@cases(bool=2)
@each("LOGICAL_AND", "LOGICAL_OR", "EQUAL", "NOT_EQUAL")
def test_logical(draw, check, name):
    check(op(name, *(draw.input(shape) for shape in shapes(draw, highest_rank=4))))


@cases(float32=4, int8=1, int32=1, int64=1, bool=1)
def test_select_v2(draw, check):
    condition, left, right = shapes(draw, 3)
    x = draw.input(left)
    sides = draw.operands(draw.input(condition, (0, 1), bool), x, draw.input(right, like=x))
    check(op("SELECT_V2", *sides), limit=0)


@cases(float32=3, uint8=1, int32=1)
def test_select(draw, check):
    """A condition of rank 1 chooses along the first axis, against the broadcasting rule."""
    x = draw.input(draw.shape(2, 4))
    condition = draw.input(draw.pick(x.shape, x.shape[:1]), (0, 1), bool)
    check(op("SELECT", condition, x, draw.operand(x.shape, like=x)), limit=0)


@cases(float32=3, f16=1)
def test_chain_of_elementwise_ops(draw, check):
    x, y, z = (draw.input(shape) for shape in shapes(draw, 3))
    gate = op("LOGISTIC", op("ADD", x, y))
    check(op("MAXIMUM", op("MUL", gate, z), op("TANH", x)))
