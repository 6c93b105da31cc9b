"""With CI=true, a test may skip only for what CI's machine is known to lack."""

import os

import pytest

IS_CI = os.environ.get("CI") == "true"
# `scripts/setup` installs a software device for each.
EXPECTED_BACKENDS = ("opencl", "vulkan", "opengl") if IS_CI else ()
EXCUSES = (
    # It may have no GPU,
    "cuda is not under test",
    "there is no CUDA device",
    "there is no H100 or H200",
    "a CPU stages nothing",
    "only on CUDA do the calls of several threads overlap",
    "a software device's buffers are smaller",
    # or have one,
    "there is a GPU",
    "a GPU may come before the OpenCL device",
    "CUDA takes no context",
    "it is CUDA's driver that is replaced",
    "has no such number",
    "only Mesa is sure to have the surfaceless platform",
    "NVRTC is installed for the whole system",
    # and it may not be privileged.
    "only root can give a file away",
    "no private mounts here",
)
# These follow from `--backend`, where that is given.
CHOSEN_AWAY = ("is not under test", "is under test")


def fail_unless_excused(report, config):
    if not IS_CI or not report.skipped or hasattr(report, "wasxfail"):
        return report
    _, _, reason = report.longrepr
    excuses = EXCUSES + (CHOSEN_AWAY if config.option.backend else ())
    if not any(excuse in reason for excuse in excuses):
        report.outcome = "failed"
        report.longrepr = f"CI expects this to run (see tests/support/ci.py). {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return fail_unless_excused((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return fail_unless_excused((yield), collector.config)
