"""Suppression, alone and as the end of an SSD."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from tests.support.gpu import open_reference
from tests.support.graphs import dense
from tests.support.kinds import cases
from tests.support.stock_ops import corners, distinct, post_process, suppression

# From one box to more than any device holds in registers.
COUNTS = (1, 7, 100, *(pytest.param(n, marks=pytest.mark.not_simulated) for n in (1917, 9001)))


@pytest.fixture
def check(check, draw):
    """A count is exact, so it needs no more calls than the lists beside it."""

    def in_four_calls(*outputs, **options):
        check(*outputs, feeds=[draw.feed(Graph(outputs)) for _ in range(4)], **options)

    return in_four_calls


@cases(float32=2)
@pytest.mark.parametrize("boxes", COUNTS)
def test_suppression(draw, check, boxes):
    overlap, least = (draw.operand([], span) for span in ((0.05, 0.6), (-0.5, 0.9)))
    count = draw.setting(draw.pick(1, 10, 70))
    check(*suppression(corners(draw, boxes), distinct(draw, [boxes]), count, overlap, least))


@cases(float32=2)
@pytest.mark.parametrize("boxes", COUNTS)
def test_soft_suppression(draw, check, boxes):
    width = draw.pick(draw.operand([], (0.1, 1)), 0.5)
    overlap, least = draw.pick(0.3, 1.0), draw.pick(0.0, 0.4)
    check(
        *suppression(corners(draw, boxes, 0.8), distinct(draw, [boxes]), 20, overlap, least, width)
    )


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("boxes", [7, 2000])
def test_so_few_picks_that_a_compiler_unrolls_them(draw, check, boxes, count):
    least = draw.input([], (0.7, 1.1))
    check(*suppression(corners(draw, boxes), distinct(draw, [boxes]), count, 0.2, least))


def test_soft_suppression_of_no_width_is_hard(draw, check):
    width = draw.sampled([], lambda _: np.float32(0))
    check(*suppression(corners(draw, 50), distinct(draw, [50]), 60, 0.2, 0.1, width), limit=0)


def test_soft_suppression_of_negative_scores(draw, check):
    scores = distinct(draw, [30], (-2, 1))
    check(*suppression(corners(draw, 30, 0.8), scores, 40, 0.6, -np.inf, 0.3))


@pytest.mark.not_simulated
@pytest.mark.parametrize("width", [None, 0.01])
def test_best_boxes_that_hide_each_other(draw, check, width):
    """Most picks are far down the order of the scores."""
    boxes = corners(draw, 9001).value
    boxes[:6000] = draw.values([6000, 4], (0, 0.01)) + np.float32([0, 0, 1, 1])
    given = draw.sampled(boxes.shape, lambda _: boxes)
    scores = draw.sampled([9001], lambda _: np.linspace(1, 0.1, 9001, dtype=np.float32))
    check(*suppression(given, scores, 20, 0.99 if width else 0.5, 0.0, width))


@pytest.mark.long
def test_as_many_picks_as_boxes(draw, check):
    check(*suppression(corners(draw, 3000, 0.1), distinct(draw, [3000]), 3000, 0.3, 0.0))


@pytest.mark.parametrize(
    ("boxes", "overlap"),
    [
        pytest.param([[0, 0, 1, 1], [0, 0, 1, 2], [5, 5, 6, 6]], 0.5, id="just the threshold"),
        pytest.param([[0, 0, 1, 1], [2, 2, 2, 3], [5, 5, 6, 6]], 0.5, id="an empty box repeats"),
        pytest.param([[0, 0, 1, 1], [0, 0, 1, 2], [5, 5, 6, 6]], 1.5, id="none is removed"),
        pytest.param([[0, 0, 1, 1], [2, 2, 3, 3], [5, 5, 6, 6]], 0.0, id="all are removed"),
    ],
)
def test_overlaps_at_the_edge(draw, check, boxes, overlap):
    given = draw.sampled([3, 4], lambda _: np.float32(boxes))
    check(*suppression(given, distinct(draw, [3], (1, 2)), 5, overlap, 0.0))


@pytest.mark.parametrize(("boxes", "count"), [(0, 4), (4, 0)])
def test_nothing_to_pick(draw, gpu, boxes, count):
    graph = Graph(suppression(corners(draw, boxes), distinct(draw, [boxes]), count, 0.5, 0.0))
    interpreter, delegate = gpu.open(graph)
    picks, found = run(interpreter, draw.feed(graph))
    assert (picks.tolist(), found) == ([0] * count, 0)
    assert delegate.report()["ops_taken"] == 1


def test_negative_width_fails_that_call(draw, gpu):
    width = draw.input([], (0.1, 1))
    graph = Graph(suppression(corners(draw, 9), distinct(draw, [9]), 3, 0.5, 0.0, width))
    interpreter, _delegate = gpu.open(graph)
    feed = draw.feed(graph)
    with pytest.raises(RuntimeError, match="width of its soft suppression is negative"):
        run(interpreter, [-x if x.ndim == 0 else x for x in feed])
    np.testing.assert_array_equal(run(interpreter, feed)[0], run(open_reference(graph), feed)[0])


@cases(f16=1)
def test_scores_keep_their_precision(draw, check):
    """In 16 bits, all of them would be equal."""
    level = op("REDUCE_MAX", op("ABS", dense(draw, draw.input([3, 32]), 32)), [0, 1])
    scores = op("MUL", level, draw.frozen(distinct(draw, [40], (1, 1.0002))))
    check(*suppression(corners(draw, 40), scores, 10, 0.5, 0.0))


def zeroed_past_the_count(graph, per_detection, classes):
    """The CPU's fast form leaves the other places as it finds them."""
    reference = open_reference(graph)

    def answer(feed):
        *lists, count = run(reference, feed)
        detection, rank = np.divmod(np.arange(lists[1].shape[1]), per_detection)
        for values in lists:
            values[0, (detection >= count) | (rank >= classes)] = 0
        return [*lists, count]

    return answer


