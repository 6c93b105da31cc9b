"""Many interpreters, calls and lives. A software device runs shorter forms."""

import ctypes
import gc
import os
from pathlib import Path

from tests.hosting import affine, fault_layer
from tests.hosting.applications import application_on
from tests.hosting.isolation import STUB_CUDA, isolated

MIB = 1 << 20
# What may grow. A leak of one small allocation in each of 100,000 calls would take 3 MiB of heap.
SLACK = {"heap": MIB // 4, "resident": 16 * MIB, "device": 4 * MIB}
# A driver may keep memory for each thread that has called it. A worker's first call can come late.
SLACK["calling threads"] = os.cpu_count()


class HeapFigures(ctypes.Structure):
    """glibc's struct mallinfo2."""

    MAPPED, ALLOCATED = 4, 7
    _fields_ = (("figures", ctypes.c_size_t * 10),)


def device_bytes(gpu):
    """CUDA tells it for the whole device, so tests in other processes would be counted too."""
    if gpu.backend != "cuda" or gpu.software or "PYTEST_XDIST_WORKER" in os.environ:
        return 0
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    application_on(gpu).call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    return total.value - free.value


def usage(gpu):
    gc.collect()
    device = device_bytes(gpu)
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = HeapFigures
    heap = mallinfo()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "heap": heap.figures[heap.MAPPED] + heap.figures[heap.ALLOCATED],
        "resident": pages * os.sysconf("SC_PAGESIZE"),
        "device": device,
        "files": len(os.listdir("/proc/self/fd")),
        "threads": len(os.listdir("/proc/self/task")),
        "calling threads": fault_layer.calling_threads(),
    } | fault_layer.live_objects()


def assert_flat(gpu, step, count):
    for number in range(count // 10):
        step(number)
    before = usage(gpu)
    for number in range(count):
        step(number)
    growth = {name: value - before.get(name, 0) for name, value in usage(gpu).items()}
    print(f"growth over {count}: { ({name: size for name, size in growth.items() if size}) }")
    assert {name: size for name, size in growth.items() if size > SLACK.get(name, 0)} == {}


def call_often(gpu):
    interpreter, _ = affine.opened(gpu)

    def call(number):
        affine.assert_runs(interpreter) if number % 100 == 0 else interpreter.invoke()

    assert_flat(gpu, call, 10_000 if gpu.software else 100_000)


def test_calls_leave_memory_and_handles_flat(driver):
    isolated(call_often, driver, fault_layer=True)


def live_often(gpu, folder):
    """The interpreter that stays keeps the kernels compiled. Some lives load them from a cache."""
    _staying = affine.opened(gpu)

    def live(number):
        cache = {"serialization_dir": folder, "model_token": "a"} if number % 10 == 0 else {}
        affine.opened(gpu, **cache)

    # The stub is quick, so it shows a leak of as little as 32 bytes.
    assert_flat(gpu, live, 8000 if gpu == STUB_CUDA else 200 if gpu.software else 1000)


def test_lives_leave_memory_and_handles_flat(driver, tmp_path):
    isolated(live_often, driver, tmp_path, fault_layer=True)


def keep_a_hundred(gpu):
    pairs = [affine.opened(gpu)]
    contexts = fault_layer.contexts_made()
    pairs += [affine.opened(gpu) for _ in range(99)]
    for interpreter, _ in pairs:
        affine.assert_runs(interpreter)
    # OpenGL can name a device only through a context, so each device that was listed has one.
    assert fault_layer.contexts_made() == contexts
    assert contexts == 1 or gpu.backend == "opengl"
    assert sum(delegate.report()["compilations"] for _, delegate in pairs[1:]) == 0


def test_a_hundred_interpreters_share_one_context(driver):
    isolated(keep_a_hundred, driver, fault_layer=True)
