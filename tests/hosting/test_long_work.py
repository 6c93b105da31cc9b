"""A long call leaves the GPU to others now and then, and the CPU nearly all the time."""

import time

import numpy as np

from modelkit import Graph, op, placeholder, run
from tests.hosting import affine, fault_layer
from tests.hosting.isolation import as_device, isolated
from tests.support.gpu import assert_delegated

SUBMISSIONS = {"opencl": "clFlush", "vulkan": "vkQueueSubmit", "opengl": "glFlush"}


def opened_powers(gpu, size, products, **options):
    """Powers of a matrix whose elements are all 1 / size, which are that matrix again."""
    # Built small and then resized, as the CPU evaluates each op that is added.
    x = placeholder(np.zeros([1, 2], np.float32))
    matrix = power = op("ADD", x, op("RESHAPE", x, [-1, 1]))
    for _ in range(products):
        power = op("BATCH_MATMUL", power, matrix)
    graph = Graph([op("SUM", power, [1])])
    interpreter, delegate = gpu.open(graph, **options)
    row = np.full([1, size], 0.5 / size, np.float32)
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], row.shape)
    interpreter.allocate_tensors()
    assert_delegated(delegate.report(), graph)
    return lambda: np.testing.assert_allclose(run(interpreter, [row])[0], 1, rtol=1e-3)


def submissions_of(gpu, call):
    before = fault_layer.calls()
    call()
    return (fault_layer.calls() - before)[SUBMISSIONS[gpu.backend]]


def count_pieces(gpu):
    interpreter, _ = affine.opened(gpu, wait="spin")
    short = submissions_of(gpu, lambda: affine.assert_runs(interpreter))
    size, products = 512 if gpu.software else 2048, 24
    long = submissions_of(gpu, opened_powers(gpu, size, products, wait="spin"))
    assert short == (gpu.backend == "vulkan")
    assert short < long <= products + 2


def test_long_work_is_submitted_in_pieces(gpus):
    # CUDA's kernels are preempted.
    for gpu in (gpu for gpu in gpus if gpu.backend in SUBMISSIONS):
        isolated(count_pieces, gpu, fault_layer=True)


def share_of_a_core(call, clock):
    call()
    start, used = time.perf_counter(), clock()
    for _ in range(3):
        call()
    seconds = time.perf_counter() - start
    return (clock() - used) / seconds, seconds / 3


def measure_waiting(gpu):
    # A software device computes on the process's other threads.
    clock = time.thread_time if gpu.software else time.process_time
    size, seconds = 64, 0
    while seconds < 0.05:
        size += size // 64 * 32
        share, seconds = share_of_a_core(opened_powers(gpu, size, 4), clock)
    spinning, _ = share_of_a_core(opened_powers(gpu, size, 4, wait="spin"), clock)
    print(f"{gpu.backend}: {seconds * 1e3:.0f} ms, {share:.1%} of a core; {spinning:.1%} to spin")
    assert share < 0.2
    # Litejet never spins beside a device that it knows to be software.
    assert share < spinning / 2 or (gpu.software and gpu.backend != "vulkan")


def test_waiting_for_50_ms_takes_under_a_fifth_of_a_core(gpu):
    is_lavapipe = gpu.software and gpu.backend == "vulkan"
    as_device({"deviceType": 1} if is_lavapipe else {}, measure_waiting, gpu)
