"""Every distinct layer of the quantized models, cut out and fed the CPU's own input.

A deep quantized network amplifies one rounding step, so a whole model allows no tight bound.
"""

import pytest

from modelkit import Kernels, open_model, run
from modelkit.cutting import layers_of
from tests.support.compare import assert_calls_agree
from tests.support.data import long, model_feed, model_path
from tests.support.gpu import assert_whole

pytestmark = pytest.mark.long_on_pocl

QUICK = ("resnet8_cifar10_int8", "kws_ds_cnn_small_int16")
OTHERS = (
    "anomaly_toycar_int8",
    "edsr_f32b5_int8",
    "kws_ds_cnn_int8",
    "lyra_soundstream_encoder_mixed",
    "micro_speech_lstm_int8",
    "micro_wake_word_okay_nabu_int8",
    "mobilenet_v1_0_25_224_uint8",
    "mobilenet_v1_0_75_192_uint8",
    "mobilenet_v1_1_0_224_uint8_embedding",
    "mobilenet_v2_1_0_224_int8",
    "mobilenet_v2_1_0_224_uint8",
    "mosaic_r4_uint8",
    "movenet_lightning_int8",
    "ssd_mobilenet_v1_coco_uint8",
    "yamnet_mixed",
)
LEFT_TO_THE_CPU = {
    *("CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"),
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
}


def distinct_layers(model):
    layers = (layer for layer in layers_of(model) if layer.name not in LEFT_TO_THE_CPU)
    return list({layer.form: layer for layer in layers if layer.inputs}.values())


def recorded_feeds(model, layers):
    """What each layer is given in two calls of the whole model on the CPU."""
    whole = open_model(model, experimental_preserve_all_tensors=True)
    feeds = [[] for _ in layers]
    for number in range(2):
        run(whole, model_feed(whole, number))
        for layer, calls in zip(layers, feeds, strict=True):
            calls.append([whole.get_tensor(tensor) for tensor in layer.inputs])
    return feeds


def assert_layer_agrees(gpu, layer, feeds):
    model = layer.alone()
    interpreter, delegate = gpu.open(model)
    # The reference kernels lack the version of this op that takes int8. It only moves bytes.
    kernels = Kernels.BUILTIN if layer.name == "DEPTH_TO_SPACE" else Kernels.REFERENCE
    reference = open_model(model, kernels)
    got, want = ([run(side, feed) for feed in feeds] for side in (interpreter, reference))
    outputs = reference.get_output_details()
    quantized = [place for place, y in enumerate(outputs) if y["quantization"][0]]
    assert_whole(delegate.report(), op_count=1)
    assert_calls_agree(got, want, quantized=quantized)


@pytest.mark.parametrize("name", [*QUICK, *map(long, OTHERS)])
def test_each_layer_is_within_one_step(gpu, name):
    model = model_path(name).read_bytes()
    layers = distinct_layers(model)
    assert layers
    for layer, feeds in zip(layers, recorded_feeds(model, layers), strict=True):
        print(f"node {layer.index}: {layer.form}")
        assert_layer_agrees(gpu, layer, feeds)
