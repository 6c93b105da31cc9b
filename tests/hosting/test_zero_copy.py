"""The application's buffers in place of host memory, through the C API."""

import ctypes
import itertools
import random

import numpy as np
import pytest

from modelkit import Graph, op, run, state
from tests.hosting import affine, fault_layer
from tests.hosting.applications import DeviceArray, OpenCl
from tests.hosting.binding import BindingDelegate, indices
from tests.hosting.isolation import isolated
from tests.support.data import long
from tests.support.draw import Draw
from tests.support.gpu import assert_delegated
from tests.support.graphs import CPU_ONLY_OP, assert_runs_like_the_cpu, cpu_only, dense
from tests.support.random_graph import GraphGrower

# Inputs and outputs then share their memory with other tensors.
SMALL_MEMORY = {"inference_priority1": 1, "inference_priority2": 3, "inference_priority3": 2}
SPARE_BYTES = 32


def assert_same_when_bound(interpreter, delegate, feed, chosen, twin=None):
    """`chosen` has a flag for each input, then each output. A model with state needs a `twin`."""
    values = [*feed, *run(interpreter, feed)]
    if twin:
        run(twin, feed)
        values = [*feed, *run(twin, feed)]
    tensors = list(zip(indices(interpreter), values, chosen, strict=True))
    arrays = {}
    for position, (index, value, is_bound) in enumerate(tensors):
        is_input, junk = position < len(feed), np.full_like(value, 7)
        interpreter.set_tensor(index, value if is_input and not is_bound else junk)
        if is_bound:
            arrays[index] = DeviceArray(
                delegate.application, value if is_input else junk, SPARE_BYTES
            )
            delegate.bind(index, arrays[index])
    interpreter.invoke()
    for position, (index, value, is_bound) in enumerate(tensors):
        if is_bound:
            np.testing.assert_array_equal(arrays[index].read(), value)
            delegate.bind(index, None)
        elif position >= len(feed):
            np.testing.assert_array_equal(interpreter.get_tensor(index), value)


def assert_every_choice_is_the_same(gpu, draw, graph, on_cpu=(), **options):
    delegate = BindingDelegate(gpu, **options)
    interpreter = delegate.open(graph)
    assert_delegated(delegate.report(), graph, on_cpu)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph) for _ in range(8)])
    for chosen in itertools.product([True, False], repeat=len(indices(interpreter))):
        assert_same_when_bound(interpreter, delegate, draw.feed(graph), chosen)


def test_whole_and_ragged_tensors_and_an_output_that_is_read_again(gpu, draw):
    x, ragged = draw.input([1, 64]), draw.input([1, 7])
    hidden = dense(draw, x, 64)
    graph = Graph([hidden, op("ADD", dense(draw, hidden, 7), ragged)])
    assert_every_choice_is_the_same(gpu, draw, graph)


@pytest.mark.parametrize("depth", [3, 4])
def test_tensors_whose_memory_others_share(gpu, draw, depth):
    """A chain takes turns on two places, so its output ends in the input's place or the other."""
    x = draw.input([1, 64])
    for _ in range(depth):
        x = dense(draw, x, 64)
    assert_every_choice_is_the_same(gpu, draw, Graph([x]), **SMALL_MEMORY)


def test_outputs_that_are_always_equal(gpu, draw):
    x = draw.input([16])
    assert_every_choice_is_the_same(gpu, draw, Graph([op("ABS", x), op("ABS", x)]))


def test_mean_of_a_bound_input(gpu, draw):
    graph = Graph([op("MEAN", draw.input([1, 16, 16], (1, 2)), [1, 2])])
    assert_every_choice_is_the_same(gpu, draw, graph)


def test_input_of_two_partitions(gpu, draw):
    x = draw.input([1, 4, 4])
    graph = Graph([op("ADD", cpu_only(op("ABS", x)), x)])
    assert_every_choice_is_the_same(gpu, draw, graph, [CPU_ONLY_OP], max_delegated_partitions=2)


@pytest.mark.parametrize("count", [8, long(300)])
def test_random_graphs(gpus, count):
    gpu = min(gpus, key=lambda gpu: (gpu.software, gpu.backend == "opencl"))
    for seed in range(count):
        draw = Draw(random.Random(seed))
        graph = GraphGrower(draw, False).grow(draw.integer(3, 12))
        print(f"seed {seed}: {graph}")
        options = draw.pick({}, SMALL_MEMORY)
        delegate, unbound = BindingDelegate(gpu, **options), BindingDelegate(gpu, **options)
        interpreter, twin = delegate.open(graph), unbound.open(graph)
        assert_delegated(delegate.report(), graph)
        for _ in range(3):
            chosen = [draw.pick(True, True, False) for _ in indices(interpreter)]
            assert_same_when_bound(interpreter, delegate, draw.feed(graph), chosen, twin)


