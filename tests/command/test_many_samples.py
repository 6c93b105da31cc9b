"""`run` on a folder, or on many files."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from PIL import Image

from modelkit import Graph, op, placeholder
from tests.support.variables import Effects
from tests.validation.support import COMMAND, LITERT, copying

LABELS = b"red\ngreen\nblue"


def strongest_colour(side=4):
    return Graph([op("MEAN", placeholder(np.zeros((1, side, side, 3), np.float32)), [1, 2])])


def photos(folder, count=3, side=4):
    """Red, green, blue, red and so on."""
    folder.mkdir()
    for i in range(count):
        colour = tuple(255 * (channel == i % 3) for channel in range(3))
        Image.new("RGB", (side, side), colour).save(folder / f"{i:04}.png")
    return folder


@pytest.fixture
def folder(tmp_path):
    return photos(tmp_path / "photos")


def lines(litejet, *words, status=0):
    child = litejet.attempt("run", *words, "--json")
    assert child.returncode == status, child.stderr
    return [json.loads(line) for line in child.stdout.splitlines()]


def test_folder_gives_a_line_for_each_file(litejet, folder):
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "labels.txt").write_bytes(LABELS)
    (folder / "older").mkdir()
    words = [strongest_colour(), folder, "--labels", folder / "labels.txt", "--top", 1]
    *samples, summary = lines(litejet, *words)
    assert [(line["files"], line["top"][0]["label"]) for line in samples] == [
        ([f"{folder}/000{i}.png"], name) for i, name in enumerate(["red", "green", "blue"])
    ]
    assert (summary["samples"], summary["starts"], summary["ops_on_cpu"]) == (3, 1, 0)
    child = litejet.attempt("run", *words)
    assert f"{folder}/0001.png: green 1\n" in child.stdout
    assert f"the folders inside {folder} are not read" in child.stderr


def test_unreadable_files_are_named_and_the_rest_are_done(litejet, folder):
    cut, lost = folder / "0001.png", folder / "lost.png"
    cut.write_bytes(cut.read_bytes()[:40])
    lost.symlink_to("nowhere")
    outputs = litejet.folder / "outputs"
    *samples, end = lines(litejet, strongest_colour(), folder, "-o", outputs, status=4)
    assert ["error" in line for line in samples] == [False, True, False, True]
    assert end == {"error": "2 of the 4 samples could not be used", "status": 1015}
    assert sorted(os.listdir(outputs)) == ["0000", "0002"]
    assert np.load(outputs / "0002/0.npy").tolist() == [[-1, -1, 1]]
    said = litejet.attempt("run", strongest_colour(), folder).stderr
    assert f"{cut}: the picture is cut short" in said
    assert f"cannot read {lost}" in said


def test_each_picture_is_saved_under_its_name(litejet, folder):
    model = Graph([op("NEG", placeholder(np.zeros((1, 4, 4, 3), np.float32)))])
    words = [model, *sorted(folder.iterdir()), "--range=-1,1", "-o"]
    lines(litejet, *words, litejet.folder / "out/{}-negative.png")
    assert Image.open(litejet.folder / "out/0001-negative.png").getpixel((0, 0)) == (255, 0, 255)

    before = {path: path.read_bytes() for path in folder.iterdir()}
    for output, cause in [("one.png", "put {} in it"), ("{}.png", "would destroy the input")]:
        (line,) = lines(litejet, *words, folder / output, status=5)
        assert cause in line["error"]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_samples_of_one_name_are_not_saved_over_each_other(litejet, folder):
    Image.open(folder / "0000.png").save(folder / "0000.bmp")
    (line,) = lines(litejet, strongest_colour(), folder, "-o", litejet.folder / "out", status=5)
    assert "would both be saved as" in line["error"]
    assert not (litejet.folder / "out").exists()


def test_state_does_not_pass_from_one_sample_to_the_next(litejet):
    x, effects = placeholder(np.float32([1])), Effects()
    effects.initialise(total=np.float32([0]))
    graph = effects.graph(effects.assign("total", op("ADD", effects.read("total", x), x)))
    *samples, _ = lines(litejet, graph, np.float32([2]), np.float32([3]))
    assert [line["outputs"][0]["first_values"] for line in samples] == [[2], [3]]


def test_other_verbs_take_a_folder(litejet, folder):
    assert litejet("validate", strongest_colour(), folder)["samples"] == 3


def test_empty_folder_is_refused(litejet):
    litejet.assert_refuses(["run", copying((1, 3)), photos(litejet.folder / "none", 0)], "no files")


def start(litejet, *words, **streams):
    command = [COMMAND, "run", *map(litejet.file, words), "--backend", litejet.device.backend]
    environment = os.environ | {"LITEJET_RUNTIME": str(LITERT)}
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, **streams)


def test_terminal_shows_progress(litejet, folder):
    screen, terminal = pty.openpty()
    assert start(litejet, strongest_colour(), folder, stderr=terminal).wait() == 0
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"sample 3 of 3" in shown


def test_memory_is_flat(litejet):
    """A thousand inputs take 50 MB."""

    def megabytes_at_end(count):
        """The command waits at its last file, which is a pipe."""
        folder = photos(litejet.folder / str(count), count, side=64)
        os.mkfifo(folder / "last")
        child = start(litejet, strongest_colour(64), folder)
        with open(folder / "last", "wb") as last, open(f"/proc/{child.pid}/status") as status:
            (resident,) = (line.split()[1] for line in status if line.startswith("VmRSS"))
            last.write((folder / "0000.png").read_bytes())
        assert child.wait() == 0
        return int(resident) / 1024

    megabytes_at_end(1)  # only the first run's driver has to compile
    assert megabytes_at_end(1000) - megabytes_at_end(10) < 10
