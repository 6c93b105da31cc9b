"""Runs Python with the LiteRT-LM that scripts/setup installs."""

import os
import sys

import pytest

from tests.support.data import ROOT
from tests.support.process import run_python

HOST = ROOT / "build" / "hosts" / "litert-lm"

needs_litert_lm = pytest.mark.skipif(not HOST.exists(), reason="LiteRT-LM is not installed")


def run_with(folder, *arguments, typed=None, **options):
    """Imports from `folder` first."""
    return run_python(
        *arguments,
        typed=typed,
        PYTHONPATH=os.pathsep.join([str(folder), *sys.path]),
        LITEJET_OPTIONS=";".join(f"{key}={value}" for key, value in options.items()),
    )
