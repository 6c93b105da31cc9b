"""Detection and audio."""

import numpy as np

from tests.edges.judging import MIXED, ROUNDED, Tolerance
from tests.edges.recipes.book import recipe
from tests.support.stock_ops import distinct, mfcc, post_process, spectrogram, suppression

BOXES = 24
LEAST_SCORE = -1


def width_for(name):
    return 0.5 if name.endswith("V5") else None


@recipe("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", ROUNDED)
def suppression_of_any_boxes(draw, name):
    boxes = draw.edges([BOXES, 4], where=lambda values: ~(abs(values) < 1e-10) | (values == 0))
    return suppression(boxes, distinct(draw, [BOXES]), 8, 0.5, 0, width_for(name))


def in_stable_order(feed):
    """The CPU's order of equal scores is that of its C++ library's heap."""
    (scores,) = feed
    order = np.argsort(-scores, kind="stable")
    exists = scores[order] > LEAST_SCORE
    return [np.int32(order * exists), np.asarray(exists.sum(), np.int32)]


@recipe("NON_MAX_SUPPRESSION_V4", truth=in_stable_order)
def suppression_of_any_scores(draw, name):
    apart = np.float32([[i, 0, i + 1, 1] for i in range(BOXES)])
    return suppression(apart, draw.edges([BOXES]), BOXES, 0.5, LEAST_SCORE)


@recipe("TFLite_Detection_PostProcess", Tolerance(1e-5, 1e-6))
def detection(draw, name):
    offsets, anchors = draw.input([1, BOXES, 4]), draw.constant([BOXES, 4], (0.1, 0.6))
    if offsets.quantization:
        anchors = draw.frozen(draw.edges([BOXES, 4], where=lambda steps: steps >= 0))
    return post_process(offsets, draw.edges([1, BOXES, 4]), anchors, use_regular_nms=True)


@recipe("AudioSpectrogram", MIXED)
def magnitudes(draw, name):
    return spectrogram(draw.edges([40, 2]), 7, 5, is_squared=False)


@recipe("Mfcc", MIXED)
def cepstrum(draw, name):
    return mfcc(draw.edges([1, 6, 9]), [8000], 600, 1700, bands=2, coefficients=2)
