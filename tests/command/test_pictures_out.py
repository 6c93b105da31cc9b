"""Images, masks and maps of classes, saved as pictures."""

import numpy as np
import pytest
from PIL import Image

from modelkit import Graph, op, placeholder
from tests.command.metadata import content, described, step
from tests.command.test_input_files import PIXELS, saved
from tests.support.data import data_file, model_path

PICTURE = saved(Image.fromarray(PIXELS))
REAL = PIXELS / 127.5 - 1
COLOURS = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0]])


def picture_input(shape=(1, 4, 6, 3), dtype=np.float32):
    return placeholder(np.zeros(shape, dtype))


def negative():
    return Graph([op("NEG", picture_input())])


def written(litejet, model, *flags, picture=PICTURE, name="out.png"):
    litejet("run", model, picture, *flags, "-o", litejet.folder / name)
    return np.array(Image.open(litejet.folder / name), int)


def test_public_segmenter_writes_a_mask(litejet):
    photo = data_file("images/astronaut.png")
    mask = written(litejet, model_path("selfie_segmentation_f16"), picture=photo)
    assert mask.shape == (512, 512)
    assert mask[80:140, 190:260].min() > 240  # the face
    assert mask[20:200, 350:500].max() < 15  # the wall


@pytest.mark.parametrize(
    ("name", "share"), [("LOGISTIC", 1 / (1 + np.exp(-REAL))), ("TANH", np.tanh(REAL) / 2 + 0.5)]
)
def test_last_op_gives_the_range(litejet, name, share):
    got = written(litejet, Graph([op(name, picture_input())]))
    np.testing.assert_allclose(got, 255 * share, atol=0.501)


def test_unknown_range_is_asked_for(litejet):
    path = litejet.folder / "out.png"
    assert "give --range" in litejet("run", negative(), PICTURE, "-o", path, status=5)["error"]
    assert not path.exists()
    np.testing.assert_array_equal(written(litejet, negative(), "--range", "-1,1"), 255 - PIXELS)
    np.testing.assert_array_equal(written(litejet, negative(), "--range", "1,-1"), PIXELS)
    for bad in ("1", "1,1", "0,1,2", "0,inf", "black,white"):
        assert litejet.attempt("run", negative(), "--range", bad).returncode == 2


@pytest.mark.parametrize(
    "scaling",
    [
        step("Normalization", means=[127.5], deviations=[127.5]),
        {"range": {"lowest": [-1], "highest": [1]}},
    ],
)
def test_declared_image(litejet, scaling):
    model = described(negative(), [], [content("Image") | scaling])
    np.testing.assert_array_equal(written(litejet, model), 255 - PIXELS)


@pytest.mark.parametrize(
    ("shape", "dtype", "axis"), [((1, 4, 6, 3), np.uint8, 2), ((1, 3, 4, 6), np.int8, 3)]
)
def test_bytes_are_pixels(litejet, shape, dtype, axis):
    mirror = Graph([op("REVERSE_V2", picture_input(shape, dtype), [axis])])
    np.testing.assert_array_equal(written(litejet, mirror), PIXELS[:, ::-1])


def test_jpeg(litejet):
    plain = saved(Image.new("RGB", (6, 4), (200, 90, 10)))
    got = written(litejet, negative(), "--range", "1,-1", picture=plain, name="out.JPG")
    assert Image.open(litejet.folder / "out.JPG").format == "JPEG"
    np.testing.assert_allclose(got, np.broadcast_to([200, 90, 10], got.shape), atol=3)


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (lambda x: op("ARG_MAX", x, 3, dtype=np.int32, output_type=np.int32), []),
        (lambda x: op("SOFTMAX", x, beta=1.0), []),
        (lambda x: op("ADD", x, 1.0), ["--classes"]),
        (lambda x: op("ADD", x, 1.0), ["--labels", b"red\ngreen\nblue"]),
    ],
    ids=["arg max", "softmax", "flag", "labels"],
)
def test_map_of_classes(litejet, make, flags):
    classes = np.array([[0, 1, 1], [2, 2, 2]]).repeat(2, 0).repeat(2, 1)
    large = classes.repeat(8, 0).repeat(8, 1)
    picture = saved(Image.fromarray(np.uint8(255 * np.eye(3)[large])))
    path = litejet.folder / "classes.png"
    answer = litejet("run", Graph([make(picture_input())]), picture, *flags, "-o", path)
    np.testing.assert_array_equal(Image.open(path), COLOURS[large])
    assert [(row["class"], round(row["percent"]), row["colour"]) for row in answer["areas"]] == [
        (2, 50, "#008000"),
        (1, 33, "#800000"),
        (0, 17, "#000000"),
    ]
    assert answer["areas"][0]["label"] == ("blue" if "--labels" in flags else None)


def test_folder_with_a_pictures_name_gets_arrays(litejet):
    folder = litejet.folder / "out.png"
    folder.mkdir()
    litejet("run", negative(), PICTURE, "-o", folder)
    np.testing.assert_allclose(np.load(folder / "0.npy")[0], -REAL, 1e-6)


def test_picture_is_not_written_over_its_input(litejet):
    path = litejet.file(PICTURE).rename(litejet.folder / "photo.png")
    answer = litejet("run", negative(), path, "--range", "0,1", "-o", path, status=5)
    assert "would destroy the input" in answer["error"]
    assert path.read_bytes() == PICTURE
