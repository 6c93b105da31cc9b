import pytest

from modelkit import op
from tests.support.kinds import cases

SAMPLINGS = [
    pytest.param({"align_corners": False}, id="plain"),
    pytest.param({"align_corners": True}, id="align-corners"),
    pytest.param({"half_pixel_centers": True}, id="half-pixel"),
]


def resized(draw, name, options):
    x = draw.input(draw.image_shape())
    size = draw.pick([2 * n for n in x.shape[1:3]], draw.pair(1, 23), draw.pair(1, 23))
    return op(name, x, draw.setting(size), **options)


@cases(float32=3, f16=1, uint8=2, int8=2, int16=1)
@pytest.mark.parametrize("options", SAMPLINGS)
def test_resize_bilinear(draw, check, options):
    check(resized(draw, "RESIZE_BILINEAR", options))


@cases(float32=3, uint8=1, int8=1, int16=1)
@pytest.mark.parametrize(
    "options",
    [*SAMPLINGS, pytest.param({"align_corners": True, "half_pixel_centers": True}, id="both")],
)
def test_resize_nearest_neighbor(draw, check, options):
    check(resized(draw, "RESIZE_NEAREST_NEIGHBOR", options), limit=0)
