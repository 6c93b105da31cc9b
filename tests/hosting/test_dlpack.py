"""Binding DLPack tensors from Python."""

import ctypes
import statistics
import time

import numpy as np
import pytest
from litejet._dlpack import Tensor

from bench.networks import network_path
from modelkit import Graph, op, placeholder, run, serialize
from tests.hosting import affine
from tests.hosting.applications import DeviceArray, application_on
from tests.hosting.binding import indices
from tests.hosting.isolation import isolated
from tests.support.gpu import assert_whole

CUDA, FLOAT, BFLOAT = 2, 2, 4
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
CAPSULE_NAME = b"dltensor"

only_cuda = pytest.mark.parametrize("driver", ["cuda"], indirect=True)


class Exporter:
    """Offers a CUDA buffer through DLPack, with any of the description replaced."""

    def __init__(self, array, shape=(affine.SIZE,), strides=None, **fields):
        sizes = ctypes.c_int64 * len(shape)
        own = {"data": array.handle, "device_type": CUDA, "kind": FLOAT, "bits": 32, "lanes": 1}
        strides = strides and sizes(*strides)
        self.tensor = Tensor(rank=len(shape), shape=sizes(*shape), strides=strides, **own | fields)

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, stream):
        return new_capsule(ctypes.addressof(self.tensor), CAPSULE_NAME, None)


def bind_exporters(gpu):
    interpreter, delegate = affine.opened(gpu)
    source, target = indices(interpreter)
    x = DeviceArray(application_on(gpu), affine.fresh_input(65))
    y = DeviceArray(application_on(gpu), affine.fresh_input())
    delegate.bind(target, Exporter(y, strides=[1]))
    for skipped in (0, 1, 0):
        delegate.bind(source, Exporter(x, byte_offset=4 * skipped))
        interpreter.invoke()
        affine.assert_right(y.read(), x.read()[skipped:][: affine.SIZE])

    causes = {
        "not contiguous": Exporter(x, strides=[2]),
        "is float32, and its buffer float16": Exporter(x, bits=16),
        "no delegated tensor has this type": Exporter(x, kind=BFLOAT, bits=16),
        r"has shape \[64\]": Exporter(x, shape=[1, 64], strides=[999, 1]),
        "not on a CUDA device": affine.fresh_input(),
        "not to the memory of a CUDA device": Exporter(x, data=ctypes.addressof(ctypes.c_int())),
    }
    for cause, tensor in causes.items():
        with pytest.raises(ValueError, match=cause):
            delegate.bind(source, tensor)
    with pytest.raises(TypeError, match="list is not a DLPack tensor"):
        delegate.bind(source, [1.0])
    for index in (source, target):
        delegate.bind(index, None)
    affine.assert_runs(interpreter)


@only_cuda
def test_any_exporter(driver):
    isolated(bind_exporters, driver)


def bind_in_signatures(gpu):
    def graph():
        return Graph([op("ADD", op("MUL", placeholder(affine.fresh_input()), 2.0), 1.0)])

    interpreter, delegate = gpu.open(serialize({"first": graph(), "second": graph()}))
    first, second = map(interpreter.get_signature_runner, ("first", "second"))
    bound, given = DeviceArray(application_on(gpu), affine.fresh_input()), affine.fresh_input()
    delegate.bind(second.get_input_details()["x0"]["index"], Exporter(bound), signature=second)
    affine.assert_right(second(x0=given)["y0"], bound.read())
    affine.assert_right(first(x0=given)["y0"], given)
    assert_whole(delegate.report(), op_count=4)


@only_cuda
def test_tensor_of_a_signature(driver):
    isolated(bind_in_signatures, driver)


@pytest.fixture
def torch(driver):
    if driver.software:
        pytest.skip("there is no CUDA device")
    return pytest.importorskip("torch")


def microseconds(call):
    def once():
        start = time.perf_counter()
        call()
        return 1e6 * (time.perf_counter() - start)

    return min(statistics.median(once() for _ in range(200)) for _ in range(5))


@only_cuda
def test_pytorch_tensors_give_the_same_result_and_are_faster(driver, torch):
    model = network_path("mobilenet_v2", 1).read_bytes()
    interpreter, delegate = driver.open(model, precision="f16")
    assert_whole(delegate.report(), 60)
    source, target = indices(interpreter)
    images = [torch.rand(1, 224, 224, 3, device="cuda") for _ in range(3)]
    wanted = [run(interpreter, [image.cpu().numpy()])[0] for image in images]
    assert not np.array_equal(wanted[0], wanted[1])
    on_host = microseconds(interpreter.invoke)

    scores = torch.zeros(wanted[0].shape, device="cuda")
    delegate.bind(target, scores)
    for image, want in zip(images, wanted, strict=True):
        delegate.bind(source, image)
        interpreter.invoke()
        np.testing.assert_array_equal(scores.cpu().numpy(), want)
    bound = microseconds(interpreter.invoke)
    rebound = microseconds(lambda: (delegate.bind(source, images[0]), interpreter.invoke()))
    print(f"host buffers {on_host:.0f} us, bound {bound:.0f}, bound anew each call {rebound:.0f}")
    assert bound < on_host


@only_cuda
def test_call_waits_for_pytorch_and_keeps_its_tensors_alive(driver, torch):
    interpreter, delegate = affine.opened(driver)
    source, target = indices(interpreter)
    x, y = torch.zeros(2, affine.SIZE, device="cuda")
    delegate.bind(source, x)
    delegate.bind(target, y)
    slow = torch.ones(4096, 4096, device="cuda")
    for value in range(4):
        x.copy_((slow @ slow)[0, : affine.SIZE] + value)
        interpreter.invoke()
        assert y.tolist() == [2 * (4096 + value) + 1] * affine.SIZE

    before = torch.cuda.memory_allocated()
    delegate.bind(source, torch.ones(affine.SIZE, device="cuda"))
    assert torch.cuda.memory_allocated() > before
    interpreter.invoke()
    assert y.tolist() == [3] * affine.SIZE
    delegate.bind(source, None)
    assert torch.cuda.memory_allocated() == before
    with pytest.raises(ValueError, match="not contiguous"):
        delegate.bind(source, slow[: affine.SIZE, 0])
