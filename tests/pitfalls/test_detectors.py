"""Detectors that end in the stock post-processing op."""

from modelkit import op
from tests.support.graphs import convolved
from tests.support.stock_ops import post_process

CLASSES = 3


def detections(draw, features):
    boxes = op("RESHAPE", convolved(draw, features, 4), [1, -1, 4])
    scores = op(
        "LOGISTIC", op("RESHAPE", convolved(draw, features, CLASSES + 1), [1, -1, CLASSES + 1])
    )
    anchors = draw.constant(boxes.shape[1:], (0.1, 0.9))
    return post_process(boxes, scores, anchors, max_detections=3, nms_iou_threshold=0.6)


def test_backbone_output_beside_the_detections(draw, check):
    x = draw.input([1, 6, 6, 8])
    features = op("ADD", convolved(draw, x, 8), x)
    check(features, *detections(draw, features))


def test_pyramid_upsampling_spelled_with_pack(draw, check):
    coarse = convolved(draw, draw.input([1, 3, 3, 8]), 8)
    wider = op("PACK", coarse, coarse, values_count=2, axis=3)
    taller = op("PACK", wider, wider, values_count=2, axis=2)
    features = op("ADD", op("RESHAPE", taller, [1, 6, 6, 8]), draw.input([1, 6, 6, 8]))
    check(*detections(draw, features))
