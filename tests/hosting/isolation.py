"""Runs a function of a test's module in a new process, where a hang or a crash is a failure."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import litejet

from tests.support.data import ROOT
from tests.support.gpu import Gpu
from tests.support.process import assert_succeeded

NATIVE = Path(litejet.library_path()).parents[2] / "tests"
# It runs only graphs that compute 2x + 1.
STUB_CUDA = Gpu("cuda", software=True)
# The profile of a card whose memory the host cannot map, and where the host's is not coherent.
CARD = {"deviceType": 2, "memoryTypes": [1, 10]}
CALL = "import pickle, sys; function, *rest = pickle.load(sys.stdin.buffer); function(*rest)"


def isolated(function, *arguments, fault_layer=False, seconds=120, **environment):
    """Returns the finished process. An environment variable that is None is removed."""
    paths = [str(NATIVE / "fault_layer")] * fault_layer + sys.path
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment
    if any(argument is STUB_CUDA for argument in arguments):
        variables |= {"LD_LIBRARY_PATH": NATIVE / "stub_cuda", "STUB_CUDA_COMPUTES": 1}
    child = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", CALL],
        input=pickle.dumps((function, *arguments)),
        env={name: str(value) for name, value in variables.items() if value is not None},
        cwd=ROOT,
        capture_output=True,
        timeout=seconds,
    )
    child.stdout, child.stderr = (s.decode(errors="replace") for s in (child.stdout, child.stderr))
    assert_succeeded(child)
    print(child.stdout, end="")
    return child


def as_device(profile, function, *arguments, **environment):
    """The same, on a device that answers as one of profiles/ says."""
    environment["TEST_DEVICE_PROFILE"] = json.dumps(profile)
    return isolated(function, *arguments, fault_layer=True, **environment)
