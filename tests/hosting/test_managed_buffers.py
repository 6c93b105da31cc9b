"""CompiledModel's buffers, whose contents stay on the device between calls."""

import gc
import itertools
import math

import litejet
import numpy as np
import pytest
from ai_edge_litert.compiled_model import CompiledModel

from bench.language.decoder import Decoder
from modelkit import Graph, composite, op, placeholder, serialize
from tests.hosting import fault_layer
from tests.hosting.isolation import isolated
from tests.support.caching_model import Expected, caching_graph
from tests.support.data import data_file
from tests.support.gpu import assert_delegated

ALLOCATORS = {
    "cuda": "cuMemAlloc_v2",
    "opencl": "clCreateBuffer",
    "vulkan": "vkAllocateMemory",
    "opengl": "glBufferData",
}
CREATORS = {
    *ALLOCATORS.values(),
    *("cuMemHostAlloc", "cuGraphInstantiateWithFlags", "cuGraphExecKernelNodeSetParams"),
    "clCreateKernel",
}
LARGE = 1 << 15


def compiled(gpu, graph, on_cpu=(), **options):
    model = litejet.compiled_model(serialize({"main": graph}), **gpu.options(**options))
    assert_delegated(model.delegate.report(), graph, on_cpu)
    return model


def read(buffer):
    shape = buffer.get_tensor_details()["shape"]
    return np.reshape(buffer.read(math.prod(shape), np.float32), shape)


def caches_in_host_memory(rows=8):
    on_cpu = CompiledModel.from_buffer(serialize({"main": caching_graph(rows=rows)}))
    return on_cpu.create_input_buffers(0)[:2]


def traffic(model):
    report = model.delegate.report()
    return report["bytes_to_device"], report["bytes_to_host"]


class Caching:
    """Two banks of caches. The first holds the current contents."""

    def __init__(self, gpu, count=2, width=16, rows=8):
        self.expected = Expected(count, width, rows)
        self.model = compiled(gpu, caching_graph(count, width, rows))
        *self.first, self.row, self.start = self.model.create_input_buffers(0)
        *self.second, self.total = self.model.create_output_buffers(0)
        for buffer, cache in zip(self.first, self.expected.caches, strict=True):
            buffer.write(cache)

    def call(self, sources, targets):
        self.model.run_by_index(0, [*sources, self.row, self.start], [*targets, self.total])

    def step(self, sources, targets):
        for buffer, value in zip((self.row, self.start), self.expected.advance(), strict=True):
            buffer.write(value)
        self.call(sources, targets)
        np.testing.assert_array_equal(read(self.total), self.expected.total)

    def assert_held_by(self, bank):
        np.testing.assert_array_equal([read(buffer) for buffer in bank], self.expected.caches)


@pytest.mark.parametrize("bank_count", [1, 2])
@pytest.mark.parametrize("name", ["decoder_llama_plain", "decoder_llama_composites"])
@pytest.mark.long_on_pocl
def test_only_a_token_s_own_inputs_and_the_logits_cross(gpu, name, bank_count):
    model = litejet.compiled_model(data_file(f"cases/{name}.tflite"), **gpu.options())
    decoder = Decoder(model, bank_count)
    decoder.prefill(decoder.prefill.feed(range(decoder.prefill.length), 0))
    for position in range(decoder.prefill.length, decoder.prefill.length + 3):
        feed = decoder.decode.feed([position], position)
        logits = decoder.decode(feed)
        to_device, to_host = traffic(model)
        assert 0 < to_device <= sum(value.nbytes for value in feed)
        assert to_host == logits.nbytes
    assert model.delegate.report()["partitions"] == 2


@pytest.mark.parametrize("width", [16, 3], ids=["whole", "ragged"])
def test_reads_and_writes_between_calls(gpu, width):
    caching = Caching(gpu, width=width, rows=7)
    first, second = caching.first, caching.second
    caching.step(first, second)
    before = [cache.copy() for cache in caching.expected.caches]
    caching.step(second, first)
    assert traffic(caching.model) == (4 * width + 8, 4 * width)
    np.testing.assert_array_equal([read(buffer) for buffer in second], before)

    first[0].write(np.float32([5, 6]))  # the rest must stay
    caching.expected.caches[0][0, :2] = 5, 6
    caching.step(first, first)
    assert traffic(caching.model) == (before[0].nbytes + 4 * width + 8, 4 * width)
    caching.assert_held_by(first)


