"""Sound files, as people save them."""

import ctypes
import io
import struct
import wave

import numpy as np
import pytest

from modelkit import Graph, Quantization, op, placeholder, serialize
from modelkit.writer import pack
from tests.command.metadata import content, described
from tests.support.commands import run_command
from tests.support.data import model_path
from tests.validation.stock import unpack
from tests.validation.support import copying

RATE = ["--sample-rate", 8000]
RAMP = np.arange(-8, 8) / 16


def wav(samples, rate=8000, width=2):
    """`samples` has a column for each channel, or is one."""
    whole = np.round(np.asarray(samples) * 2.0 ** (8 * width - 1)).astype("<i8")
    whole += 128 * (width == 1)
    stream = io.BytesIO()
    with wave.open(stream, "wb") as file:
        file.setparams((whole[0].size, width, rate, 0, "NONE", ""))
        file.writeframes(whole.reshape(-1, 1).view(np.uint8)[:, :width].tobytes())
    return stream.getvalue()


def float_wav(samples, declared_bytes):
    """With a chunk of tags before the samples."""
    chunks = b"fmt " + struct.pack("<IHHIIHH", 16, 3, 1, 8000, 32000, 4, 32)
    chunks += b"LIST" + struct.pack("<I", 4) + b"INFO"
    chunks += b"data" + struct.pack("<I", declared_bytes) + np.float32(samples).tobytes()
    return b"RIFF" + struct.pack("<I", len(chunks) + 4) + b"WAVE" + chunks


def tone(hertz, rate, seconds):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def heard(litejet, model, file, flags=RATE):
    return litejet.outputs(model, file, *flags)[0]


def test_yamnet_names_a_tone_in_stereo_at_another_rate(litejet):
    stereo = wav(np.stack([tone(440, 44100, 1.5)] * 2, axis=1), 44100)
    answer = litejet("run", model_path("yamnet_mixed"), stereo)
    assert (answer["top"][0]["label"], answer["ops_on_cpu"]) == ("Sine wave", 0)
    assert answer["top"][0]["score"] > 0.9
    windows = [(row["start_seconds"], row["label"]) for row in answer["windows"]]
    assert windows == [(0, "Sine wave"), (0.525, "Sine wave")]


@pytest.mark.parametrize(
    "file",
    [
        *(wav(RAMP, width=width) for width in (1, 2, 3, 4)),
        float_wav(RAMP, 4 * RAMP.size),
        float_wav(RAMP, 0xFFFFFFFF),
        wav(np.stack([RAMP + 0.25, RAMP - 0.25], axis=1)),
    ],
    ids=["8 bits", "16 bits", "24 bits", "32 bits", "float", "streamed", "stereo"],
)
def test_forms_of_wav(litejet, file):
    np.testing.assert_array_equal(heard(litejet, copying((1, 16)), file)[0], RAMP)


@pytest.mark.parametrize(
    ("code", "error"), [(0x170002, 1e-4), (0x200060, 0.05)], ids=["FLAC", "Ogg"]
)
def test_compressed_sounds(litejet, code, error):
    """Python has no encoder of its own."""
    path, samples, writes = litejet.folder / "sound", tone(440, 8000, 0.25), 0x20
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    info = ctypes.create_string_buffer(struct.pack("q6i", 0, 8000, 1, code, 0, 0, 0))
    file = ctypes.c_void_p(library.sf_open(bytes(path), writes, info))
    library.sf_write_double(file, samples.ctypes, ctypes.c_int64(samples.size))
    library.sf_close(file)
    np.testing.assert_allclose(heard(litejet, copying((2000,)), path)[0], samples, atol=error)


