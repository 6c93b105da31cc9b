"""Choosing a device, and doing without one."""

import litejet
import pytest

from tests.support.hidden_drivers import hiding_all, hiding_each
from tests.support.process import assert_succeeded, run_python

LOADERS = {
    "litejet": "import litejet; litejet.load_delegate(**{options})",
    "stock": "import litejet; from ai_edge_litert.interpreter import load_delegate; "
    "load_delegate(litejet.library_path(), {options})",
}


@pytest.fixture
def hidden(tmp_path):
    return hiding_each(tmp_path)


def refusal(loader, options, environment):
    """The message of the ValueError that loading raises in a new process."""
    child = run_python("-c", LOADERS[loader].format(options=options), **environment)
    assert child.returncode == 1, child.stderr
    _, found, message = child.stderr.rpartition("ValueError: ")
    assert found, child.stderr
    return message.lower()


def test_device_is_chosen_by_index_or_by_name(gpu):
    for device in (d for d in litejet.devices() if d["backend"] == gpu.backend):
        for choice in (device["index"], device["name"][:-1]):
            assert gpu.delegate(device=choice).report()["device"] == device["name"]


def test_hardware_comes_before_software():
    devices = litejet.devices()
    best = [device["name"] for device in devices if not device["software"]]
    chosen = litejet.load_delegate(allow_software=1).report()["device"]
    assert chosen in (best or [device["name"] for device in devices])


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize(
    ("backend", "key", "value"),
    [
        *((backend, "backend", backend) for backend in ("cuda", "opencl", "vulkan", "opengl")),
        ("opencl", "experimental_flags", 2),
        ("opengl", "experimental_flags", 4),
    ],
)
def test_forced_back_end_that_is_missing_is_an_error(hidden, loader, backend, key, value):
    assert backend in refusal(loader, {key: value, "allow_software": 1}, hidden[backend])


@pytest.mark.parametrize("loader", LOADERS)
def test_no_device_at_all_is_an_error_that_says_what_was_tried(hidden, loader, tmp_path):
    message = refusal(loader, {}, hiding_all(tmp_path))
    assert [word for word in (*hidden, "install", "allow_software") if word not in message] == []


def test_auto_moves_on_from_a_missing_back_end(hidden):
    if "opengl" not in (device["backend"] for device in litejet.devices()):
        pytest.skip("no OpenGL ES device to move on to")
    script = "import litejet; print(litejet.load_delegate(allow_software=1).report()['backend'])"
    child = run_python("-c", script, **hidden["cuda"], **hidden["opencl"], **hidden["vulkan"])
    assert_succeeded(child)
    assert child.stdout.strip() == "opengl"


def test_drivers_leave_the_hosts_fault_handlers():
    script = """
import litejet, signal
signal.signal(signal.SIGFPE, lambda *_: print("handled"))
litejet.devices()
signal.raise_signal(signal.SIGFPE)
"""
    child = run_python("-c", script)
    assert (child.returncode, child.stdout) == (0, "handled\n"), child.stderr