def test_host_buffers_in_turn_with_managed_ones(gpu):
    caching = Caching(gpu)
    on_host = caches_in_host_memory()
    banks = [caching.first, on_host, on_host, caching.second, on_host, caching.first]
    for sources, targets in itertools.pairwise(banks):
        caching.step(sources, targets)
        caching.assert_held_by(targets)


@pytest.mark.parametrize("on_host", [False, True])
def test_cache_that_is_given_only_as_an_output(gpu, on_host):
    """As LiteRT-LM calls a decoder that has a `param_tensor`."""
    caching = Caching(gpu)
    bank = caches_in_host_memory() if on_host else caching.second
    for buffer, cache in zip(bank, caching.expected.caches, strict=True):
        buffer.write(cache)
    inputs = {"x2": caching.row, "x3": caching.start}
    for _ in range(3):
        for buffer, value in zip(inputs.values(), caching.expected.advance(), strict=True):
            buffer.write(value)
        caching.model.run_by_name(
            "main", inputs, {"y0": bank[0], "y1": bank[1], "y2": caching.total}
        )
        np.testing.assert_array_equal(read(caching.total), caching.expected.total)
    assert traffic(caching.model) == (72 + 1024 * on_host, 64 + 1024 * on_host)
    caching.assert_held_by(bank)


def test_ring_buffer_that_is_given_only_as_an_output(gpu):
    """The exporter writes a sliding window's cache through a mask, inside a composite."""

    def decomposition(row, is_next, ring):
        return op("SELECT_V2", is_next, row, ring)

    want = np.zeros([4, 16], np.float32)
    operands = map(placeholder, (want[:1], np.zeros([4, 1], bool), want))
    model = compiled(gpu, Graph([composite("odml.cache_update", decomposition, *operands)]))
    (row, is_next, _), (ring,) = model.create_input_buffers(0), model.create_output_buffers(0)
    for step in range(6):
        want[step % 4] = np.arange(16) + 100 * step
        row.write(want[step % 4])
        is_next.write(np.arange(4) == step % 4)
        model.run_by_name("main", {"x0": row, "x1": is_next}, {"y0": ring})
    np.testing.assert_array_equal(read(ring), want)


def test_state_that_is_not_updated_in_place_may_have_one_buffer(gpu):
    held, x = placeholder(np.zeros((64, 64), np.float32)), placeholder(np.float32([0]))
    model = compiled(gpu, Graph([op("ADD", op("TRANSPOSE", held, [1, 0]), x)], inputs=[held, x]))
    inputs, want = model.create_input_buffers(0), np.arange(4096, dtype=np.float32).reshape(64, 64)
    inputs[0].write(want)
    inputs[1].write(np.float32([1]))
    for _ in range(3):
        model.run_by_index(0, inputs, inputs[:1])
        want = want.T + 1
    assert traffic(model) == (4, 0)
    np.testing.assert_array_equal(read(inputs[0]), want)


def test_large_tensors_stay_where_they_are_used(gpu):
    x, y = placeholder(np.zeros(LARGE, np.float32)), placeholder(np.zeros((2, 1), np.float32))
    model = compiled(gpu, Graph([op("ADD", x, y)], inputs=[x, y]))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    values, offsets = np.arange(LARGE, dtype=np.float32), np.float32([[1], [2]])
    inputs[1].write(offsets)
    for _ in range(2):
        values += 1
        inputs[0].write(values)
        model.run_by_index(0, inputs, outputs)
        assert traffic(model) == (values.nbytes + 8, 2 * values.nbytes)
        for _ in range(2):
            model.run_by_index(0, inputs, outputs)
        assert traffic(model) == (8, 0)
        np.testing.assert_array_equal(read(outputs[0]), values + offsets)


@pytest.mark.parametrize("on_host", [False, True])
def test_tensors_that_the_cpu_uses_too(gpu, on_host):
    x, y = (placeholder(np.zeros((1, 4, 4), np.float32)) for _ in range(2))
    # CompiledModel refuses the tensor of `cpu_only`, and the delegate refuses float64.
    copy = op("CAST", op("CAST", x, dtype=np.float64), dtype=np.float32)
    graph = Graph([op("ADD", op("ADD", copy, x), y)], inputs=[x, y])
    model = compiled(gpu, graph, on_cpu=["CAST"])
    maker = CompiledModel.from_buffer(serialize(graph)) if on_host else model
    banks = [maker.create_output_buffers(0) for _ in range(2)]
    want = np.arange(16, dtype=np.float32).reshape(1, 4, 4)
    banks[0][0].write(want)
    for _ in range(3):
        model.run_by_index(0, 2 * banks[0], banks[1])
        want = 3 * want
        banks.reverse()
    np.testing.assert_array_equal(read(banks[0][0]), want)


