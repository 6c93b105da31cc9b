"""The manual's code samples, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import litejet
import pytest

from tests.command.test_sounds import tone, wav
from tests.support.commands import output_of
from tests.support.data import ROOT, data_file, long, model_path
from tests.support.process import assert_succeeded

MODELS = {
    "model": "mobilenet_v1_0_25_224_uint8",
    "classifier": "mobilenet_v1_0_25_224_uint8",
    "detector": "ssd_mobilenet_v1_coco_uint8",
    "segmenter": "selfie_segmentation_f16",
    "yamnet": "yamnet_mixed",
}
TENSORFLOW = "tensorflow-cpu==2.22.1"


@dataclass(frozen=True)
class Sample:
    place: str
    language: str
    text: str

    @property
    def script(self):
        if self.language != "console":
            return self.text
        return "\n".join(line[2:] for line in self.text.splitlines() if line.startswith("$ "))

    @property
    def printed(self):
        """What a console shows at its end."""
        return self.text.rpartition("...\n")[2] if self.language == "console" else ""


def samples_of(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [Sample(f"{page}-{number}", *block) for number, block in enumerate(blocks)]


QUICK_START, FIRST_RESULT, *LATER = samples_of("README.md")
SAMPLES = [FIRST_RESULT, *LATER, *samples_of("docs/recipes.md"), *samples_of("docs/run.md")]


def add_users_files(folder):
    for name, model in MODELS.items():
        (folder / f"{name}.tflite").symlink_to(model_path(model))
    (folder / "photos").mkdir()
    for name in ("cat.png", "photos/cat.png"):
        (folder / name).symlink_to(data_file("images/chelsea_cat.png"))
    (folder / "photo.jpg").symlink_to(data_file("images/grace_hopper.jpg"))
    (folder / "sound.wav").write_bytes(wav(tone(440, 8000, 0.5)))


def assert_runs(sample, folder, **environment):
    program = ["python", "-c"] if sample.language == "python" else ["bash", "-euc"]
    child = subprocess.run(
        [*program, sample.script],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert_succeeded(child)
    assert child.stdout.endswith(sample.printed)
    assert "litejet info: built a plan" in child.stderr


@pytest.fixture
def options(gpus):
    """One device is enough. PoCL compiles the slowest."""
    gpu = min(gpus, key=lambda gpu: (gpu.software, gpu.software and gpu.backend == "opencl"))
    return f"backend={gpu.backend};allow_software=1;log=info"


@pytest.mark.parametrize(
    "sample",
    [long(sample) if "import tensorflow" in sample.text else sample for sample in SAMPLES],
    ids=lambda sample: sample.place,
)
def test_sample(sample, options, tmp_path):
    """The build under test stands in for the one that the demo installs."""
    add_users_files(tmp_path)
    for name in ("examples", "include"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build/env/bin").mkdir(parents=True)
    (tmp_path / "build/env/bin/activate").touch()
    package = Path(litejet.__file__).parent
    packages = [package.parent]
    if "import tensorflow" in sample.text:
        packages.append(ROOT / "build/hosts/tensorflow")
        if not packages[-1].exists():
            output_of(sys.executable, "-m", "pip", "install", "--target", packages[-1], TENSORFLOW)
    programs = [package / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    paths = {"PATH": programs, "PYTHONPATH": packages}
    paths = {name: os.pathsep.join(map(str, folders)) for name, folders in paths.items()}
    assert_runs(sample, tmp_path, LITEJET_OPTIONS=options, **paths)


def test_quick_start_is_the_demo_and_these_tests():
    assert [line.split()[0] for line in QUICK_START.text.splitlines()] == [
        "scripts/demo",
        "scripts/test",
    ]


@pytest.mark.long
def test_demo_in_a_new_checkout(options, tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns("build", ".git", ".venv"))
    said = output_of(checkout / "scripts/demo", PYTHONPATH="", LITEJET_OPTIONS=options)
    on_device, on_cpu = re.findall(r"\d+ x \d+ face at \(\d+, \d+\)", said)
    assert on_device == on_cpu
    add_users_files(checkout)
    assert_runs(FIRST_RESULT, checkout, PYTHONPATH="", LITEJET_OPTIONS=options)


def test_contributors_page_quotes_the_code():
    quoted = re.findall(
        r"```(?:cpp|python)\n(.*?) *```", (ROOT / "CONTRIBUTING.md").read_text(), re.S
    )
    files = ("src/import/unary.cpp", "tests/ops/test_unary.py")
    code = " ".join(" ".join((ROOT / name).read_text().split()) for name in files)
    assert len(quoted) == 3
    assert [text for text in quoted if " ".join(text.split()) not in code] == []
