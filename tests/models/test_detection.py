"""The SSD finds the same things in the photos as on the CPU."""

import numpy as np
import pytest

from modelkit import Kernels, open_model, run
from tests.support.data import PHOTOS, model_feed, model_path
from tests.support.gpu import assert_whole

CONFIDENT = 0.5
SCORE_SLACK = 0.03
BOX_SLACK = 0.02  # of the picture's side


def detections(interpreter, feed):
    boxes, classes, scores, _count = run(interpreter, feed)
    return list(zip(boxes[0], classes[0], scores[0], strict=True))


def assert_found_again(found, others):
    confident = [(box, label, score) for box, label, score in found if score >= CONFIDENT]
    assert confident
    for box, label, score in confident:
        assert any(
            label == other_label
            and abs(score - other_score) <= SCORE_SLACK
            and np.abs(box - other_box).max() <= BOX_SLACK
            for other_box, other_label, other_score in others
        ), f"class {label} at {box}, score {score}, is not among {others}"


@pytest.mark.long
def test_boxes_match(gpu):
    model = model_path("ssd_mobilenet_v1_coco_uint8").read_bytes()
    interpreter, delegate = gpu.open(model)
    reference = open_model(model, Kernels.REFERENCE)
    for number in range(len(PHOTOS)):
        feed = model_feed(reference, number)
        got, want = detections(interpreter, feed), detections(reference, feed)
        assert_found_again(want, got)
        assert_found_again(got, want)
    assert_whole(delegate.report(), op_count=64)
