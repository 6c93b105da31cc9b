"""Inputs that a call updates, in the application's buffers."""

import ctypes
import itertools

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from litejet._dlpack import Buffer

from modelkit import Graph, op, serialize
from tests.hosting import affine, fault_layer
from tests.hosting.applications import DeviceArray
from tests.hosting.binding import BindingDelegate, indices, library, raise_unless
from tests.hosting.isolation import isolated
from tests.support.caching_model import ROWS, Expected, caching_graph
from tests.support.gpu import assert_delegated, assert_whole
from tests.support.graphs import dense

SPARE_BYTES = 32
# Where a cache's input and output are: in host memory, or in one of two buffers.
PLACES = [(None, None), (0, None), (None, 0), (0, 1), (0, 0)]


@pytest.mark.parametrize("width", [16, 3], ids=["whole", "ragged"])
def test_every_pair_of_places(gpu, width):
    graph, expected = caching_graph(2, width, rows=ROWS - 1), Expected(2, width, rows=ROWS - 1)
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(graph)
    assert_delegated(delegate.report(), graph)
    *sources, row, start = indices(interpreter)[:4]
    *targets, total = indices(interpreter)[4:]
    junk = np.full_like(expected.caches[0], 77)
    arrays = [[DeviceArray(delegate.application, junk, SPARE_BYTES) for _ in "ab"] for _ in "kv"]

    for choice in itertools.product(PLACES, repeat=2):
        before = [cache.copy() for cache in expected.caches]
        for i, (source, target) in enumerate(choice):
            arrays[i][0].write(junk if source is None else before[i])
            interpreter.set_tensor(sources[i], before[i] if source is None else junk)
            delegate.bind(sources[i], None if source is None else arrays[i][source])
            delegate.bind(targets[i], None if target is None else arrays[i][target])
        for index, value in zip((row, start), expected.advance(), strict=True):
            interpreter.set_tensor(index, value)
        interpreter.invoke()

        np.testing.assert_array_equal(interpreter.get_tensor(total), expected.total, str(choice))
        for i, (source, target) in enumerate(choice):
            got = interpreter.get_tensor(targets[i]) if target is None else arrays[i][target].read()
            np.testing.assert_array_equal(got, expected.caches[i], str(choice))
            if source is not None and source != target:
                np.testing.assert_array_equal(arrays[i][source].read(), before[i], str(choice))
        crossing = [junk.nbytes * side.count(None) for side in zip(*choice, strict=True)]
        report = delegate.report()
        assert report["bytes_to_device"] == crossing[0] + 4 * width + 8
        assert report["bytes_to_host"] == crossing[1] + 4 * width


def test_buffer_of_another_cache_is_refused(gpu):
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(caching_graph())
    array = DeviceArray(delegate.application, Expected().caches[0])
    for position in (0, 5):
        delegate.bind(indices(interpreter)[position], array)
    with pytest.raises(RuntimeError, match="overlaps that of tensor"):
        interpreter.invoke()


def test_overflow_repeats_the_update(gpu, draw):
    cache, x = draw.input([24, 8]), draw.input([16, 32])
    start = draw.sampled([2], lambda _: np.int32([2, 0]))
    updated = op("DYNAMIC_UPDATE_SLICE", cache, dense(draw, dense(draw, x, 32), 8), start)
    graph = Graph([updated], inputs=[cache, x, start])
    results = []
    for precision in ("f32", "f16"):
        delegate = BindingDelegate(gpu, precision=precision)
        interpreter = delegate.open(graph)
        source, x_index, start_index, target = indices(interpreter)
        array = DeviceArray(delegate.application, cache.value)
        delegate.bind(source, array)
        delegate.bind(target, array)
        interpreter.set_tensor(x_index, x.value * np.float32(1e6))
        interpreter.set_tensor(start_index, start.value)
        interpreter.invoke()
        assert delegate.report()["overflowed"] == (precision == "f16")
        results.append(array.read())
    np.testing.assert_array_equal(*results)
    np.testing.assert_array_equal(results[1][:2], cache.value[:2])
    assert (results[1][2:18] != cache.value[2:18]).all()


