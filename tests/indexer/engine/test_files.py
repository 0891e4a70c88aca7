"""The Whoosh engine's files: merging, damage, crashes and a full disk."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest
from whoosh import index, query

from catalog.errors import Unavailable
from indexer.plan import EVERYTHING, Plan, Term
from indexer.whoosh_engine import folder as folder_module
from indexer.whoosh_engine.engine import WhooshEngine
from indexer.whoosh_engine.merging import first_to_merge
from tests.indexer.engine.model import batch_of, product


def products(ids, text="red phone"):
    return batch_of([product(id, text) for id in ids])


def total(engine):
    return engine.view().run(Plan(match=EVERYTHING)).total


@pytest.fixture
def built(folder):
    engine = WhooshEngine(folder)
    engine.rebuild([products(range(1, 1201))], "one")
    return engine


def suffixes(folder):
    return sorted(path.suffix for path in folder.iterdir() if path.suffix)


def test_whoosh_searches_the_index_with_its_default_scoring(built, folder):
    built.update(products([5000], "blue phone"), [1])
    with index.open_dir(str(folder)).searcher() as searcher:
        assert len(searcher.search(query.Phrase("text", ["red", "phone"]))) == 1199
        assert [hit["id"] for hit in searcher.search(query.Prefix("text", "bl"))] == [5000]


def test_a_small_update_leaves_the_large_segment_alone(built, folder):
    [large] = folder.glob("*.arrays")
    for id in range(1, 6):
        built.update(products([id], "blue"), [])
    assert large.exists()
    assert suffixes(folder) == [".arrays", ".arrays", ".toc"]


def test_a_family_is_counted_once_after_its_first_product_moves_and_another_joins(folder):
    engine, plan = WhooshEngine(folder), Plan(match=Term("a"), fold=True, limit=2)
    first = batch_of([product(1, "a", family=5)])
    engine.rebuild([first, products(range(10, 20_000), "b")], "")
    engine.update(first, [])
    engine.update(products(range(10, 1500), "b"), [])
    assert engine.view().run(plan).variants == [1]
    engine.update(batch_of([product(2, "a", family=5)]), [])
    found = engine.view().run(plan)
    assert (len(engine.view().leaves), found.total, found.variants) == (3, 1, [2])


def test_segments_stay_few_and_rewriting_stays_bounded():
    sizes, written = [1_000_000], 0
    for _ in range(3000):
        first = first_to_merge([(size, size) for size in sizes], 100)
        sizes[first:] = [sum(sizes[first:]) + 100]
        written += sizes[-1]
        assert len(sizes) <= 5
    assert written < 30 * 300_000


def test_many_deletions_give_their_room_back(built):
    before = built.disk_bytes()
    built.update(products([]), range(1, 601))
    assert built.disk_bytes() < before * 0.6
    assert built.view().frequencies(["red"]) == [600]


def test_tidying_waits_for_a_pause_and_then_leaves_one_segment(built, folder):
    built.update(products([1, 5000]), [])
    built.tidy()
    assert len(built.view().leaves) == 2
    [contents] = folder.glob("*.toc")
    os.utime(contents, (time.time() - 3600,) * 2)
    built.tidy()
    assert (len(built.view().leaves), total(built)) == (1, 1201)


def test_a_view_outlives_its_files(built):
    view = built.view()
    built.rebuild([products([1])], "two")
    assert (view.run(Plan(match=EVERYTHING)).total, total(built)) == (1200, 1)


def flip_a_byte(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 1]))
    os.utime(path, (1, 1))


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


@pytest.mark.parametrize("pattern", ["*.toc", "*.arrays"])
@pytest.mark.parametrize("damage", [halve, empty, flip_a_byte, Path.unlink])
def test_damage_is_noticed_and_a_rebuild_mends_it(built, folder, pattern, damage):
    assert built.signature() == "one"
    damage(*folder.glob(pattern))
    assert (built.signature(), WhooshEngine(folder).signature()) == (None, None)
    built.rebuild([products([1])], "two")
    assert (WhooshEngine(folder).signature(), total(built)) == ("two", 1)
    assert suffixes(folder) == [".arrays", ".toc"]


def test_a_server_refuses_to_read_a_file_that_was_cut_short(built, folder):
    assert total(built) == 1200
    halve(*folder.glob("*.arrays"))
    with pytest.raises(Unavailable, match="specseek reindex"):
        built.view()


def test_a_server_keeps_answering_when_the_folder_is_removed(built, folder):
    shutil.rmtree(folder)
    assert total(built) == 1200
    WhooshEngine(folder).rebuild([products([1])], "one")
    assert total(built) == 1


def test_an_index_in_another_format_has_no_signature(built, folder, monkeypatch):
    monkeypatch.setattr(folder_module, "FORMAT", folder_module.FORMAT + 1)
    assert WhooshEngine(folder).signature() is None


@pytest.mark.parametrize("rebuilding", [False, True])
def test_a_write_that_does_not_fit_is_reported_and_leaves_the_last_state(built, folder, rebuilding):
    batch, before = products(range(2000, 3000)), set(folder.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(Unavailable, match=r"Cannot write the search index.*File too large"):
            built.rebuild([batch], "two") if rebuilding else built.update(batch, [1])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (set(folder.iterdir()), total(built), built.signature()) == (before, 1200, "one")


def test_files_reach_the_disk_before_the_table_of_contents_names_them(built, folder, monkeypatch):
    fsync, synced = os.fsync, []
    [old] = folder.glob("*.toc")

    def record(descriptor):
        inode = os.fstat(descriptor).st_ino
        [path] = [path for path in [folder, *folder.iterdir()] if path.stat().st_ino == inode]
        synced.append((path.suffix or "folder", list(folder.glob("*.toc")) != [old]))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    built.update(products([1]), [])
    assert synced == [(".arrays", False), (".draft", False), ("folder", False), ("folder", True)]


WRITER = """
import sys
from pathlib import Path
from indexer.whoosh_engine.engine import WhooshEngine
from tests.indexer.engine.model import batch_of, product

