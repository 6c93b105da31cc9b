"""`litejet validate` passes each public model, and fails it when its last product is wrong."""

import pytest

from modelkit.cutting import layers_of
from tests.support.data import DATA, long, model_path
from tests.validation.support import FAULTY, NOT_STOCK

QUICK = {"kws_ds_cnn_int8", "micro_wake_word_okay_nabu_int8", "text_movie_review_f32"}
PRODUCTS = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"}


def shared_models():
    names = {path.stem for path in DATA.glob("models/*.tflite")} - NOT_STOCK - QUICK
    return [*sorted(QUICK), *map(long, sorted(names))]


@pytest.mark.parametrize("name", shared_models())
def test_passes_and_fails_when_corrupted(litejet, name):
    model = model_path(name)
    last = max(layer.index for layer in layers_of(model.read_bytes()) if layer.name in PRODUCTS)
    words = ["validate", model, "--precision", "f32"]
    sound = litejet(*words)
    assert sound["verdict"] == "ok"
    assert sound["ops_taken"] > sound["ops_on_cpu"]

    corrupted = litejet(*words, "--delegate-path", FAULTY, FAULT=f"corrupt {last}", status=1)
    assert (corrupted["verdict"], corrupted["first_difference"]["node"]) == ("differs", last)
    errors = [max(float(row["error"]) for row in run["outputs"]) for run in (sound, corrupted)]
    print(f"{name}: {sound['layers_checked']} layers, errors {errors}, {corrupted['reason']}")
