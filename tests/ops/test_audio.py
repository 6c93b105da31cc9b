import numpy as np
import pytest

from tests.support.kinds import cases
from tests.support.stock_ops import mfcc, spectrogram


@cases(float32=2)
@pytest.mark.parametrize("size", [2, 7, 64, 480, 640])
def test_spectrogram(draw, check, size):
    stride = draw.integer(1, 2 * size)
    sound = draw.input([size + draw.integer(0, 9 * stride), draw.integer(1, 3)])
    check(spectrogram(sound, size, stride, draw.flag()))


def test_sound_shorter_than_the_window(draw, check):
    sound = draw.input([10, 2])
    check(spectrogram(sound, 16, 4), feeds=[[sound.value]])


@cases(float32=8, f16=1)
def test_mfcc(draw, check):
    """With 17 bins, some bands have none."""
    power = draw.input([draw.integer(1, 2), draw.integer(1, 9), draw.pick(17, 257, 513)], (0, 50))
    rate = draw.setting([draw.pick(8000, 16000, 44100)])
    bands = draw.pick(13, 40)
    y = mfcc(
        power, rate, draw.pick(0, 20, 125.5), draw.pick(3800, 4000), bands, draw.integer(1, 13)
    )
    check(y)


def test_mfcc_of_silence(draw, check):
    check(mfcc(draw.sampled([1, 3, 257], lambda shape: np.zeros(shape, np.float32)), [16000]))


def test_bands_past_the_spectrum(draw, check):
    check(mfcc(draw.input([1, 3, 257], (0, 1)), [16000], highest=9000), limit=0)


@cases(float32=1, f16=1)
def test_front_end(draw, check):
    check(mfcc(spectrogram(draw.input([1600, 1]), 480, 160), [16000]))
