import os

import pytest

from android.tests.tools import pack, unzipped
from tests.support.process import assert_succeeded


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The stand-in archive, unpacked."""
    folder = tmp_path_factory.mktemp("archive")
    assert_succeeded(pack(folder, "--stand-in"))
    (packed,) = folder.iterdir()
    assert packed.name == "litejet-gpu-stand-in.aar"
    return unzipped(packed, folder / "litejet-gpu")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI") == "true":
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
