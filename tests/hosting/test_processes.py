"""Forking, spawning and exiting."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import litejet
import pytest

from modelkit import open_model
from tests.hosting import affine
from tests.hosting.isolation import STUB_CUDA, isolated
from tests.support.c_api import CDelegate

SA_RESTORER = 0x04000000  # glibc adds it to every action that it sets


def start_children(gpu):
    """The forked child comes before the parent's first use, and the others after it."""
    CDelegate()  # loads the library, and touches no driver
    for method in ("fork", "forkserver", "spawn"):
        child = multiprocessing.get_context(method).Process(target=affine.opened, args=[gpu])
        child.start()
        child.join()
        assert child.exitcode == 0, method
        affine.opened(gpu)


def test_each_start_method(driver):
    isolated(start_children, driver)


def handlers():
    """The function and the flags of each signal's `struct sigaction`, as glibc lays it out."""
    found = {}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGXFSZ, signal.SIGFPE):
        action = (ctypes.c_ulong * 19)()
        assert ctypes.CDLL(None).sigaction(number, None, action) == 0
        found[number] = action[0], action[17] & 0xFFFFFFFF & ~SA_RESTORER
    return found


def compile_with_handlers(gpu):
    signal.signal(signal.SIGTERM, print)
    before = handlers()
    for _ in range(2):
        affine.opened(gpu)
        assert handlers() == before


def test_signal_handlers_stay_the_hosts(driver):
    isolated(compile_with_handlers, driver)


def watch_handlers_while_compiling(gpu):
    before = handlers()
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(affine.opened, gpu)
        while not opening.done():
            assert handlers() == before
        opening.result()


def test_nvrtc_never_has_the_signal_handlers():
    isolated(watch_handlers_while_compiling, STUB_CUDA)


def keep_invoking(interpreter, stop):
    while not stop.is_set():
        interpreter.invoke()


def fork_after_use(gpu):
    interpreter, delegate = affine.opened(gpu)
    # So that forks find locks held, and the driver at work.
    stop = threading.Event()
    busy = threading.Thread(target=keep_invoking, args=[affine.opened(gpu)[0], stop], daemon=True)
    busy.start()
    for _ in range(3):
        time.sleep(0.01)
        if child := os.fork():
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
            affine.assert_runs(interpreter)
            continue
        signal.alarm(20)
        for attempt in (
            interpreter.invoke,
            delegate.report,
            lambda delegate=delegate: delegate.bind(0, None),
            lambda interpreter=interpreter: affine.assert_runs(interpreter, 8),
            litejet.devices,
            gpu.delegate,
            lambda: open_model(affine.model(), delegate=CDelegate()),
        ):
            with pytest.raises((RuntimeError, ValueError), match=r"was forked.*spawn"):
                attempt()
        del interpreter, delegate, attempt
        affine.assert_runs(open_model(affine.model()))
        # Unlike os._exit, this runs the drivers' exit handlers.
        sys.exit(7)
    stop.set()
    busy.join()


def test_child_forked_after_use_is_refused_and_can_exit(driver):
    isolated(fork_after_use, driver)


def fork_after_listing():
    litejet.devices()
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    signal.alarm(20)
    with pytest.raises(ValueError, match="was forked"):
        litejet.load_delegate(allow_software=1)


def test_listing_devices_counts_as_use():
    isolated(fork_after_listing)


def exit_with_live_interpreters(gpu):
    global kept, leaked
    kept, leaked = affine.opened(gpu), affine.opened(gpu)
    # The second is never deleted, as in a C program that returns from main.
    threading.Thread(target=lambda held=leaked: threading.Event().wait(), daemon=True).start()


def test_exit_is_clean_and_quiet(driver):
    assert "litejet" not in isolated(exit_with_live_interpreters, driver).stderr.lower()
