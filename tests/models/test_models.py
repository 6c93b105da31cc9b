"""Whole public models, checked from outside by judge.py."""

import litejet
import numpy as np
import pytest

from modelkit import run
from tests.support.data import DATA, MILITARY_UNIFORM, data_file, long, model_feed, model_path
from tests.support.gpu import assert_whole
from tests.support.process import assert_succeeded, run_python

QUICK = {
    ("resnet8_cifar10_f32", "f32"),
    ("resnet8_cifar10_f32", "f16"),
    ("resnet8_cifar10_int8", "f32"),
    ("blazeface_short_range_f16", "f32"),
    ("kws_ds_cnn_dynamic_range", "f32"),
    ("mnist_lstm_f32", "f32"),
}
# The stock runtime has no kernels for their custom ops; test_mediapipe_models.py covers them.
CANNOT_BE_JUDGED = {
    "selfie_segmentation_f16",
    "hair_segmentation_f32",
    "face_landmark_attention_f16",
}
ALSO_IN_16_BITS = ("mobilenet_", "resnet8_", "blazeface_short_range")


def judged_runs():
    names = {path.stem for path in DATA.glob("models/*.tflite")} - CANNOT_BE_JUDGED
    runs = {
        (name, precision)
        for name in names
        for precision in (("f32", "mixed", "f16") if name.startswith(ALSO_IN_16_BITS) else ["f32"])
    }
    return [*sorted(QUICK), *(long(*run) for run in sorted(runs - QUICK))]


def assert_judged_whole(gpu, path, precision="f32"):
    flags = [f"-o{key}={value}" for key, value in gpu.options(precision=precision).items()]
    flags += ["--whole", *["--half"] * (precision != "f32")]
    assert_succeeded(run_python(data_file("tools/judge.py"), litejet.library_path(), path, *flags))


@pytest.mark.parametrize(("name", "precision"), judged_runs())
def test_model_runs_whole_and_agrees(gpu, name, precision):
    assert_judged_whole(gpu, model_path(name), precision)


@pytest.mark.long_on_pocl
@pytest.mark.parametrize("name", sorted(path.stem for path in DATA.glob("cases/*.tflite")))
def test_reported_case_runs_whole_and_agrees(gpu, name):
    assert_judged_whole(gpu, data_file(f"cases/{name}.tflite"))


@pytest.mark.long_on_pocl
@pytest.mark.parametrize("name", ["mobilenet_v1_0_75_192_uint8", "mobilenet_v2_1_0_224_uint8"])
def test_grace_hopper_wears_a_uniform(gpu, name):
    interpreter, delegate = gpu.open(model_path(name).read_bytes())
    [scores] = run(interpreter, model_feed(interpreter, 0))
    assert_whole(delegate.report(), op_count=31)
    assert MILITARY_UNIFORM in np.argsort(scores[0])[-3:]
