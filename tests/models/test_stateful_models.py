"""Streaming and recurrent models over consecutive calls."""

import numpy as np
import pytest

from modelkit import Kernels, open_model, run
from modelkit.cutting import layers_of, with_outputs
from tests.support.compare import relative_error
from tests.support.data import long, model_feed, model_path
from tests.support.gpu import declined_ops

CALLS, CALLS_AFTER_RESET = 50, 6
FLOAT_LIMIT, QUANTIZED_LIMIT = 1e-4, 5e-2


def with_features(model):
    """Exposes the last dense layer's input, since noise barely moves a classifier's scores."""
    dense = [layer for layer in layers_of(model) if layer.name == "FULLY_CONNECTED"]
    return with_outputs(model, [layer.inputs[0] for layer in dense[-1:]])


def calls_around_a_reset(interpreter, feeds):
    for number, feed in enumerate(feeds):
        if number == CALLS:
            interpreter.reset_all_variables()
        yield run(interpreter, feed)


def worst_error(got, want, outputs):
    errors = []
    for place, detail in enumerate(outputs):
        zero_point = detail["quantization"][1]
        pair = (
            np.array([call[place] for call in side], float) - zero_point for side in (got, want)
        )
        errors.append(relative_error(*pair))
    return np.max(errors)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("mnist_lstm_f32", FLOAT_LIMIT),
        ("micro_speech_lstm_int8", QUANTIZED_LIMIT),
        ("micro_wake_word_okay_nabu_int8", QUANTIZED_LIMIT),
        long("lyra_soundstream_encoder_mixed", QUANTIZED_LIMIT),
    ],
)
def test_state_carries_over(gpu, name, limit):
    model = with_features(model_path(name).read_bytes())
    interpreter, delegate = gpu.open(model)
    reference = open_model(model, Kernels.REFERENCE)
    feeds = [model_feed(reference, number) for number in range(CALLS + CALLS_AFTER_RESET)]
    got, want = (list(calls_around_a_reset(side, feeds)) for side in (interpreter, reference))
    forgetful = [run(open_model(model, Kernels.REFERENCE), feed) for feed in feeds]

    outputs = reference.get_output_details()
    assert not declined_ops(delegate.report())
    assert delegate.report()["ops_taken"] > 0
    assert worst_error(got[:CALLS], want[:CALLS], outputs) <= limit
    assert worst_error(got[CALLS:], want[CALLS:], outputs) <= limit
    assert worst_error(forgetful, want, outputs) > 2 * limit
