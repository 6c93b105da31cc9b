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


@pytest.fixture
def by_name(gpus):
    def find(backend):
        found = [gpu for gpu in gpus if gpu.backend == backend]
        return found[0] if found else pytest.skip(f"{backend} is not under test")

    return find


@pytest.fixture
def software(by_name):
    def find(backend):
        gpu = by_name(backend)
        return gpu if gpu.software else pytest.skip("there is a GPU")

    return find
