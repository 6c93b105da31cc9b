import pytest

from tests.hosting.isolation import STUB_CUDA


@pytest.fixture(params=["cuda", "opencl", "vulkan", "opengl"])
def driver(request, gpus):
    """For `isolated`: each back end under test, and the stub where CUDA is not one of them."""
    for gpu in gpus:
        if gpu.backend == request.param:
            return gpu
    if request.param == "cuda" and not request.config.option.backend:
        return STUB_CUDA
    pytest.skip(f"{request.param} is not under test")
