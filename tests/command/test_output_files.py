"""What the verbs write and print."""

import json
import os

import numpy as np
import pytest

from modelkit import Graph, op, placeholder
from tests.validation.support import copying

X = np.float32([[1, 2, 3]])


def by_symbolic_link(path):
    path.with_name("link").symlink_to(path)
    return path.with_name("link")


def by_hard_link(path):
    path.with_name("link").hardlink_to(path)
    return path.with_name("link")


def by_linked_folder(path):
    path.with_name("link").symlink_to(path.parent)
    return path.with_name("link") / path.name


SPELLINGS = [str, os.path.relpath, by_symbolic_link, by_hard_link, by_linked_folder]


def assert_survives(litejet, path, *words, cause="would destroy the input"):
    before = path.read_bytes()
    assert cause in litejet(*words, status=5)["error"]
    assert path.read_bytes() == before


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("verb", "flag"), [("bench", "--trace"), ("embed", "-o")])
def test_model_and_sample_are_not_written_over(litejet, verb, flag, spelling):
    model, sample = litejet.file(copying((1, 3))), litejet.file(X)
    for path in (model, sample):
        assert_survives(litejet, path, verb, model, sample, flag, spelling(path))
        (litejet.folder / "link").unlink(missing_ok=True)


def test_store_is_not_put_in_an_input(litejet):
    model, sample = litejet.file(copying((1, 3))), litejet.file(X)
    for path in (model, sample):
        words = ["choose", model, sample, "--store", path]
        assert_survives(litejet, path, *words, cause="another kind of file")


@pytest.mark.parametrize("victim", ["model", "sample", "labels"])
def test_run_writes_no_output_if_one_is_an_input(litejet, victim):
    x = placeholder(X)
    model = Graph([op("NEG", x), op("ABS", x)])
    contents = {"model": model, "sample": X, "labels": b"a\nb\nc\n"}
    files = {role: litejet.file(content) for role, content in contents.items()}
    path = files[victim] = files[victim].rename(litejet.folder / "1.npy")
    # This leads nowhere until the verb has made the folder.
    folder = f"{litejet.folder}/new/.."
    words = ["run", files["model"], files["sample"], "--labels", files["labels"], "-o", folder]
    assert_survives(litejet, path, *words)
    assert not path.with_name("0.npy").exists()


def test_run_replaces_old_outputs_beside_its_input(litejet):
    folder = litejet.folder / "outputs"
    litejet.outputs(copying((1, 3)), -X)
    sample = litejet.file(X).rename(folder / "1.npy")
    np.testing.assert_array_equal(litejet.outputs(copying((1, 3)), sample)[0], X)


@pytest.mark.parametrize(
    ("values", "summary"),
    [
        ([np.nan, 2, -np.inf, -1, np.nan], {"nan": 2, "infinite": 1, "min": -1, "max": 2}),
        ([np.nan] * 5, {"nan": 5, "infinite": 0, "min": None, "max": None}),
        ([1, 2, 3, 4, 5], {"nan": 0, "infinite": 0, "min": 1, "max": 5}),
    ],
)
def test_run_counts_what_is_not_finite(litejet, values, summary):
    child = litejet.attempt("run", copying((1, 5)), np.float32(values), "--json")
    (output,) = json.loads(child.stdout)["outputs"]
    assert {key: output[key] for key in summary} == summary
    np.testing.assert_array_equal([float(value) for value in output["first_values"]], values)
    said = f"{summary['nan']} are NaN and {summary['infinite']} infinite"
    assert (said in child.stderr) == (summary["nan"] > 0)
