"""Log spectra, whose quiet bands 16 bits would fill with rounding."""

import numpy as np
import pytest

from modelkit import constant, op
from modelkit.layers import conv
from tests.support.graphs import convolved

pytestmark = pytest.mark.long_on_pocl

TAPS, BANDS, FRAMES = 64, 16, 24


@pytest.fixture(params=["mixed", "f16"])
def case(request):
    return request.param, 0


@pytest.mark.parametrize("is_merged", [False, True], ids=["power", "merged magnitudes"])
def test_log_spectrum_of_a_loud_tone_over_faint_noise(draw, check, is_merged):
    def sound(shape):
        tone = np.sin(2 * np.pi * 3 / TAPS * np.arange(shape[2]) + draw.values([1]))
        return np.float32(tone[:, None] + 1e-4 * draw.values(shape, (-1, 1)))

    x = draw.sampled([1, 1, TAPS * FRAMES, 1], sound)
    phases = 2 * np.pi / TAPS * np.outer(range(1, BANDS + 1), range(TAPS))
    real, imaginary = (
        conv(
            x,
            constant(np.float32(wave(phases))[:, None, :, None]),
            np.zeros(BANDS, np.float32),
            (1, TAPS),
            "VALID",
        )
        for wave in (np.cos, np.sin)
    )
    power = op("ADD", op("SQUARE", real), op("SQUARE", imaginary))
    if is_merged:
        pairs = np.eye(BANDS // 2, dtype=np.float32).repeat(2, axis=1)
        power = op("FULLY_CONNECTED", op("SQRT", power), pairs, None)
    check(op("LOG", power))


def test_faint_magnitudes_joined_with_their_logarithms(draw, check):
    x = draw.input([1, 6, 6, 8], (1e-9, 2e-9))
    magnitudes = op("ABS", conv(x, draw.constant([8, 1, 1, 8], (1, 2)), np.zeros(8, np.float32)))
    joined = op("CONCATENATION", magnitudes, op("LOG", magnitudes), axis=3)
    check(convolved(draw, joined, 8))
