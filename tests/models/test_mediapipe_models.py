"""MediaPipe's models with custom ops, which the stock runtime cannot run by itself.

The reference runs one layer at a time: builtin ops on the CPU kernels, custom ops in NumPy.
"""

import numpy as np
import pytest
from PIL import Image

from modelkit import open_model, run
from modelkit.cutting import layers_of, with_outputs
from tests.support.compare import assert_agrees
from tests.support.custom_ops import REFERENCES, max_unpooling_2d
from tests.support.data import data_file, model_feed, model_path
from tests.support.gpu import assert_whole

POOLING = "MaxPoolingWithArgmax2D"
LIMIT = 1e-4
FACE = (115, 65, 415, 365)
TURN = 15
CENTRE = 96 + 96j
PUPILS = np.array([69 + 81j, 124.5 + 79j])  # in the upright face; model-labelled, from the picture


def run_layer(layer, values):
    if layer.name not in REFERENCES:
        return run(open_model(layer.alone()), [values[tensor] for tensor in layer.inputs])
    operands = [values[t] if t in values else layer.constant(t) for t in layer.operands]
    return REFERENCES[layer.name](layer.custom_options, *operands)


def assert_positions_hold_maxima(layer, values):
    x, maxima, positions = (values[tensor] for tensor in (*layer.inputs, *layer.outputs))
    [placed] = max_unpooling_2d(layer.custom_options, maxima, positions)
    [chosen] = max_unpooling_2d(layer.custom_options, np.ones_like(maxima), positions)
    assert chosen.sum() == maxima.size
    assert_agrees(chosen * x, placed, LIMIT)


@pytest.mark.long
@pytest.mark.parametrize("name", ["selfie_segmentation_f16", "hair_segmentation_f32"])
def test_segmenter_agrees_with_the_reference(gpu, name):
    """Rounding decides near ties in a pooling window, so the reference checks the delegate's
    choices and then follows them."""
    model = model_path(name).read_bytes()
    layers = list(layers_of(model))
    choices = [layer.outputs[1] for layer in layers if layer.name == POOLING]
    interpreter, delegate = gpu.open(with_outputs(model, choices))
    [image], [mask, *_] = interpreter.get_input_details(), interpreter.get_output_details()

    for number in range(2):
        feed = model_feed(interpreter, number)
        got, *positions = run(interpreter, feed)
        values = {image["index"]: feed[0]}
        for layer in layers:
            values.update(zip(layer.outputs, run_layer(layer, values), strict=True))
            if layer.name == POOLING:
                values[layer.outputs[1]] = positions.pop(0)
                assert_positions_hold_maxima(layer, values)
        assert_agrees(got, values[mask["index"]], LIMIT)

        # Both photos show a person, with hair, against a background.
        person = got[0, ..., 0] > 0.5 if got.shape[3] == 1 else got[0].argmax(-1) == 1
        assert 0.002 < person.mean() < 0.8

    assert_whole(delegate.report(), len(layers))
    assert delegate.report()["partitions"] == 1


@pytest.mark.long
def test_face_mesh_with_attention_agrees_with_the_reference(gpu):
    model = model_path("face_landmark_attention_f16").read_bytes()
    layers = list(layers_of(model))
    interpreter, delegate = gpu.open(model)
    with Image.open(data_file("images/grace_hopper.jpg")) as photo:
        face = np.float32([photo.resize((192, 192), box=FACE).rotate(TURN)]) / 255
    values = {interpreter.get_input_details()[0]["index"]: face}
    for layer in layers:
        values.update(zip(layer.outputs, run_layer(layer, values), strict=True))
    outputs = {}
    for detail, got in zip(interpreter.get_output_details(), run(interpreter, [face]), strict=True):
        assert_agrees(got, values[detail["index"]], LIMIT)
        outputs[detail["name"]] = got
    assert_whole(delegate.report(), len(layers))
    assert delegate.report()["partitions"] == 1

    # The irises come from crops, so they are found only if the ops mean what they did in training.
    irises = [complex(*outputs[f"output_{side}_iris"].flat[:2]) for side in ("left", "right")]
    upright = (np.array(irises) - CENTRE) * np.exp(1j * np.radians(TURN)) + CENTRE
    assert upright == pytest.approx(PUPILS, abs=1.5)
