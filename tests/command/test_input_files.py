"""Pictures, arrays and labels, as people save them."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from modelkit import Graph, Quantization, op, placeholder, serialize
from modelkit.writer import pack
from tests.validation.stock import unpack
from tests.validation.support import copying

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
ARRAY = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
ORIENTATION = 0x112


def saved(image, kind="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def npy(array, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, **options)
    return stream.getvalue()


def seen(litejet, file, shape, dtype=np.uint8, *flags, quantization=None):
    """What a model with such an input receives."""
    return litejet.outputs(copying(shape, dtype, quantization), file, *flags)[0].reshape(shape)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", "PNG"), ("L", "PNG"), ("P", "PNG"), ("1", "PNG"), ("RGB", "BMP"), ("P", "GIF")],
)
def test_lossless_pictures(litejet, mode, kind):
    image = Image.fromarray(PIXELS).convert(mode)
    got = seen(litejet, saved(image, kind), (1, 4, 6, 3))
    np.testing.assert_array_equal(got[0], image.convert("RGB"))


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_jpegs_are_resized(litejet, mode):
    image = Image.new("RGB", (50, 30), (200, 90, 10)).convert(mode)
    got = seen(litejet, saved(image, "JPEG", progressive=True), (1, 4, 6, 3))
    np.testing.assert_allclose(got[0], np.array(image.convert("RGB").resize((6, 4)), int), atol=3)


def test_alpha_is_put_on_white_unless_the_model_takes_it(litejet):
    image = Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]]))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    got = seen(litejet, saved(image), (1, 4, 6, 3))
    np.testing.assert_allclose(got[0], np.array(on_white, int)[..., :3], atol=1)
    np.testing.assert_array_equal(seen(litejet, saved(image), (1, 4, 6, 4))[0], image)


@pytest.mark.parametrize(("kind", "orientation"), [*(("JPEG", n) for n in range(1, 9)), ("PNG", 6)])
def test_exif_rotation(litejet, kind, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[ORIENTATION] = orientation
    file = saved(Image.fromarray(PIXELS[..., 0]), kind, exif=exif, quality=100)
    want = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file))), int)
    np.testing.assert_allclose(seen(litejet, file, (1, *want.shape, 1))[0, ..., 0], want, atol=2)


def test_pixels_suit_the_input(litejet):
    file, shape = saved(Image.fromarray(PIXELS)), (1, 4, 6, 3)
    np.testing.assert_allclose(seen(litejet, file, shape, np.float32)[0], PIXELS / 127.5 - 1, 1e-6)
    got = seen(litejet, file, shape, np.float32, "--mean", 0, "--std", 255)
    np.testing.assert_allclose(got[0], PIXELS / 255, 1e-6)
    np.testing.assert_array_equal(seen(litejet, file, shape, np.int8)[0], PIXELS.astype(int) - 128)
    np.testing.assert_array_equal(seen(litejet, file, (1, 3, 4, 6))[0], PIXELS.transpose(2, 0, 1))


def test_open_sizes_follow_the_file(litejet):
    model = unpack(serialize(copying((1, 1, 1, 3), np.uint8)))
    model.subgraphs[0].tensors[0].shapeSignature = [1, -1, -1, 3]
    for file in (saved(Image.fromarray(PIXELS)), PIXELS):
        np.testing.assert_array_equal(litejet.outputs(pack(model), file)[0][0], PIXELS.ravel())


@pytest.mark.parametrize(
    "file",
    [
        npy(np.asfortranarray(ARRAY)),
        npy(ARRAY.astype(">f4")),
        npy(np.asfortranarray(ARRAY[0].astype(">f8"))),
        npy(ARRAY.astype(np.float16)),
        npy(ARRAY.astype(np.int64)),
        npy(ARRAY, version=(2, 0)),
    ],
    ids=["fortran", "big-endian", "no batch", "float16", "int64", "version 2"],
)
def test_arrays(litejet, file):
    np.testing.assert_array_equal(seen(litejet, file, ARRAY.shape, np.float32), ARRAY)


def test_floats_are_quantized_and_integers_are_not(litejet):
    scaling = {"quantization": Quantization(1 / 128, 0)}
    got = seen(litejet, np.array([-1, 0.5, 1]), (1, 3), np.int8, **scaling)
    assert got.tolist() == [[-128, 64, 127]]
    assert seen(litejet, np.array([-1, 5, 1]), (1, 3), np.int8, **scaling).tolist() == [[-1, 5, 1]]
    model = copying((1, 3), np.int8, **scaling)
    litejet.assert_refuses(["run", model, np.array([0.0, 200, 0])], "it holds 200")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "it is empty"),
        (b"1,2,3\n", "not a picture"),
        (saved(Image.fromarray(PIXELS))[:70], "cut short"),
        (saved(Image.fromarray(PIXELS).resize((64, 64)), "JPEG")[:-200], "cut short"),
        (npy(PIXELS)[:-1], "cut short"),
        (npy(PIXELS)[:30], "cut short"),
        (npy(PIXELS + 0.5), "which the uint8 input 't0' cannot"),
        (npy(PIXELS.astype(int) + 256), "which the uint8 input 't0' cannot"),
        (npy(np.array(["cat"])), "'<U3'"),
        (npy(np.array([{}]), allow_pickle=True), "'|O'"),
        (npy(np.zeros(2, "f4,f4")), "not plain real numbers"),
    ],
    ids=range(11),
)
def test_refused_inputs(litejet, file, cause):
    litejet.assert_refuses(["run", copying((1, 4, 6, 3), np.uint8), file], cause)


def test_wrong_kind_or_number_of_files(litejet):
    x, y = (placeholder(np.zeros(3, np.float32)) for _ in "xy")
    graph, picture = Graph([op("ADD", x, y)]), saved(Image.fromarray(PIXELS))
    litejet.assert_refuses(["run", graph, x.value], "takes 2 files for each sample")
    litejet.assert_refuses(["run", graph, picture, picture], "it is a picture, but")


def top_labels(litejet, labels, status=0):
    words = [copying((1, 3)), np.float32([2, 1, 3]), "--labels", labels]
    return litejet("run", *words, status=status)


@pytest.mark.parametrize(
    "text",
    [
        "tabby cat\ncafé\ndog\n",
        "\ufefftabby cat\r\ncafé\r\ndog",
        "tabby cat\rcafé\rdog\r",
        " tabby cat \n\tcafé\t\ndog\n\n \r\n",
    ],
)
def test_labels(litejet, text):
    top = top_labels(litejet, text.encode())["top"]
    assert [(row["class"], row["label"]) for row in top] == [
        (2, "dog"),
        (0, "tabby cat"),
        (1, "café"),
    ]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("cat\ncafé\ndog".encode("utf-16"), "UTF-16"),
        ("cat\ncafé\ndog".encode("cp1252"), "line 2 is not UTF-8"),
        (b"cat\ndog", "it has 2 labels, one on each line, but the model gives 3 scores"),
    ],
)
def test_refused_labels(litejet, file, cause):
    assert cause in top_labels(litejet, file, status=4)["error"]
