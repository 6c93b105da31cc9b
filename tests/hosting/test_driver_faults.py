"""Each call of a driver fails in turn."""

import itertools
import multiprocessing
import os
import re
import signal
import traceback
from concurrent.futures import ProcessPoolExecutor

import pytest

from modelkit import open_model
from tests.hosting import affine, fault_layer
from tests.hosting.applications import DeviceArray
from tests.hosting.binding import BindingDelegate, indices
from tests.hosting.isolation import isolated

CAUSE = re.compile(
    r"(CUDA|NVRTC|OpenCL|Vulkan|OpenGL|EGL) (could not|rejected|lost) |the driver lacks "
)
# How often these are called depends on timing.
POLLS = {
    "cuStreamQuery",
    "clGetEventInfo",
    "vkGetFenceStatus",
    "vkWaitForFences",
    "glClientWaitSync",
}
LAUNCHES = {"cuGraphLaunch", "clEnqueueNDRangeKernel", "vkQueueSubmit", "glDispatchCompute"}
COMPILERS = {"nvrtcCompileProgram", "clBuildProgram", "vkCreateComputePipelines", "glCompileShader"}
RAGGED = 7
# Elements enough to be transferred in pieces.
LARGE = 1 << 19


class Life:
    """An interpreter's life, in steps that each give right results or raise."""

    def __init__(self, gpu, folder):
        self.gpu, self.folder = gpu, folder
        self.interpreter = self.delegate = None

    def start(self):
        self.interpreter, self.delegate = affine.opened(self.gpu)

    def call(self):
        affine.assert_runs(self.interpreter)

    def resize(self):
        affine.assert_runs(self.interpreter, RAGGED)

    def start_with_cache(self):
        cache = {"serialization_dir": self.folder / str(os.getpid()), "model_token": "a"}
        self.interpreter, self.delegate = affine.opened(self.gpu, wait="block", **cache)

    def start_large_and_tuned(self):
        self.interpreter, self.delegate = self.gpu.open(affine.model(LARGE), inference_preference=2)
        affine.assert_runs(self.interpreter, LARGE)

    def start_shared(self):
        delegate = BindingDelegate(self.gpu, dynamic=1, wait="block")
        self.interpreter, self.delegate = (
            open_model(affine.model(RAGGED), delegate=delegate),
            delegate,
        )

    def call_bound(self):
        x = affine.fresh_input(RAGGED)
        arrays = [DeviceArray(self.delegate.application, x) for _ in range(2)]
        for index, array in zip(indices(self.interpreter), arrays, strict=True):
            self.delegate.bind(index, array)
        self.interpreter.invoke()
        affine.assert_right(arrays[1].read(), x)


LIVES = {
    "plain": [Life.start, Life.call, Life.resize],
    "cached": [Life.start_with_cache, Life.start_with_cache],
    "tuned": [Life.start_large_and_tuned],
    "bound": [Life.start_shared, Life.call_bound, Life.call_bound],
}


def live(life, steps, fault=None):
    """A step that fails must name its cause, and work once the fault has passed."""
    failure = ""
    if fault:
        fault_layer.fail(*fault)
    for step in steps:
        try:
            step(life)
        except (RuntimeError, ValueError) as error:
            failure = str(error)
        else:
            continue
        assert CAUSE.search(failure), failure
        assert fault_layer.heal(), failure
        if step is Life.resize:
            life.interpreter.allocate_tensors()
        step(life)
    return failure


def trial(gpu, folder, steps, fault):
    """A whole life, deletion included, that leaves nothing behind. Returns its error, if any."""
    before = fault_layer.live_objects()
    failure = live(Life(gpu, folder), steps, fault)
    if fault and not failure:
        assert fault_layer.heal() or fault[0] in POLLS, "the call was never made"
        # A plan that fails while it is loaded from the cache is built anew.
        assert fault[0] not in LAUNCHES or Life.start_with_cache in steps, (
            "a failed launch went unnoticed"
        )
    assert fault_layer.live_objects() == before, fault_layer.live_objects()
    return failure


def in_this_process(function, *arguments):
    return function(*arguments)


def in_child(function, *arguments):
    """The parent never touches a driver, so each child starts one afresh."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), signal.alarm, [60]) as pool:
        return pool.submit(function, *arguments).result()


def calls_of_a_life(gpu, folder, steps):
    before = fault_layer.calls()
    trial(gpu, folder, steps, None)
    return fault_layer.calls() - before


def sweep(gpu, folder, steps, run, names=None):
    """Fails each call that a life makes, once and for good; or those of `names`, for good.

    After a single failure, a second device of the back end may take over.
    """
    counts = run(calls_of_a_life, gpu, folder, steps)
    faults = []
    for name in sorted(filter(fault_layer.can_fail, counts.keys() & (names or counts.keys()))):
        # The tuner repeats the same calls hundreds of times, and not as often in each run.
        is_first_enough = names or name in POLLS or steps == LIVES["tuned"]
        faults += itertools.product(
            [name],
            range(1 if is_first_enough else counts[name]),
            [True] if names else [False, True],
        )
    errors, problems = 0, []
    for fault in faults:
        try:
            errors += bool(run(trial, gpu, folder, steps, fault))
        except Exception:
            problems.append(f"{fault}: {traceback.format_exc()}")
    assert not problems, "\n".join(problems)
    assert errors > 0
    print(f"{len(faults)} faults: {errors} gave an error, and the rest right results")


def sweep_beside_a_neighbour(gpu, folder):
    """It keeps the device open and the kernels compiled, and must come to no harm."""
    for steps in (LIVES["plain"], LIVES["bound"]):
        neighbour = Life(gpu, folder)
        live(neighbour, steps)
        sweep(gpu, folder, steps, in_this_process)
        steps[-1](neighbour)


def test_each_call_on_an_open_device(driver, tmp_path):
    isolated(sweep_beside_a_neighbour, driver, tmp_path, fault_layer=True)


def sweep_from_the_start(gpu, folder, life, names=None):
    affine.model(), affine.model(RAGGED), affine.model(LARGE)
    sweep(gpu, folder, LIVES[life], in_child, names)


def test_opening_and_compiling(driver, tmp_path):
    names = {*fault_layer.CONTEXTS, *COMPILERS}
    isolated(sweep_from_the_start, driver, tmp_path, "plain", names, fault_layer=True)


@pytest.mark.long
@pytest.mark.parametrize("life", LIVES)
def test_each_call_of_a_new_process(driver, tmp_path, life):
    isolated(sweep_from_the_start, driver, tmp_path, life, fault_layer=True, seconds=3600)


def lose_the_device(gpu):
    interpreters = [affine.opened(gpu)[0] for _ in range(2)]
    (launch,) = LAUNCHES & set(fault_layer.calls())
    fault_layer.fail(launch, loses_device=True)
    for interpreter in 2 * interpreters:
        with pytest.raises(RuntimeError, match=CAUSE):
            interpreter.invoke()
    with pytest.raises((RuntimeError, ValueError), match=CAUSE):
        affine.opened(gpu)
    del interpreter, interpreters
    affine.assert_runs(open_model(affine.model()))


def test_lost_device_fails_every_later_call(driver):
    isolated(lose_the_device, driver, fault_layer=True)
