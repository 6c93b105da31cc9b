"""Runs programs, and skips a test where one that it needs is absent."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.data import ROOT
from tests.support.process import assert_succeeded


def run_command(program, *arguments, **environment):
    """Any Python that it starts imports what this process does."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | environment
    command = [program, *map(str, arguments)]
    return subprocess.run(command, env=variables, cwd=ROOT, capture_output=True, text=True)


def output_of(*command, **environment):
    child = run_command(*command, **environment)
    assert_succeeded(child)
    return child.stdout


def after_mounting(script):
    """A prefix that runs a command where only it sees the mounts that `script` makes."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    trial = run_command(*unshare, "mount", "-t", "tmpfs", "none", ROOT)
    if trial.returncode:
        pytest.skip(f"no private mounts here: {trial.stderr.strip()}")
    return [*unshare, "sh", "-ec", f'{script}\nexec "$@"', "sh"]
