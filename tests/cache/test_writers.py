"""Writers that die, race or cannot write never fail a start or change a result."""

import os
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.startup import DRIVER_CACHES_OFF
from modelkit import Graph
from tests.support.cache import tiny_graph
from tests.support.commands import after_mounting
from tests.support.graphs import dense

pytest_plugins = ["tests.support.cache"]

FILE_LIMIT = 2 << 20
PROCESSES = 8


@pytest.fixture
def large_graph(draw):
    """Its weights take twice FILE_LIMIT."""
    return Graph([dense(draw, draw.input([1, 1024]), 1024)])


@pytest.fixture
def small_driver_files(tmp_path):
    """An environment in which no driver's own cache reaches FILE_LIMIT."""
    mesa = {"MESA_SHADER_CACHE_DIR": str(tmp_path / "mesa")}
    return DRIVER_CACHES_OFF | mesa


def partial_files(cache):
    return list(cache.folder.glob("*.*.*"))


def assert_warns_once(cache, graph, cause, **how):
    """Over two shapes, so that more than one entry fails to be written."""
    width = graph.inputs[0].shape[1]
    feeds = [cache.draw.feed(graph, [[batch, width]]) for batch in (1, 2)]
    start = cache.start_process(graph, feeds, **how)
    assert start.hits_and_misses == (0, 2)
    (warning,) = start.warnings
    assert cause in warning


def test_writer_killed_part_way(cache, large_graph, small_driver_files):
    setup = {"file_limit": FILE_LIMIT, "dies_at_limit": True}
    assert cache.status_of_process(large_graph, small_driver_files, setup) == -signal.SIGXFSZ
    assert [path.stat().st_size for path in partial_files(cache)] == [FILE_LIMIT]
    assert cache.start(large_graph).is_miss
    assert cache.start(large_graph).is_hit


def test_processes_starting_at_once(cache, draw, large_graph):
    meeting = cache.scratch / "meeting"
    meeting.mkdir()
    feeds = [draw.feed(large_graph)]

    def start(number):
        setup = {"meeting": (meeting, str(number), PROCESSES)}
        return cache.start_process(large_graph, feeds, setup=setup)

    with ThreadPoolExecutor(PROCESSES) as pool:
        starts = list(pool.map(start, range(PROCESSES)))
    assert [warning for one in starts for warning in one.warnings] == []
    assert all(one.is_hit or one.is_miss for one in starts)
    assert len(cache.versions()) == 3  # the model's entry, its weights, and the probe's entry
    assert cache.start(large_graph).is_hit


def test_folder_without_permission_to_write(cache, draw):
    cached = tiny_graph(draw)
    cache.add_entry(cached)
    written = cache.versions()
    cache.folder.chmod(0o500)
    # Without this capability root too is bound by permissions.
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    under = drop if os.geteuid() == 0 else []
    assert_warns_once(cache, tiny_graph(draw), "Permission denied", under=under)
    warm = cache.start_process(cached, under=under)
    assert warm.is_hit
    assert warm.warnings == []
    assert cache.versions() == written


@pytest.mark.parametrize(
    ("mount_options", "cause"),
    [("ro", "Read-only file system"), ("size=1m", "No space left")],
    ids=["read_only", "full"],
)
def test_disk_that_takes_no_entry(cache, large_graph, mount_options, cause):
    cache.folder.mkdir(parents=True)
    mount = shlex.join(["mount", "-t", "tmpfs", "-o", mount_options, "none", str(cache.folder)])
    assert_warns_once(cache, large_graph, cause, under=after_mounting(mount))


def test_write_that_fails_part_way_leaves_nothing(cache, large_graph, small_driver_files):
    how = {"environment": small_driver_files, "setup": {"file_limit": FILE_LIMIT}}
    assert_warns_once(cache, large_graph, "File too large", **how)
    assert partial_files(cache) == []
    assert cache.start(large_graph).is_miss


def test_folder_that_is_a_file(cache, draw):
    cache.folder.parent.mkdir()
    cache.folder.write_text("mine")
    assert_warns_once(cache, tiny_graph(draw), str(cache.folder))
    assert cache.folder.read_text() == "mine"
