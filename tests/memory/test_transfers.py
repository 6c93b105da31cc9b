"""Tensors large enough to cross to and from the device in pieces."""

import pytest

from modelkit import op
from tests.support.kinds import cases


@cases(float32=1)
@pytest.mark.parametrize("size", [150_001, 1_200_003])
def test_pieces_that_span_several_tensors(draw, check, size):
    small, large, other = draw.input([7]), draw.input([size]), draw.input([size // 3])
    check(op("NEG", other), op("NEG", small), op("NEG", large), limit=0)