@pytest.mark.parametrize("dynamic", [0, 1])
def test_buffers_made_after_a_resize(gpu, dynamic):
    x, y = (placeholder(np.zeros(8, np.float32)) for _ in range(2))
    model = compiled(gpu, Graph([op("SUB", x, y)], inputs=[x, y]), dynamic=dynamic)
    for size in (8, 100, 5):
        for position in range(2):
            model.resize_input_tensor(position, [size], strict=False)
        inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
        values = np.arange(size, dtype=np.float32)
        inputs[0].write(3 * values)
        inputs[1].write(values)
        model.run_by_index(0, inputs, outputs)
        np.testing.assert_array_equal(read(outputs[0]), 2 * values)


def test_buffers_outlive_their_model_and_serve_another(gpus):
    caching = Caching(gpus[0])
    caching.step(caching.first, caching.first)
    caching.model = None
    gc.collect()
    caching.model = compiled(gpus[-1], caching_graph())
    caching.step(caching.first, caching.second)
    caching.model = None
    gc.collect()
    caching.assert_held_by(caching.second)


@pytest.mark.parametrize(("rows", "size"), [(4, 256), (16, 1024)])
def test_cache_buffer_of_the_wrong_size(gpu, rows, size):
    caching = Caching(gpu)
    for wrong in (Caching(gpu, rows=rows).second[1], caches_in_host_memory(rows)[1]):
        with pytest.raises(RuntimeError, match=f"takes 512 bytes, and its buffer has {size}"):
            caching.call(caching.first, [caching.first[0], wrong])
        with pytest.raises(RuntimeError, match="Cannot auto-resize tensor") as refusal:
            caching.call([caching.first[0], wrong], caching.first)
        assert "its buffer has" not in str(refusal.value)
        caching.step(caching.first, caching.first)
        assert caching.model.delegate.report()["error"] is None


def run_out_of_memory(gpu):
    """Each allocation of a first call fails in turn."""
    keeper = Caching(gpu)  # the kernels stay compiled
    before = fault_layer.calls()
    keeper.call(keeper.first, keeper.second)
    count = (fault_layer.calls() - before)[ALLOCATORS[gpu.backend]]
    assert count >= 4
    held = fault_layer.live_objects()
    for spared in range(count):
        caching = Caching(gpu)
        fault_layer.fail(ALLOCATORS[gpu.backend], spared)
        with pytest.raises(RuntimeError, match=r"could not allocate .* memory: .*(of memory|or 2)"):
            caching.call(caching.first, caching.second)
        assert fault_layer.heal()
        caching.step(caching.first, caching.second)
        caching.assert_held_by(caching.second)
        del caching
        gc.collect()
        assert fault_layer.live_objects() == held


def test_too_little_device_memory(gpu):
    isolated(run_out_of_memory, gpu, fault_layer=True)


def count_calls_of_a_step(gpu, bank_count):
    def calls_with(count):
        caching = Caching(gpu, count)
        banks = [caching.first, caching.second][:bank_count]
        for _ in range(3):
            before = fault_layer.calls()
            caching.step(banks[0], banks[-1])
            banks.reverse()
        return fault_layer.calls() - before, caching.model.delegate.report()["kernels"]

    made, kernels = calls_with(4)
    assert not CREATORS & made.keys()
    assert not [name for name in made if "DtoD" in name or name == "clEnqueueCopyBuffer"]
    wholes = made["cuGraphLaunch"] + made["vkQueueSubmit"]
    singles = made["clEnqueueNDRangeKernel"] + made["glDispatchCompute"] + made["vkCmdDispatch"]
    is_recorded = gpu.backend in ("cuda", "vulkan")
    assert (wholes, singles) == ((1, 0) if is_recorded else (0, kernels + bank_count - 1))


@pytest.mark.parametrize("bank_count", [1, 2])
def test_a_step_creates_nothing_and_copies_all_caches_at_once(gpu, bank_count):
    isolated(count_calls_of_a_step, gpu, bank_count, fault_layer=True)
