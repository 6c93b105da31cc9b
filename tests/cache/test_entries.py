"""An entry that cannot be trusted is a miss, and is replaced."""

import os
import stat
import struct

import numpy as np
import pytest

from tests.support.cache import HEADER_BYTES, tiny_graph

pytest_plugins = ["tests.support.cache"]

VERSION = struct.Struct("<8xQ")


@pytest.fixture
def graph(draw):
    return tiny_graph(draw)


@pytest.fixture
def entry(cache, graph):
    return cache.add_entry(graph)


def assert_is_replaced(cache, graph, damage=""):
    assert cache.start(graph).is_miss, damage
    assert cache.start(graph).is_hit, damage


def offsets_in(content):
    """Both ends of each word of the header, then evenly up to the last byte."""
    header = [offset for offset in range(HEADER_BYTES) if offset % 8 in (0, 7)]
    return [*header, *np.linspace(HEADER_BYTES, len(content) - 1, 18, dtype=int)]


def test_truncated_entry(cache, graph, entry):
    whole = entry.read_bytes()
    for size in offsets_in(whole):
        entry.write_bytes(whole[:size])
        assert_is_replaced(cache, graph, f"cut to {size} bytes")


def test_flipped_bit(cache, graph, entry):
    whole = entry.read_bytes()
    for offset in offsets_in(whole):
        damaged = bytearray(whole)
        damaged[offset] ^= 1 << offset % 8
        entry.write_bytes(damaged)
        assert_is_replaced(cache, graph, f"flipped at {offset}")


def test_entry_written_back_whole_is_a_hit(cache, graph, entry):
    entry.write_bytes(entry.read_bytes())
    assert cache.start(graph).is_hit


def test_trailing_bytes(cache, graph, entry):
    entry.write_bytes(entry.read_bytes() + b"\0")
    assert_is_replaced(cache, graph)


@pytest.mark.parametrize("step", [-1, 1], ids=["older", "newer"])
def test_other_format_version(cache, graph, entry, step):
    whole = entry.read_bytes()
    (version,) = VERSION.unpack_from(whole)
    entry.write_bytes(whole[:8] + struct.pack("<Q", version + step) + whole[VERSION.size :])
    assert_is_replaced(cache, graph)
    assert VERSION.unpack_from(entry.read_bytes()) == (version,)


def test_entry_of_another_model_under_this_name(cache, draw, graph, entry):
    cache.add_entry(tiny_graph(draw)).replace(entry)
    assert_is_replaced(cache, graph)


def test_damaged_probe_is_replaced(cache, graph, entry):
    (probe,) = set(cache.folder.iterdir()) - {entry}
    os.truncate(probe, HEADER_BYTES + 1)
    assert cache.start(graph).is_hit
    assert cache.start_process(graph).report["compilations"] == 0


def test_link_is_neither_followed_nor_written_through(cache, graph, entry):
    target = entry.rename(cache.scratch / "target")
    written = target.stat().st_mtime_ns
    entry.symlink_to(target)
    assert_is_replaced(cache, graph)
    assert not entry.is_symlink()
    assert target.stat().st_mtime_ns == written


def test_pipe_under_the_name_of_an_entry(cache, graph, entry):
    entry.unlink()
    os.mkfifo(entry)
    assert_is_replaced(cache, graph)


def test_folder_and_entries_are_private_whatever_the_umask(cache, graph):
    before = os.umask(0)
    try:
        cache.add_entry(graph)
    finally:
        os.umask(before)
    assert stat.S_IMODE(cache.folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.folder.iterdir()} == {0o600}


@pytest.mark.parametrize("mode", [0o620, 0o602], ids=["group", "others"])
def test_entry_that_others_can_write(cache, graph, entry, mode):
    entry.chmod(mode)
    assert_is_replaced(cache, graph)
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_entry_of_another_user(cache, graph, entry):
    os.chown(entry, 1, 1)
    assert_is_replaced(cache, graph)