def take_turns(gpu, buffer_count):
    delegate = BindingDelegate(gpu)
    interpreter = delegate.open(affine.model())
    x = affine.fresh_input()
    ring = [DeviceArray(delegate.application, x) for _ in range(buffer_count)]
    for step in range(2 * buffer_count):
        before = fault_layer.calls()
        for index, array in zip(indices(interpreter), ring, strict=False):
            delegate.bind(index, array)
        interpreter.invoke()
        made = fault_layer.calls() - before
        affine.assert_right(ring[1].read(), x)
        ring, x = [*ring[1:], ring[0]], 2 * x + 1
        if step >= buffer_count:
            assert made["cuGraphInstantiateWithFlags"] + made["clCreateKernel"] == 0
            assert made["cuGraphExecKernelNodeSetParams"] == (
                gpu.backend == "cuda" and len(ring) > 4
            )


@pytest.mark.parametrize("buffer_count", [2, 6])
def test_a_few_buffers_take_turns_at_no_cost(driver, buffer_count):
    isolated(take_turns, driver, buffer_count, fault_layer=True)


def test_tensors_of_any_signature(gpu):
    graphs = {"first": caching_graph(), "second": caching_graph()}
    delegate, expected = BindingDelegate(gpu), Expected()
    interpreter = delegate.open(serialize(graphs))
    arrays = [DeviceArray(delegate.application, cache) for cache in expected.caches]
    runners = [interpreter.get_signature_runner(name) for name in graphs]
    for number, runner in enumerate(runners):
        details = runner.get_input_details() | runner.get_output_details()
        for letter, (i, array) in itertools.product("xy", enumerate(arrays)):
            delegate.bind(details[f"{letter}{i}"]["index"], array, subgraph=number)
    unread = np.zeros_like(expected.caches[0])
    for runner in 2 * runners:
        row, start = expected.advance()
        got = runner(x0=unread, x1=unread, x2=row, x3=start)
        np.testing.assert_array_equal(got["y2"], expected.total)
    np.testing.assert_array_equal([array.read() for array in arrays], expected.caches)
    assert_whole(delegate.report(), op_count=2 * len(graphs["first"].nodes))
    with pytest.raises(ValueError, match="no op of subgraph 2 runs on the delegate"):
        delegate.bind(0, arrays[0], subgraph=2)


class TensorFinder:
    """A delegate that takes nothing, and gives the TfLiteTensor* that a C program would have."""

    TENSORS_OFFSET, TENSOR_BYTES = 16, 112

    def __init__(self):
        self._contexts = []
        prepare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        self._prepare = prepare(lambda context, _: self._contexts.append(context) or 0)
        self._struct = (ctypes.c_void_p * 7)(None, ctypes.cast(self._prepare, ctypes.c_void_p))
        self._struct[5] = 1  # it allows dynamic tensors

    def _get_native_delegate_pointer(self):
        return ctypes.addressof(self._struct)

    def tensor(self, subgraph, index):
        first = ctypes.c_void_p.from_address(self._contexts[subgraph] + self.TENSORS_OFFSET)
        return ctypes.c_void_p(first.value + index * self.TENSOR_BYTES)


def test_binding_by_a_tensor_s_address(gpu, draw):
    graphs = {name: Graph([op(name, draw.input([8]))]) for name in ("ABS", "NEG")}
    finder, delegate = TensorFinder(), BindingDelegate(gpu)
    interpreter = Interpreter(
        model_content=serialize(graphs), experimental_delegates=[finder, delegate]
    )
    runner, (x,) = interpreter.get_signature_runner("NEG"), draw.feed(graphs["NEG"])
    array = DeviceArray(delegate.application, x)
    buffer = ctypes.byref(Buffer(delegate.application.kind, array.handle, array.bytes))
    tensor = finder.tensor(1, runner.get_input_details()["x0"]["index"])
    raise_unless(library.LitejetDelegateBindTensor(delegate._handle, tensor, buffer))
    np.testing.assert_array_equal(runner(x0=0 * x)["y0"], -x)
    raise_unless(library.LitejetDelegateBindTensor(delegate._handle, tensor, None))
    np.testing.assert_array_equal(runner(x0=2 * x)["y0"], -2 * x)
    with pytest.raises(ValueError, match="of no subgraph that runs on the delegate"):
        raise_unless(library.LitejetDelegateBindTensor(delegate._handle, None, buffer))
