"""Tensors large enough to cross to and from the device in pieces."""

import pytest

from modelkit import op
from tests.hosting import affine
from tests.hosting.isolation import STUB_CUDA, isolated
from tests.support.kinds import cases


@cases(float32=1)
@pytest.mark.parametrize("size", [150_001, 1_200_003])
def test_pieces_that_span_several_tensors(draw, check, size):
    small, large, other = draw.input([7]), draw.input([size]), draw.input([size // 3])
    check(op("NEG", other), op("NEG", small), op("NEG", large), limit=0)


def run_many_calls(gpu, size):
    interpreter, delegate = gpu.open(affine.model(size))
    for _ in range(30):
        affine.assert_runs(interpreter, size)
    assert delegate.report()["ops_taken"] == 2


@pytest.mark.parametrize("size", [8191, 8193, 65_537, 700_001])
def test_no_call_sees_a_piece_of_the_one_before(gpu, size):
    run_many_calls(gpu, size)


def test_launch_that_waits_for_its_kernels_does_not_starve_them_of_inputs(gpus):
    cuda = next((gpu for gpu in gpus if gpu.backend == "cuda"), None)
    if not cuda:
        pytest.skip("cuda is not under test")
    for size in (8193, 700_001):
        isolated(run_many_calls, cuda, size, seconds=60, CUDA_LAUNCH_BLOCKING="1")


def test_ferries_on_the_stub():
    isolated(run_many_calls, STUB_CUDA, 700_001)
