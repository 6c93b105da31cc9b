"""Validation that a model carries: reading the stock format, and writing it."""

import io
import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from modelkit import Graph, Quantization, op, open_model, placeholder, run, serialize
from modelkit.writer import pack
from tests.support.data import DATA, PHOTOS, data_file, long, model_feed, model_path
from tests.validation.stock import jpeg, set_input, string_tensor, unpack, with_validation
from tests.validation.support import FAULTY, NOT_STOCK, convolutions, dense_layers

GREYS = (40, 128, 200)
QUICK = {"resnet8_cifar10_f32", "dtln_1_f32", "micro_wake_word_okay_nabu_int8", "mnist_lstm_f32"}


@pytest.mark.parametrize("has_goldens", [True, False])
def test_stock_format(litejet, has_goldens):
    model = with_validation(convolutions(), GREYS)
    if not has_goldens:
        set_input(model, 0, b"")
    answer = litejet("validate", pack(model))
    assert (answer["ok"], answer["samples"], answer["ops_taken"]) == (True, 3, 2)
    assert list(answer["metrics"]) == ["mse"]


def test_every_sample_counts(litejet):
    last_is_off = np.float32([0, 0, 0.5]).reshape(3, 1, 1, 1)
    model = with_validation(convolutions(), GREYS, lambda goldens: goldens + last_is_off)
    answer = litejet("validate", pack(model), status=1)
    np.testing.assert_allclose(answer["metrics"]["mse"], [0, 0, 0.25], atol=1e-5)
    assert answer["first_difference"] is None


def keep(field, count):
    def change(model):
        entry = model.subgraphs[1]
        setattr(entry, field, getattr(entry, field)[len(getattr(entry, field)) - count :])

    return change


def with_pictures(*files):
    return lambda model: set_input(model, 1, string_tensor(files))


def with_one_golden(model):
    entry = model.subgraphs[1]
    entry.tensors[entry.inputs[0]].shape = [1, 8, 8, 3]
    set_input(model, 0, bytes(8 * 8 * 3 * 4))


@pytest.mark.parametrize(
    ("damage", "status", "cause"),
    [
        (lambda model: setattr(model.subgraphs[1], "name", "x"), 1006, "no subgraph named"),
        (keep("inputs", 0), 1011, "has no inputs"),
        (keep("inputs", 1), 1011, "lacks a golden input"),
        (keep("outputs", 1), 1012, "has no metrics"),
        (with_one_golden, 1013, "goldens of output 0 have 768 bytes"),
        (lambda model: set_input(model, 1, b""), 1015, "holds no samples"),
        (with_pictures(b"a", b"b"), 1015, "2 pictures for 3 samples"),
        (with_pictures(b"a", b"b", b"c"), 1015, "picture 0 is not a JPEG"),
        (with_pictures(*[jpeg(np.zeros((9, 8), np.uint8))] * 3), 1015, "picture 0 is 8x9"),
        (keep("operators", 1), 1016, "never calls the model"),
        (keep("operators", 3), 1016, "has no value"),
    ],
)
def test_damaged_validation(litejet, damage, status, cause):
    model = with_validation(convolutions(), GREYS)
    damage(model)
    answer = litejet("validate", pack(model), status=4 if status == 1015 else 5)
    assert answer["status"] == status
    assert cause in answer["error"]


def test_embed_writes_the_stock_format(litejet):
    photos = [data_file(f"images/{name}") for name in PHOTOS]
    model = unpack(litejet.embedded(convolutions(), *photos))
    assert [graph.name for graph in model.subgraphs[1:]] == [
        b"VALIDATION:main",
        b"VALIDATION:metrics",
    ]
    entry = model.subgraphs[1]
    names = [model.operatorCodes[node.opcodeIndex].customCode for node in entry.operators]
    assert names == [b"validation/decode_jpeg", None, b"validation/call", b"validation/call"]
    assert [entry.tensors[i].name for i in entry.outputs[1:]] == [b"metrics/error", b"metrics/ok"]
    golden, files = (model.buffers[entry.tensors[i].buffer].data for i in entry.inputs)
    count, start, end = files[:12].view(np.int32)
    first = np.asarray(Image.open(io.BytesIO(files[start:end].tobytes())), np.float32)
    (want,) = run(open_model(serialize(convolutions())), [(first[None] - 128) / np.float32(127.5)])
    assert count == 3
    # JPEG decoders differ by a level or two.
    np.testing.assert_allclose(golden.view(np.float32)[: want.size], want.ravel(), atol=0.05)


