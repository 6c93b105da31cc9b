import numpy as np

from modelkit import op
from tests.support.kinds import cases, each


def spectrum(draw):
    """The input is cropped or padded to the transform's lengths."""
    lengths = draw.pick([1, 8], [1, 64], [1, 512], [4, 4], [8, 32])
    size = [draw.pick(n, n + 3, max(1, n - 3)) for n in lengths]
    x = draw.input([*draw.pick([], [3], [2, 2]), *size])
    return op("RFFT2D", x, lengths, dtype=np.complex64)


@cases(float32=5)
def test_rfft2d(draw, check):
    check(spectrum(draw))


@cases(float32=2, f16=1)
def test_magnitude_spectrum(draw, check):
    check(op("COMPLEX_ABS", spectrum(draw), dtype=np.float32))


@cases(float32=1)
@each("REAL", "IMAG", "COMPLEX_ABS")
def test_part_of_a_complex_input(draw, check, name):
    x = draw.sampled(draw.shape(), lambda shape: draw.values(shape) + 1j * draw.values(shape))
    check(op(name, x, dtype=np.float32))
