"""What the build refuses, and what it then says."""

import shutil

import pytest

from tests.support.commands import run_command
from tests.support.data import ROOT


@pytest.mark.parametrize(
    ("line", "is_allowed"),
    [
        ('#include "base/text.h"', True),
        ("#include <sys/stat.h>", True),
        ('#include "import/op.h"', False),
        ("#include <device/device.h>", False),
        ('#include "../plan/plan.h"', False),
    ],
)
def test_layer_includes_only_those_that_it_uses(checkout, line, is_allowed):
    source = checkout / "src/base/half.h"
    source.write_text(f"{line}\n")
    child = run_command("cmake", "--build", checkout / "build", "--target", "layers/base.checked")
    assert (child.returncode == 0) == is_allowed, child.stdout
    assert ("src/base/half.h includes" in child.stdout) != is_allowed


def test_one_line_installs_every_missing_header(checkout, tmp_path):
    settings = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    child = run_command("cmake", "-S", checkout, "-B", tmp_path / "build", "-GNinja", *settings)
    assert child.returncode != 0
    (line,) = (line for line in child.stderr.splitlines() if "apt-get install" in line)
    packages = set(line.split("install")[1].split())
    assert {"libfmt-dev", "libcli11-dev", "libsndfile1-dev"} <= packages
    assert packages <= set((ROOT / "scripts/setup").read_text().split())


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("cmake", "include", "java/native", "python", "src"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    assert run_command("cmake", "-S", folder, "-B", folder / "build", "-GNinja").returncode == 0
    return folder
