"""Suppression, and the stock runtime's custom ops."""

import numpy as np
from flatbuffers import flexbuffers

from modelkit import Graph, custom, multi, open_model, run, serialize


def stock_op(name, operands, outputs, options):
    """A custom op with float results, whose examples come from the CPU's kernel."""
    results = [np.zeros((), np.float32)] * outputs
    results = custom(name, *operands, results=results, options=bytes(flexbuffers.Dumps(options)))
    graph = Graph(results)
    values = run(open_model(serialize(graph)), [x.value for x in graph.inputs])
    for result, value in zip(results, values, strict=True):
        result.value = value
    return list(results)


def corners(draw, count, side=0.3):
    """Boxes that often overlap, with their corners in any order."""

    def sample(shape):
        first = draw.values([shape[0], 2], (0, 1))
        return np.hstack([first, first + draw.values(first.shape, (-side, side))])

    return draw.sampled([count, 4], sample)


def distinct(draw, shape, span=(0, 1)):
    """No two of its values are equal."""

    def sample(shape):
        steps = np.linspace(*span, np.prod(shape), dtype=np.float32)
        return draw.rng.permutation(steps).reshape(shape)

    return draw.sampled(shape, sample)


def suppression(boxes, scores, count, overlap, least, width=None):
    settings = [np.float32(x) if np.isscalar(x) else x for x in (overlap, least, width)]
    if width is None:
        name, settings, outputs = "NON_MAX_SUPPRESSION_V4", settings[:2], [np.int32] * 2
    else:
        name, outputs = "NON_MAX_SUPPRESSION_V5", [np.int32, np.float32, np.int32]
    return multi(name, boxes, scores, count, *settings, outputs=outputs)


def post_process(boxes, scores, anchors, **options):
    options = {
        "max_detections": 10,
        "max_classes_per_detection": 1,
        "num_classes": scores.shape[2] - 1,
        "nms_score_threshold": 0.1,
        "nms_iou_threshold": 0.4,
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
        **options,
    }
    return stock_op("TFLite_Detection_PostProcess", [boxes, scores, anchors], 4, options)


def spectrogram(sound, size, stride, is_squared=True):
    options = {"window_size": size, "stride": stride, "magnitude_squared": is_squared}
    return stock_op("AudioSpectrogram", [sound], 1, options)[0]


def mfcc(power, rate, lowest=20, highest=4000, bands=40, coefficients=13):
    options = {"lower_frequency_limit": lowest, "upper_frequency_limit": highest}
    options |= {"filterbank_channel_count": bands, "dct_coefficient_count": coefficients}
    return stock_op("Mfcc", [power, rate], 1, options)[0]
