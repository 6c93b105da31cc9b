"""A detector's boxes, printed and drawn."""

import zipfile

import numpy as np
import pytest
from PIL import Image

from modelkit import Graph, constant, op, placeholder
from tests.command.metadata import content, described
from tests.command.test_input_files import saved
from tests.support.data import data_file, model_path
from tests.support.stock_ops import post_process

GREY = 128
PHOTO = saved(Image.new("RGB", (200, 100), (GREY,) * 3))
EDGES = ("left", "top", "right", "bottom")


def on_any_picture(*values):
    """Tensors with these values, which a picture of 20 rows and 10 columns does not change."""
    zero = op(
        "MUL", op("MEAN", placeholder(np.zeros((1, 20, 10, 3), np.float32)), [0, 1, 2, 3]), 0.0
    )
    return [op("ADD", zero, np.float32(value)) for value in values]


def ssd():
    """Of three classes, it finds the last at 0.9 and the first at 0.3. Its outputs are reversed."""
    scores = [[[0, 0, 0, 0.9], [0, 0.3, 0, 0]]]
    anchors = constant(np.float32([[0.6, 0.3, 0.4, 0.2], [0.2, 0.8, 0.2, 0.2]]))
    return Graph(post_process(*on_any_picture(np.zeros((1, 2, 4)), scores), anchors)[::-1])


def found(answer):
    return [(row["label"], *(row[edge] for edge in EDGES)) for row in answer["detections"]]


def test_public_ssd_finds_the_cat(litejet):
    model, path = model_path("ssd_mobilenet_v1_coco_uint8"), litejet.folder / "cat.png"
    photo, labels = data_file("images/chelsea_cat.png"), zipfile.ZipFile(model).read("labelmap.txt")
    answer = litejet("run", model, photo, "--labels", labels, "-o", path)
    (cat,) = answer["detections"]
    assert (cat["label"], answer["ops_on_cpu"]) == ("cat", 0)
    assert cat["score"] > 0.6
    assert [cat[edge] for edge in EDGES] == pytest.approx([0, 0, 415, 298], abs=10)
    assert Image.open(path).size == Image.open(photo).size


@pytest.mark.parametrize("labels", [b"ant\nbee\ncow\n", b"???\nant\nbee\ncow\n"])
def test_standard_detector_needs_no_metadata(litejet, labels):
    words = ["run", ssd(), PHOTO, "--labels", labels]
    cow, ant = ("cow", 40, 40, 80, 80), ("ant", 140, 10, 180, 30)
    assert found(litejet(*words)) == [cow]
    assert found(litejet(*words, "--threshold", 0)) == [cow, ant]
    assert found(litejet(*words, "--threshold", 0, "--top", 1)) == [cow]
    assert found(litejet(*words, "--threshold", 0.95)) == []


@pytest.mark.parametrize(("labels", "count"), [(b"ant\nbee", 2), (b"ant\nbee\ncow\ndog", 4)])
def test_labels_of_another_model_are_refused(litejet, labels, count):
    cause = f"it has {count} labels, one on each line, but the model detects 3 classes"
    litejet.assert_refuses(["run", ssd(), PHOTO, "--labels", labels], cause)


def test_box_and_caption_are_drawn(litejet):
    path = litejet.folder / "new" / "boxes.png"
    litejet("run", ssd(), PHOTO, "--labels", "ant\nbee\ncafé".encode(), "-o", path)
    pixels = np.array(Image.open(path))
    is_drawn = (pixels != GREY).any(axis=2)
    frame = np.zeros_like(is_drawn)
    frame[40:80, 40:80] = True
    frame[42:78, 42:78] = False
    np.testing.assert_array_equal(is_drawn[40:], frame[40:])
    assert not is_drawn[:28].any()
    assert (pixels[28:40, 40:] == 255).all(axis=2).sum() > 50


@pytest.mark.parametrize(
    ("properties", "row"),
    [
        ({"kind": "Edges"}, [0.2, 0.4, 0.5, 0.8]),
        ({"kind": "Edges", "order": [1, 0, 3, 2]}, [0.4, 0.2, 0.8, 0.5]),
        ({"kind": "Corner"}, [0.2, 0.4, 0.3, 0.4]),
        ({"kind": "Centre", "in_pixels": True}, [3.5, 12, 3, 8]),
    ],
)
def test_declared_boxes(litejet, properties, row):
    graph = Graph(on_any_picture([[0.9, 0.8]], [[row, row]], [1], [[1, 0]]))
    outputs = [
        {"name": "score"},
        {"name": "location"} | content("Boxes", **properties),
        {"name": "number of detections"},
        {"name": "category", "files": [{"name": "names", "kind": "ValueLabels"}]},
    ]
    model = described(graph, [], outputs, {"names": "ant\nbee"})
    assert found(litejet("run", model, PHOTO)) == [("bee", 40, 40, 100, 80)]


def test_outputs_that_only_look_like_a_detectors_are_not_read(litejet):
    graph = Graph(on_any_picture([[[0.2, 0.4, 0.5, 0.8]]], [[1]], [[0.9]], [1]))
    assert "detections" not in litejet("run", graph, PHOTO)
    path = litejet.folder / "boxes.png"
    assert "no output is known" in litejet("run", graph, PHOTO, "-o", path, status=5)["error"]
    assert not path.exists()
