"""Each form of each format is read as Pillow reads it, or refused with its cause."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.command.test_input_files import PIXELS, saved, seen
from tests.validation.support import copying

SHAPE = (1, *PIXELS.shape)
GREY = PIXELS[..., 0]
IMAGE = Image.fromarray(PIXELS)


def pnm(kind, samples, maximum, header="P{kind}\n6 4\n{maximum}\n"):
    start = header.format(kind=kind, maximum=maximum).encode()
    if kind <= 3:
        return start + "".join(f"{sample}\n" for sample in samples.flat).encode()
    return start + samples.astype(">u2" if maximum > 255 else "u1").tobytes()


def chunk(kind, data=b""):
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(kind + data))


def png_of_16_bits(samples, *first_chunks):
    header = struct.pack(">IIBBBBB", 6, 4, 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples))
    chunks = (*first_chunks, chunk(b"IHDR", header), chunk(b"IDAT", rows), chunk(b"IEND"))
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def bmp(header, palette):
    """Eight bits for each pixel, which counts from 0 to 5 along a row."""
    pixels = bytes([0, 1, 2, 3, 4, 5, 0, 0]) * 4
    start = 14 + len(header) + len(palette)
    return struct.pack("<2sIII", b"BM", start + len(pixels), 0, start) + header + palette + pixels


def with_byte(file, position, value):
    return file[:position] + bytes([value]) + file[position + 1 :]


def assert_read_as(litejet, file, want):
    want = np.broadcast_to(np.atleast_3d(want), PIXELS.shape)
    np.testing.assert_array_equal(seen(litejet, file, SHAPE)[0], want)


@pytest.mark.parametrize(
    ("kind", "maximum"), [(6, 65535), (6, 1023), (6, 255), (6, 15), (5, 256), (3, 100), (2, 4095)]
)
def test_pnm_is_scaled_by_its_maximum(litejet, kind, maximum):
    shape = PIXELS.shape if kind in (3, 6) else GREY.shape
    samples = np.random.default_rng(0).integers(0, maximum + 1, shape)
    assert_read_as(litejet, pnm(kind, samples, maximum), np.floor(samples * 255 / maximum + 0.5))


@pytest.mark.parametrize(
    ("file", "want"),
    [
        (pnm(6, np.full(PIXELS.shape, (200, 16, 16)) * 257, 65535), [[[200, 16, 16]]]),
        (saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PPM"), GREY),
        (saved(Image.fromarray(GREY.astype(np.uint16) * 257)), GREY),
        (png_of_16_bits(PIXELS.astype(int) * 257), PIXELS),
        (saved(Image.fromarray(GREY > 127), "PPM"), (GREY > 127) * 255),
        (b"P1 6 4 " + b"010011\n" * 4, [[255, 0, 255, 255, 0, 0]]),
        (pnm(5, GREY * 0 + 10, 255, "P5\r\n# by GIMP\r\n6\t4 # size\n255\n"), 10),
        (
            bmp(struct.pack("<IiiHH24x", 40, 6, 4, 1, 8), b"\x09\x09\x09\0" * 4),
            [[9, 9, 9, 9, 0, 0]],
        ),
    ],
    ids=[
        "16-bit PPM",
        "16-bit PGM",
        "16-bit grey PNG",
        "16-bit PNG",
        "PBM",
        "plain PBM",
        "comments",
        "short palette",
    ],
)
def test_depths_and_headers(litejet, file, want):
    assert_read_as(litejet, file, want)


def test_what_a_gif_s_frame_leaves_uncovered_is_clear(litejet):
    frame = Image.fromarray(PIXELS[:, :5]).convert("P")
    file = with_byte(with_byte(saved(frame, "GIF"), 6, 6), 11, 1)  # the width and the background
    want = np.pad(frame.convert("RGB"), [(0, 0), (0, 1), (0, 0)], constant_values=255)
    assert_read_as(litejet, file, want)


@pytest.mark.parametrize(
    "file",
    [
        *(saved(IMAGE, kind) for kind in ("JPEG", "PNG", "BMP", "GIF", "PPM")),
        saved(IMAGE, "JPEG", progressive=True),
        saved(IMAGE.convert("P"), "BMP"),
        saved(IMAGE.convert("1"), "PPM"),
        pnm(6, PIXELS, 1023),
        pnm(2, GREY, 255),
    ],
    ids=lambda file: f"{Image.open(io.BytesIO(file)).format} of {len(file)}",
)
def test_cut_short(litejet, file):
    # A BMP's last two bytes here are padding, and a GIF's follow its picture.
    for size in (5, len(file) // 2, len(file) - 3):
        litejet.assert_refuses(["run", copying(SHAPE, np.uint8), file[:size]], "cut short")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_jpeg_that_was_cut_short_and_closed(litejet, options):
    whole = saved(IMAGE.resize((64, 64)), "JPEG", quality=95, **options)
    seen(litejet, whole, SHAPE)
    litejet.assert_refuses(["run", copying(SHAPE, np.uint8), whole[:-42] + whole[-2:]], "cut short")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (with_byte(saved(IMAGE, compress_level=0), 60, 1), "the checksum at byte"),
        (png_of_16_bits(PIXELS, chunk(b"CgBI", bytes(4))), "Apple's variant"),
        (bmp(struct.pack("<IHHHH", 12, 6, 4, 1, 8), bytes(range(18))), "OS/2"),
        (bmp(struct.pack("<IiiHHI20x", 40, 6, 4, 1, 8, 1), bytes(24)), "RLE"),
        (pnm(5, GREY, 100), "and its maximum value is 100"),
        (pnm(5, GREY, 0), "its maximum value is 0"),
        (pnm(5, GREY, 65536), "its maximum value is 65536"),
        (b"P5 0 4 255\n", "no pixels"),
        (b"P2 6 4 255\n1 2 -3\n", "a bad number"),
        (saved(IMAGE, "TIFF"), "not a picture in JPEG, PNG, BMP, GIF or PNM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(litejet, file, cause):
    litejet.assert_refuses(["run", copying(SHAPE, np.uint8), file], cause)