def detector_inputs(draw, classes):
    """Quantized scores have many ties."""
    count = draw.pick(6, 200, 900)
    return (
        draw.input([1, count, draw.pick(4, 4, 10)]),
        draw.input([1, count, classes + draw.integer(0, 1)], (0, 1)),
        draw.operand([count, 4], (0.1, 0.6)),
    )


@cases(float32=6, uint8=6, f16=1)
def test_fast_detection(draw, check):
    classes = draw.pick(1, 2, 20, 90)
    # The CPU's order of equal classes is undefined, where it takes more than one.
    per_detection = 1 if draw.kind.quantized else draw.pick(1, 3)
    outputs = post_process(
        *detector_inputs(draw, classes),
        num_classes=classes,
        max_detections=draw.pick(1, 10, 100),
        max_classes_per_detection=per_detection,
        nms_score_threshold=draw.pick(0.0, 0.9),
    )
    check(
        *outputs,
        reference=zeroed_past_the_count(Graph(outputs), per_detection, classes),
        limit=1e-5,
    )


@cases(float32=5, uint8=5)
def test_regular_detection(draw, check):
    classes = draw.pick(1, 2, 20)
    options = draw.pick({}, {"detections_per_class": draw.integer(1, 4)})
    outputs = post_process(
        *detector_inputs(draw, classes),
        use_regular_nms=True,
        num_classes=classes,
        max_detections=draw.pick(1, 10, 40),
        nms_score_threshold=draw.pick(0.0, 0.9),
        **options,
    )
    check(*outputs)


@pytest.mark.parametrize("is_regular", [False, True])
def test_detection_keeps_what_just_meets_its_thresholds(draw, check, is_regular):
    anchors = np.float32([[1, 1, 2, 2], [1, 2, 2, 4], [9, 9, 0, 0], [20, 20, 1, 1]])
    offsets = draw.sampled([1, 4, 4], lambda shape: np.zeros(shape, np.float32))
    scores = draw.sampled([1, 4, 2], lambda _: np.float32([[[0, 1], [0, 1], [0, 1], [1, 0]]]))
    options = {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.5, "use_regular_nms": is_regular}
    outputs = post_process(offsets, scores, anchors, max_detections=4, **options)
    assert outputs[3].value == 4
    check(*outputs)