def test_installed_command_needs_the_codecs_only_for_a_sound(prefix, litejet):
    def attempt(sample, **environment):
        files = map(litejet.file, (copying((1, 16)), sample))
        words = ["run", *files, *RATE, "--backend", litejet.device.backend]
        return run_command(prefix / "bin/litejet", *words, **environment)

    assert attempt(wav(RAMP)).returncode == 0
    (litejet.folder / "libsndfile.so.1").touch()
    assert attempt(RAMP, LD_LIBRARY_PATH=str(litejet.folder)).returncode == 0
    child = attempt(wav(RAMP), LD_LIBRARY_PATH=str(litejet.folder))
    assert (child.returncode, "it needs libsndfile" in child.stderr) == (4, True)


def test_resampling_keeps_the_band_and_drops_what_is_above(litejet):
    file = wav(tone(440, 44100, 0.25) + tone(6000, 44100, 0.25) / 2, 44100)
    got = heard(litejet, copying((2000,)), file)[0]
    np.testing.assert_allclose(got[100:-100], tone(440, 8000, 0.25)[100:-100], atol=1e-3)


def test_declared_rate_and_channels(litejet):
    model = described(copying((1, 16, 2)), [content("Audio", sample_rate=8000, channels=2)])
    stereo = np.stack([RAMP, -RAMP], axis=1)
    np.testing.assert_array_equal(heard(litejet, model, wav(stereo), [])[0], stereo.ravel())
    np.testing.assert_array_equal(heard(litejet, model, wav(RAMP), [])[0], RAMP.repeat(2))
    litejet.assert_refuses(["run", model, wav(np.zeros((16, 3)))], "it has 3 channels")


def test_integer_inputs(litejet):
    pcm = heard(litejet, copying((1, 16), np.int16), wav(RAMP))
    np.testing.assert_array_equal(pcm[0], RAMP * 32768)
    quantized = heard(litejet, copying((1, 16), np.int8, Quantization(1 / 128, 3)), wav(RAMP))
    np.testing.assert_array_equal(quantized[0], RAMP * 128 + 3)


def test_lengths(litejet):
    padded = heard(litejet, copying((1, 20)), wav(RAMP))
    np.testing.assert_array_equal(padded[0], [*RAMP, 0, 0, 0, 0])
    windows = heard(litejet, copying((1, 6)), wav(RAMP))
    np.testing.assert_array_equal(windows[:, 0], [RAMP[:6], RAMP[6:12], RAMP[10:]])
    assert litejet("validate", copying((1, 6)), wav(RAMP), *RATE)["samples"] == 3
    model = unpack(serialize(copying((1, 1))))
    model.subgraphs[0].tensors[0].shapeSignature = [1, -1]
    np.testing.assert_array_equal(heard(litejet, pack(model), wav(RAMP))[0], RAMP)


def test_scores_are_averaged_over_time(litejet):
    file = wav([0.5, 0, 0.5, 0, 0.25])
    top = litejet("run", copying((1, 2)), file, *RATE, "--labels", b"even\nodd")["top"]
    assert [row["label"] for row in top] == ["even", "odd"]
    assert [row["score"] for row in top] == pytest.approx([1 / 2.5, 0.125 / 2.5])


@pytest.mark.parametrize(
    ("shape", "file", "flags", "cause"),
    [
        ((1, 16), wav(RAMP), [], "declares no sample rate; give --sample-rate"),
        ((1, 4, 4), wav(RAMP), RATE, "float32[1,4,4], which is no waveform"),
        ((1, 16), wav(RAMP)[:30], RATE, "the sound is damaged"),
        ((1, 16), wav(RAMP)[:44], RATE, "the sound has no samples"),
        ((1, 16), float_wav([np.nan], 4), RATE, "the sound holds nan"),
    ],
    ids=range(5),
)
def test_refused_sounds(litejet, shape, file, flags, cause):
    litejet.assert_refuses(["run", copying(shape), file, *flags], cause)


def test_long_sound_beside_another_input_is_refused(litejet):
    x, y = (placeholder(np.zeros((1, 8), np.float32)) for _ in "xy")
    words = ["run", Graph([op("ADD", x, y)]), wav(RAMP), y.value, *RATE]
    litejet.assert_refuses(words, "it is longer than the 0.001 s")
