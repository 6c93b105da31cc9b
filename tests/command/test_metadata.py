"""What a model says of its own inputs and outputs."""

import numpy as np
import pytest
from PIL import Image

from modelkit import Graph, Quantization, op, placeholder
from tests.command.metadata import described, labelled, step, with_raw_metadata
from tests.command.test_input_files import PIXELS, saved
from tests.support.data import data_file, model_path
from tests.validation.support import copying

PICTURE, SHAPE = saved(Image.fromarray(PIXELS)), (1, 4, 6, 3)
MEANS, DEVIATIONS = [124, 116, 104], [58, 57, 56]
NORMALIZED = step("Normalization", means=MEANS, deviations=DEVIATIONS)
SCORES = np.float32([0.2, 0.1, 0.7])


def names(answer):
    return [row["label"] for row in answer["top"]]


def test_public_classifier_uses_its_own_labels(litejet):
    words = [model_path("mobilenet_v1_0_25_224_uint8"), data_file("images/chelsea_cat.png")]
    assert names(litejet("run", *words, "--top", 3)) == ["Egyptian cat", "tabby", "tiger cat"]


def test_mean_and_deviation_for_each_channel(litejet):
    def seen(model, *flags):
        return litejet.outputs(model, *flags, PICTURE)[0].reshape(PIXELS.shape)

    want = (PIXELS - np.float32(MEANS)) / DEVIATIONS
    flags = ["--mean", "124,116,104", "--std", "58,57,56"]
    np.testing.assert_allclose(seen(copying(SHAPE), *flags), want, 1e-6)
    declared = described(copying(SHAPE), [NORMALIZED])
    np.testing.assert_allclose(seen(declared), want, 1e-6)
    np.testing.assert_allclose(seen(declared, "--mean", 0), PIXELS / np.float32(DEVIATIONS), 1e-6)
    planes = litejet.outputs(copying((1, 3, 4, 6)), PICTURE, *flags)[0].reshape(3, 4, 6)
    np.testing.assert_allclose(planes, want.transpose(2, 0, 1), 1e-6)
    cause = "there are 2 means for 3 channels"
    litejet.assert_refuses(["run", copying(SHAPE), PICTURE, "--mean", "1,2"], cause)


def test_quantized_input_is_normalized_and_then_quantized(litejet):
    model = described(copying(SHAPE, np.int8, Quantization(1 / 64, -10)), [NORMALIZED])
    want = np.clip((PIXELS - np.float64(MEANS)) / DEVIATIONS * 64 - 10, -128, 127)
    np.testing.assert_allclose(litejet.outputs(model, PICTURE)[0][0], want.ravel(), atol=0.5)


def test_usual_quantized_input_gets_the_pixels_themselves(litejet):
    usual = step("Normalization", means=[127.5], deviations=[127.5])
    model = described(copying(SHAPE, np.uint8, Quantization(1 / 128, 128)), [usual])
    np.testing.assert_array_equal(litejet.outputs(model, PICTURE)[0][0], PIXELS.ravel())


def test_embed_keeps_a_mean_for_each_channel_and_the_labels(litejet):
    labels = {"names.txt": "\n".join(map(str, range(PIXELS.size)))}
    model = described(copying(SHAPE), [NORMALIZED], [labelled("names.txt")], labels)
    answer = litejet("embed", model, PICTURE, "-o", litejet.folder / "new.tflite")
    assert answer["stored_as"] == "tensors"
    best = ((PIXELS - np.float32(MEANS)) / DEVIATIONS).argmax()
    assert names(litejet("run", litejet.folder / "new.tflite", PICTURE))[0] == str(best)


def test_labels_and_threshold_give_way_to_flags(litejet):
    output = labelled("names.txt") | step("Threshold", score=0.15)
    model = described(copying((1, 3)), [], [output], {"names.txt": "a\r\nb\r\nc\r\n"})
    assert names(litejet("run", model, SCORES)) == ["c", "a"]
    flags = ["--labels", b"x\ny\nz", "--threshold", 0]
    assert names(litejet("run", model, SCORES, *flags)) == ["z", "x", "y"]


def test_each_head_has_its_labels(litejet):
    x = placeholder(SCORES[None])
    files = {"first": "a\nb\nc", "second": "x\ny\nz"}
    model = described(Graph([op("ABS", x), op("NEG", x)]), [], [*map(labelled, files)], files)
    answer = litejet("run", model, SCORES, "--top", 1)
    first, second = (output["name"] for output in answer["outputs"])
    assert [(row["output"], row["label"]) for row in answer["top"]] == [(first, "c"), (second, "y")]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda g: with_raw_metadata(g, b"\xff" * 32), "metadata is not used, since it is damaged"),
        (lambda g: described(g, [{}, {}]), "it describes 2 inputs"),
        (lambda g: described(g, [step("Normalization", means=[0], deviations=[0])]), "usable mean"),
        (lambda g: described(g, [], [labelled("lost.txt")]), "lost.txt is not used"),
    ],
)
def test_faulty_metadata_is_named_and_the_model_still_runs(litejet, make, said):
    child = litejet.attempt("run", make(copying((1, 3))), SCORES)
    assert (child.returncode, said in child.stderr) == (0, True), child.stderr
    assert "0.2 0.1 0.7" in child.stdout


def test_inspect_tells_what_is_declared(litejet):
    answer = litejet("inspect", described(copying(SHAPE), [NORMALIZED], [labelled("names.txt")]))
    assert answer["inputs"][0]["meaning"] == "mean 124,116,104; std 58,57,56"
    assert answer["outputs"][0]["meaning"] == "labels in the model's names.txt"
