"""CI fails for want of a back end or an input, where a user's machine skips."""

import csv

import pytest

from tests.support.data import data_file
from tests.support.hidden_drivers import hiding_each
from tests.support.process import assert_succeeded, run_python

PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]


@pytest.mark.parametrize("folder", ["models", "images"])
def test_every_indexed_input_is_present(folder):
    """Some tests take whichever models they find."""
    with data_file(f"{folder}/index.tsv").open() as index:
        paths = [
            data_file(f"{folder}/{row['file']}") for row in csv.DictReader(index, delimiter="\t")
        ]
    assert paths
    assert all(path.stat().st_size > 0 for path in paths)


def assert_only_ci_fails(arguments, cause, **environment):
    in_ci = run_python(*PYTEST, *arguments, CI="true", **environment)
    assert in_ci.returncode != 0
    assert cause in in_ci.stdout + in_ci.stderr
    assert_succeeded(run_python(*PYTEST, *arguments, CI="", **environment))


def test_absent_input(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/index.tsv").write_text("file\nlost.tflite\n")
    test = f"{__file__}::test_every_indexed_input_is_present[models]"
    cause = "CI expects this to run (see tests/support/ci.py). Skipped: models/lost.tflite is not"
    assert_only_ci_fails([test], cause, LITEJET_TEST_DATA=str(tmp_path))


@pytest.mark.parametrize("backend", ["opencl", "opengl"])
def test_absent_back_end(gpus, tmp_path, backend):
    if len(gpus) < 2:
        pytest.skip("only one back end is under test")
    arguments = ["--collect-only", "tests/ops/test_pooling.py"]
    assert_only_ci_fails(arguments, f"no device for {backend}", **hiding_each(tmp_path)[backend])


def test_module_that_skips_itself(tmp_path):
    (tmp_path / "test_quiet.py").write_text("import pytest\npytest.importorskip('no_such')\n")
    (tmp_path / "test_other.py").write_text("def test(): pass\n")
    arguments = ["-p", "tests.conftest", "--rootdir", tmp_path, tmp_path]
    assert_only_ci_fails(arguments, "CI expects this to run")