def change_and_undo(gpu, size, wait):
    delegate = BindingDelegate(gpu, wait=wait)
    interpreter = delegate.open(affine.model(size))
    x = affine.fresh_input(size)
    source, target = (DeviceArray(delegate.application, x) for _ in range(2))
    for step in range(4):
        before = fault_layer.calls()
        for index, array in zip(indices(interpreter), (source, target), strict=True):
            delegate.bind(index, array)
        interpreter.invoke()
        made = fault_layer.calls() - before
        affine.assert_right(target.read(), x)
        np.testing.assert_array_equal(source.read(), x)
        source, target, x = target, source, 2 * x + 1

        transfers = [
            n for n in made if any(p in n for p in ("HtoD", "DtoH", "Write", "Read", "MapBuffer"))
        ]
        copies = sum(made[name] for name in made if "copy" in name.lower() or "DtoD" in name)
        assert (transfers, made["glBufferSubData"], copies) == ([], 0, 2 * (size % 4 != 0))
        assert step == 0 or not made["clCreateKernel"] + made["glGenBuffers"]
        # CUDA keeps a graph for each of the two ways round.
        assert step < 2 or not made["cuGraphCreate"] + made["cuGraphExecKernelNodeSetParams"]
    for index in indices(interpreter):
        delegate.bind(index, None)
    affine.assert_runs(interpreter, size)
    affine.assert_right(source.read(), target.read())

    del interpreter, delegate
    assert fault_layer.live_objects() == {}
    assert fault_layer.calls()["eglDestroyContext"] == fault_layer.calls()["eglCreateContext"]


@pytest.mark.parametrize(("size", "wait"), [(64, "spin"), (7, "block")])
def test_buffers_change_places_with_no_transfer_and_are_undone(driver, size, wait):
    """Only a tensor that is not a whole number of 16-byte words is copied, on the device."""
    isolated(change_and_undo, driver, size, wait, fault_layer=True)


@pytest.fixture
def bound(gpu):
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(affine.model())
    array = DeviceArray(delegate.application, affine.fresh_input())
    return interpreter, delegate, array


@pytest.mark.parametrize("dynamic", [0, 1])
def test_binding_outlasts_a_resize_and_is_checked_again(gpu, dynamic):
    delegate = BindingDelegate(gpu, dynamic=dynamic)
    interpreter = delegate.open(affine.model())
    source, target = indices(interpreter)
    array = DeviceArray(delegate.application, affine.fresh_input())
    delegate.bind(source, array)

    def call(size):
        interpreter.resize_tensor_input(source, [size])
        interpreter.allocate_tensors()
        interpreter.invoke()
        affine.assert_right(interpreter.get_tensor(target), array.read()[:size])

    call(64)
    call(32)
    with pytest.raises(RuntimeError, match="takes 512 bytes, and its buffer has 256"):
        call(128)
    array = DeviceArray(delegate.application, affine.fresh_input())
    delegate.bind(source, None)
    interpreter.resize_tensor_input(source, [64])
    interpreter.allocate_tensors()
    delegate.bind(source, array)
    call(64)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bytes": 252}, "takes 256 bytes, and its buffer has 252"),
        ({"bytes": 1 << 30}, "is said to have 1073741824 bytes, and has"),
        ({"type": 2}, "is float32, and its buffer int32"),
        ({"rank": 2, "shape": (ctypes.c_int64 * 2)(8, 8)}, r"shape \[64\], and its buffer \[8, ?8"),
        ({"handle": 0}, "the buffer is null"),
        ({"kind": 0}, "0 is not a kind of buffer"),
        ({"kind": 5}, "5 is not a kind of buffer"),
    ],
)
def test_bad_buffer_is_refused_and_changes_nothing(bound, fields, cause):
    interpreter, delegate, array = bound
    with pytest.raises(ValueError, match=cause):
        delegate.bind(indices(interpreter)[0], array, **fields)
    affine.assert_runs(interpreter)


def test_buffer_of_another_api(bound, gpu):
    interpreter, delegate, array = bound
    with pytest.raises(ValueError, match=f"and the delegate runs on {gpu.backend}"):
        delegate.bind(indices(interpreter)[0], array, kind=delegate.application.kind % 3 + 1)


