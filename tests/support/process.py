"""Runs Python in a process of its own."""

import os
import subprocess
import sys

from tests.support.data import ROOT


def run_python(*arguments, typed=None, **environment):
    """The child imports what this process does."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
        cwd=ROOT,
        input=typed,
        capture_output=True,
        text=True,
        check=False,
    )


def assert_succeeded(child):
    assert child.returncode == 0, child.stdout + child.stderr
