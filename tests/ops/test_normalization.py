import numpy as np

from modelkit import Quantization, op
from modelkit.layers import rms_normalize, softmax, standardize
from tests.support.kinds import cases, each


def rows(draw, span=(-4, 4)):
    width = draw.pick(draw.integer(2, 5), draw.pick(8, 24, 67, 128), draw.pick(384, 1001, 4099))
    return draw.input([*draw.pick([], [1], [7], [2, 3], [2, 1, 5]), width], span)


@cases(float32=8, mixed=2, f16=2)
def test_softmax(draw, check):
    check(op("SOFTMAX", rows(draw), beta=draw.pick(1.0, 1.0, 0.5, 2.0)))


@cases(int8=4, uint8=4, int16=2)
def test_quantized_softmax(draw, check):
    limits = np.iinfo(draw.kind.dtype)
    output = Quantization(2**-15) if limits.bits == 16 else Quantization(2**-8, limits.min)
    x = draw.input([draw.integer(1, 9), draw.pick(2, 3, 5, 12, 67, 1001)], (-9, 9))
    check(op("SOFTMAX", x, beta=draw.pick(1.0, 0.5), quantization=output))


@each("SOFTMAX", "LOG_SOFTMAX")
def test_logits_whose_exponentials_overflow(draw, check, name):
    x = draw.input([5, 37], (500, 510))
    check(softmax(x) if name == "SOFTMAX" else op(name, x))


@cases(float32=3, f16=1)
def test_log_softmax(draw, check):
    check(op("LOG_SOFTMAX", rows(draw)))


@cases(int8=1, uint8=1)
def test_quantized_log_softmax(draw, check):
    output = Quantization(1 / 16, np.iinfo(draw.kind.dtype).max)
    check(op("LOG_SOFTMAX", draw.input([5, draw.pick(3, 12, 67)], (-4, 4)), quantization=output))


@cases(float32=3, mixed=1, f16=1)
def test_l2_normalization(draw, check):
    check(op("L2_NORMALIZATION", rows(draw), activation="NONE"))


def test_l2_normalization_of_zeros(draw, check):
    x = op("MUL", draw.input([4, 9]), np.float32([[1], [0], [1], [0]]))
    check(op("L2_NORMALIZATION", x, activation="NONE"))


@cases(int8=1, uint8=1)
def test_quantized_l2_normalization(draw, check):
    output = Quantization(2**-7, np.iinfo(draw.kind.dtype).min + 128)
    check(op("L2_NORMALIZATION", draw.input([5, draw.pick(3, 12, 67)]), quantization=output))


@cases(float32=3, f16=1)
def test_local_response_normalization(draw, check):
    options = {
        "radius": draw.integer(0, 5),
        "bias": draw.pick(1.0, 2.0),
        "alpha": draw.pick(0.1, 1.0),
        "beta": draw.pick(0.5, 0.75),
    }
    check(op("LOCAL_RESPONSE_NORMALIZATION", draw.input(draw.image_shape()), **options))


@cases(float32=3, mixed=2, f16=2)
def test_layer_norm(draw, check):
    x = draw.input([draw.integer(1, 3), draw.integer(1, 9), draw.pick(5, 24, 67, 384)], (-1, 3))
    gain, offset = draw.constant(x.shape[-1:]), draw.constant(x.shape[-1:])
    check(op("ADD", op("MUL", standardize(x, [-1]), gain), offset))


@cases(float32=2, f16=1)
def test_instance_norm(draw, check):
    check(standardize(draw.input(draw.image_shape(4), (-1, 3)), [1, 2]))


@cases(float32=2, f16=1)
def test_rms_norm(draw, check):
    check(rms_normalize(rows(draw)))