engine = WhooshEngine(Path(sys.argv[1]))
with engine.writer_lock():
    for count in range(engine.view().size + 1, 10**6):
        if count % 4:
            engine.update(batch_of([product(count, "a"), product(1, "b")]), [])
        else:
            engine.rebuild([batch_of([product(id + 1, "a") for id in range(count)])], "one")
        print(count, flush=True)
"""


def test_a_writer_killed_at_any_moment_loses_nothing_acknowledged(built, folder):
    random = Random(1)
    for _ in range(8):
        command = [sys.executable, "-c", WRITER, folder]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]
        ) as child:
            first = child.stdout.readline()
            time.sleep(random.random() * 0.08)
            child.send_signal(signal.SIGKILL)
            acknowledged = int((first + child.stdout.read()).split()[-1])
        survivor = WhooshEngine(folder)
        assert survivor.signature() == "one"
        assert total(survivor) in (acknowledged, acknowledged + 1)
    survivor.rebuild([products([1])], "one")
    assert suffixes(folder) == [".arrays", ".toc"]


KERNELS_LOADED = """
import sys
from pathlib import Path
from indexer.whoosh_engine.engine import WhooshEngine
from tests.indexer.engine.model import batch_of, product

engine = WhooshEngine(Path(sys.argv[1]))
engine.update(batch_of([product(1, "a")]), [])
assert engine.signature() and engine.view().size and "numba" not in sys.modules

from random import Random
from indexer.whoosh_engine import runner
from tests.indexer.engine.model import Dice

def versions():
    values = vars(runner).values()
    return {len(value.signatures) for value in values if hasattr(value, "signatures")}

engine.warm()
assert versions() == {1}
dice = Dice(Random(1), 2000)
for size in (1500, 100):
    engine.update(batch_of([dice.product(id) for id in range(1, size)]), [])
for _ in range(200):
    engine.view().run(dice.plan())
assert versions() == {1}
"""


def test_writers_load_no_kernels_and_warming_loads_all_that_searches_need(built, folder):
    command = [sys.executable, "-c", KERNELS_LOADED, folder]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert (done.returncode, done.stderr) == (0, "")
