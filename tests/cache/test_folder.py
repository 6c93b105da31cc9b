"""The folder's size is bounded, and Litejet deletes only its own files."""

import os
import time

from tests.support.cache import tiny_graph

pytest_plugins = ["tests.support.cache"]

CAPACITY = 1 << 30
HOUR = 3600
DIGITS = "0123456789abcdef" * 2
FOREIGN_NAMES = (
    "notes.txt",
    "model.litejet",
    f"{DIGITS}.bin",
    f"{DIGITS.upper()}.litejet",
    f"{DIGITS}0.litejet",
    f"{DIGITS}.litejet.bak",
)


def last_used(path, seconds_ago):
    os.utime(path, (time.time() - seconds_ago,) * 2)
    return path


def sparse_file(cache, name, size, seconds_ago):
    path = cache.folder / name
    path.touch(0o600)
    os.truncate(path, size)
    return last_used(path, seconds_ago)


def filler(cache, number, size, seconds_ago):
    return sparse_file(cache, f"{number:032x}.litejet", size, seconds_ago)


def total_bytes(cache):
    return sum(path.stat().st_size for path in cache.folder.iterdir())


def test_least_recently_used_entries_go_and_no_more(cache, draw):
    cache.add_entry(tiny_graph(draw))
    hours = (3, 5, 1, 4, 2)
    entries = {age: filler(cache, n, CAPACITY // 4, age * HOUR) for n, age in enumerate(hours)}
    graph = tiny_graph(draw)
    cache.add_entry(graph)
    assert {age for age, path in entries.items() if path.exists()} == {1, 2, 3}
    assert total_bytes(cache) <= CAPACITY
    assert cache.start(graph).is_hit


def test_nothing_goes_below_the_cap(cache, draw):
    size = cache.add_entry(tiny_graph(draw)).stat().st_size
    oldest = filler(cache, 0, CAPACITY - total_bytes(cache) - 2 * size, HOUR)
    cache.add_entry(tiny_graph(draw))
    assert oldest.exists()


def test_hit_counts_as_a_use(cache, draw):
    used, unused = tiny_graph(draw), tiny_graph(draw)
    entries = [cache.add_entry(graph) for graph in (used, unused)]
    last_used(entries[0], 3 * HOUR)
    last_used(entries[1], 2 * HOUR)
    filler(cache, 0, CAPACITY, HOUR)
    assert cache.start(used).is_hit
    cache.add_entry(tiny_graph(draw))
    assert cache.start(used).is_hit
    assert cache.start(unused).is_miss


def test_foreign_files_are_neither_counted_nor_deleted(cache, draw):
    first = tiny_graph(draw)
    cache.add_entry(first)
    for name in FOREIGN_NAMES:
        sparse_file(cache, name, CAPACITY, 9 * HOUR)
    (cache.folder / f"{1:032x}.litejet").mkdir()
    (cache.folder / f"{2:032x}.litejet").symlink_to(FOREIGN_NAMES[0])
    kept = cache.versions()
    own = filler(cache, 0, CAPACITY, HOUR)
    cache.add_entry(tiny_graph(draw))
    assert not own.exists()
    assert kept.items() <= cache.versions().items()
    assert cache.start(first).is_hit


def test_partial_file_goes_once_its_writer_must_be_dead(cache, draw):
    cache.add_entry(tiny_graph(draw))
    abandoned = sparse_file(cache, f"{DIGITS}.litejet.aB3dE6", 100, HOUR)
    being_written = sparse_file(cache, f"{DIGITS}.litejet.Zy9xW8", 100, 5)
    cache.add_entry(tiny_graph(draw))
    assert not abandoned.exists()
    assert being_written.exists()