def test_embedded_metrics_can_fail(litejet):
    model = litejet.embedded(convolutions())
    assert litejet("validate", model, "--precision", "f16")["ok"]
    answer = litejet("validate", model, "--delegate-path", FAULTY, FAULT="corrupt 1", status=1)
    assert answer["first_difference"]["node"] == 1
    for strict in (["--precision", "f32"], ["--max-error", "1e-6"]):
        model = litejet.embedded(convolutions(), *strict)
        litejet("validate", model, "--precision", "f16", status=1)
    words = ["validate", litejet.embedded(dense_layers()), "--delegate-path", FAULTY]
    assert "own metrics" in litejet(*words, FAULT="poison 1", status=1)["reason"]


@pytest.mark.parametrize("wrong", [None, 0, 1, 2])
def test_embedded_metrics_hold_each_kind_of_output(litejet, wrong):
    x = placeholder(np.zeros((1, 6, 5), np.float32))
    quantized = op("QUANTIZE", x, dtype=np.int8, quantization=Quantization(0.01, 0))
    indices = op("ARG_MAX", x, 2, dtype=np.int32, output_type=np.int32)
    model = unpack(litejet.embedded(Graph([op("SUM", x, [0, 1, 2]), quantized, indices])))
    if wrong is not None:
        entry = model.subgraphs[1]
        golden = model.buffers[entry.tensors[entry.inputs[wrong]].buffer]
        golden.data = np.zeros_like(golden.data)
    litejet("validate", pack(model), status=int(wrong is not None))


def test_embed_keeps_signatures_and_appended_files(litejet):
    archive = io.BytesIO(serialize({"first": convolutions(1), "second": convolutions(2)}))
    with zipfile.ZipFile(archive, "a") as files:
        files.writestr("labels.txt", "cat\ndog\n")
    embedded = litejet.embedded(archive.getvalue())
    assert zipfile.ZipFile(io.BytesIO(embedded)).read("labels.txt") == b"cat\ndog\n"
    assert list(Interpreter(model_content=embedded).get_signature_list()) == ["first", "second"]
    assert litejet("validate", embedded)["ok"]
    again = ["embed", embedded, "-o", litejet.folder / "again"]
    litejet.assert_refuses(again, "carries validation already", 5, 1016)


def test_weights_that_follow_the_flatbuffer(litejet):
    original = serialize(convolutions())
    model, start = unpack(original), 4096
    weights = model.buffers[1].data.tobytes()
    model.buffers[1].data, model.buffers[1].offset, model.buffers[1].size = (
        None,
        start,
        len(weights),
    )
    split = pack(model).ljust(start, b"\0") + weights
    x = np.ones((1, 8, 8, 3), np.float32)
    (want,) = run(open_model(original), [x])
    np.testing.assert_array_equal(run(open_model(litejet.embedded(split)), [x])[0], want)
    np.testing.assert_allclose(litejet.outputs(split, x)[0], want, atol=1e-5)
    litejet.assert_refuses(["run", split[:-1]], "cut short", 3, 1017)


def shared_models():
    names = {path.stem for path in DATA.glob("models/*.tflite")} - NOT_STOCK - QUICK
    return [*sorted(QUICK), *map(long, sorted(names))]


@pytest.mark.parametrize("name", shared_models())
def test_public_model_is_the_same_after_embed(litejet, name):
    original = model_path(name).read_bytes()
    before = open_model(original)
    shape, *others = (detail["shape_signature"] for detail in before.get_input_details())
    takes_photo = not others and len(shape) == 4 and shape[3] == 3 and shape[1] > 0
    embedded = litejet.embedded(original, *[data_file(f"images/{PHOTOS[0]}")] * int(takes_photo))
    assert embedded.endswith(original)
    after = open_model(embedded)
    for number in range(2):
        feed = [x % 100 if x.dtype == np.int32 else x for x in model_feed(before, number)]
        for got, want in zip(run(after, feed), run(before, feed), strict=True):
            np.testing.assert_array_equal(got, want)
