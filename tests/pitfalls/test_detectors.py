"""Detectors that end in the stock post-processing op, which stays on the CPU."""

import numpy as np
from flatbuffers import flexbuffers

from modelkit import custom, op
from tests.support.graphs import convolved

POST_PROCESS = "TFLite_Detection_PostProcess"
CLASSES, DETECTIONS = 3, 5


def detections(draw, features):
    boxes = op("RESHAPE", convolved(draw, features, 4), [1, -1, 4])
    scores = op(
        "LOGISTIC", op("RESHAPE", convolved(draw, features, CLASSES + 1), [1, -1, CLASSES + 1])
    )
    options = {
        "max_detections": DETECTIONS,
        "max_classes_per_detection": 1,
        "num_classes": CLASSES,
        "nms_score_threshold": 0.1,
        "nms_iou_threshold": 0.6,
        **{f"{side}_scale": 10.0 for side in "xywh"},
    }
    shapes = ([1, DETECTIONS, 4], [1, DETECTIONS], [1, DETECTIONS], [1])
    return custom(
        POST_PROCESS,
        boxes,
        scores,
        draw.constant(boxes.shape[1:], (0.1, 0.9)),
        results=[np.zeros(shape, np.float32) for shape in shapes],
        options=bytes(flexbuffers.Dumps(options)),
    )


def test_backbone_output_beside_the_detections(draw, check):
    x = draw.input([1, 6, 6, 8])
    features = op("ADD", convolved(draw, x, 8), x)
    check(features, *detections(draw, features), on_cpu=[POST_PROCESS])


def test_pyramid_upsampling_spelled_with_pack(draw, check):
    coarse = convolved(draw, draw.input([1, 3, 3, 8]), 8)
    wider = op("PACK", coarse, coarse, values_count=2, axis=3)
    taller = op("PACK", wider, wider, values_count=2, axis=2)
    features = op("ADD", op("RESHAPE", taller, [1, 6, 6, 8]), draw.input([1, 6, 6, 8]))
    check(*detections(draw, features), on_cpu=[POST_PROCESS])