def test_buffer_that_the_device_cannot_use(gpu):
    delegate = BindingDelegate(gpu, shares=False)
    interpreter = delegate.open(affine.model())
    on_host = affine.fresh_input()
    fields, cause = {
        "cuda": ({"handle": on_host.ctypes.data}, "not to the memory of a CUDA device"),
        "opencl": ({}, "belongs to another context"),
        "vulkan": ({}, "call LitejetDelegateUseVulkanDevice"),
        "opengl": ({}, "call LitejetDelegateUseEglContext"),
    }[gpu.backend]
    with pytest.raises(ValueError, match=cause):
        delegate.bind(indices(interpreter)[0], DeviceArray(delegate.application, on_host), **fields)


def test_rules_of_each_api(bound, gpu):
    interpreter, delegate, array = bound
    source, target = indices(interpreter)
    if gpu.backend == "cuda":
        longer = DeviceArray(delegate.application, affine.fresh_input(65))
        delegate.bind(source, array, handle=longer.handle + 4)
        interpreter.invoke()
        affine.assert_right(interpreter.get_tensor(target), longer.read()[1:])
    elif gpu.backend == "opencl":
        for index, flag in ((source, "WRITE_ONLY"), (target, "READ_ONLY")):
            handle = delegate.application.allocate(array.bytes, getattr(OpenCl, flag))
            with pytest.raises(ValueError, match=flag):
                delegate.bind(index, array, handle=handle)
    elif gpu.backend == "vulkan":
        with pytest.raises(ValueError, match="said to have"):
            delegate.bind(source, array, bytes=1 << 20)
    else:
        with pytest.raises(ValueError, match="is not a buffer of the shared context"):
            delegate.bind(source, array, handle=1 << 20)


def test_output_may_not_overlap_another_buffer(bound):
    interpreter, delegate, array = bound
    for index in indices(interpreter):
        delegate.bind(index, array)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="overlaps that of tensor"):
            interpreter.invoke()


def test_tensors_that_cannot_be_bound(gpu, draw):
    x, size = draw.input([1, 4, 4]), draw.sampled([1], lambda _: np.int32([16]))
    swapped = cpu_only(x)
    outputs = [op("RESHAPE", op("ABS", op("ADD", swapped, x)), size), swapped]
    graph = Graph([*outputs, op("SHAPE", x, dtype=np.int32, out_type=np.int32)])
    delegate = BindingDelegate(gpu, dynamic=1, max_delegated_partitions=2)
    array = DeviceArray(delegate.application, np.zeros(16, np.float32))
    with pytest.raises(ValueError, match="apply it to an interpreter"):
        delegate.bind(0, array)
    interpreter = delegate.open(graph)
    read, deciding, _, written, constant = indices(interpreter)
    inner = {d["index"] for d in interpreter.get_tensor_details()} - set(indices(interpreter))
    causes = {
        read: f"also used by {CPU_ONLY_OP} \\(node 0\\), which runs on the CPU",
        written: f"also used by {CPU_ONLY_OP}",
        deciding: "decides a shape",
        max(inner): "not an input or output of the delegated ops",
        -1: "there is no tensor -1",
        1000: "there is no tensor 1000",
    }
    for index, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            delegate.bind(index, array)
    delegate.bind(constant, array)
    with pytest.raises(RuntimeError, match="is known before the call"):
        run(interpreter, draw.feed(graph))


def test_state_cannot_be_bound(gpu, draw):
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(Graph([op("ADD", draw.input([1, 4]), state(1, 4))]))
    (held,) = {d["index"] for d in interpreter.get_tensor_details()} - set(indices(interpreter))
    with pytest.raises(ValueError, match="holds state"):
        delegate.bind(held, DeviceArray(delegate.application, np.zeros(4, np.float32)))


def test_index_in_a_bound_buffer_is_checked(gpu, draw):
    positions = draw.input([4], (0, 7), np.int32)
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(Graph([op("GATHER", np.arange(8, dtype=np.int32) * 3, positions)]))
    source, target = (DeviceArray(delegate.application, np.int32([7, 0, 2, 2])) for _ in range(2))
    for index, array in zip(indices(interpreter), (source, target), strict=True):
        delegate.bind(index, array)
    interpreter.invoke()
    assert target.read().tolist() == [21, 0, 6, 6]
    source.write([1, 8, 1, 1])
    with pytest.raises(RuntimeError, match="out of"):
        interpreter.invoke()


def test_context_must_be_given_first_and_suit_the_back_end(gpu):
    if gpu.backend == "cuda":
        pytest.skip("CUDA takes no context")
    delegate = BindingDelegate(gpu, shares=False)
    delegate.open(affine.model())
    with pytest.raises(ValueError, match="already has a device"):
        delegate.share()
    other = BindingDelegate(gpu, shares=False, backend="cuda")
    with pytest.raises(ValueError, match=f"for {gpu.backend}, and the options ask for cuda"):
        other.share()
