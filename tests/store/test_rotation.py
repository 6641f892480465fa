"""Files are known by their content."""

import gzip
import os
import shutil
import time

import pytest
from readers.samples import eve
from store.checks import FollowedStore, add, assert_as_files, assert_holds, numbered, sources


def rename(log, rotated):
    log.rename(rotated)


def copy_truncate(log, rotated):
    shutil.copy(log, rotated)
    log.write_bytes(b"")


def compress(path):
    path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def rename_and_compress(log, rotated):
    rename(log, rotated)
    compress(rotated)


def ingest_afresh(store, named):
    with FollowedStore(store.folder) as other:
        return other.ingest(named)


@pytest.mark.parametrize("rotate", [rename, copy_truncate, rename_and_compress])
@pytest.mark.parametrize("naming", ["", "eve.json", "*.json"])
def test_rotation_with_unread_lines_and_regrowth_past_the_offset(store, logs, rotate, naming):
    log, named = logs / "eve.json", sources(logs / naming)
    add(log, numbered(0, 3))
    store.ingest(named)
    add(log, numbered(3, 5))
    rotate(log, logs / "eve.json.2")
    add(log, numbered(5, 7))  # never seen under its own name
    rotate(log, logs / "eve.json.1")
    add(log, numbered(7, 20))
    assert ingest_afresh(store, named).alerts == 17
    assert store.ingest(named).records == 0
    assert_holds(store, 20)
    assert_as_files(store, sources(logs))


def test_older_rotated_files_are_not_read_unasked(store, logs):
    log = logs / "eve.json"
    add(logs / "eve.json.1", numbered(50, 60))
    add(log, numbered(0, 2))
    store.ingest(sources(log))
    rename(logs / "eve.json.1", logs / "eve.json.2")
    rename(log, logs / "eve.json.1")
    add(log, numbered(2, 4))
    store.ingest(sources(log))
    assert_holds(store, 4)


@pytest.mark.parametrize("count", [3, 1000])
def test_copies_under_other_names_add_nothing(store, logs, count):
    data = numbered(0, count)
    add(logs / "eve.json.1", data)
    store.ingest(sources(logs))
    packed = gzip.compress(data)
    copies = {"again": data, "behind": numbered(0, count - 1), "eve.json.1.gz": packed}
    copies |= {"unfinished": data[:700], "half": data[: len(data) // 2 + 9], "unfinished.gz": packed[:-20]}
    copies |= {"begun.gz": packed[:350]}
    for name, content in copies.items():
        add(logs / name, content)
        assert ingest_afresh(store, sources(logs)).records == 0, name
    assert_holds(store, count)
    assert [file.file for file in store.snapshot().reading.files if file.records] == [str(logs / "eve.json.1")]


@pytest.mark.parametrize("shared_lines", [1, 600])
@pytest.mark.parametrize("own", [(5, 2), (2, 5), (0, 2), (3, 3)])
def test_different_files_that_start_alike(store, logs, shared_lines, own):
    for name, start, count in zip("ab", (1000, 2000), own, strict=True):
        add(logs / name, numbered(0, shared_lines) + numbered(start, start + count))
        store.ingest(sources(logs))
    assert_as_files(store, sources(logs))


def test_a_shorter_file_that_differs_only_in_its_unfinished_last_line(store, logs):
    add(logs / "a", numbered(0, 4))
    add(logs / "b", numbered(0, 2) + numbered(9, 10)[:-1])
    store.ingest(sources(logs))
    assert_as_files(store, sources(logs))


def test_an_unfinished_copy_that_is_seen_before_its_original(store, logs):
    data = numbered(0, 9)
    add(logs / "copy", data[:1000])
    add(logs / "original", data)
    store.ingest(sources(logs))
    add(logs / "copy", data[1000:])
    store.ingest(sources(logs))
    assert_holds(store, 9)


def test_a_file_that_parts_from_its_twin(store, logs):
    for lines in ((numbered(0, 1),) * 2, (numbered(1, 3), numbered(3, 7))):
        add(logs / "a", lines[0])
        add(logs / "b", lines[1])
        store.ingest(sources(logs))
    assert_as_files(store, sources(logs))


def test_a_writer_that_keeps_its_offset_after_truncation(store, logs):
    with (logs / "eve.json").open("wb", buffering=0) as writer:
        for generation in range(3):
            writer.write(numbered(300 * generation, 300 * generation + 300))
            store.ingest(sources(logs))
            writer.truncate(0)
    assert_holds(store, 900)


def test_a_followed_file_that_is_moved_away_is_read_to_its_end(store, logs):
    log = logs / "eve.json"
    with log.open("wb", buffering=0) as writer:
        writer.write(numbered(0, 2))
        store.ingest(sources(log), follow=True)
        log.unlink()
        writer.write(numbered(2, 4))
    add(log, numbered(4, 5))
    store.ingest(sources(log), follow=True)
    assert_holds(store, 5)


def test_one_file_for_two_sites_stays_apart(store, logs):
    add(logs / "eve.json", eve() + "\n")
    named = [*sources(logs, site="north"), *sources(logs, site="south")]
    assert store.ingest(named).alerts == 2
    assert_as_files(store, named)


def test_an_idle_call_opens_and_writes_nothing(store, logs, monkeypatch):
    for name, data in {"eve.json": numbered(0, 2), "empty": b"", "notes.txt": b"hello\n"}.items():
        add(logs / name, data)
    time.sleep(0.06)
    store.ingest(sources(logs), follow=True)
    before = {path: path.stat().st_mtime_ns for path in store.folder.rglob("*")}
    assert ingest_afresh(store, sources(logs)).records == 0
    monkeypatch.delattr("sitcast.follow.intake.recognise")
    assert list(store.ingest(sources(logs), follow=True).skipped) == [str(logs / "empty"), str(logs / "notes.txt")]
    store.maintain()
    assert {path: path.stat().st_mtime_ns for path in store.folder.rglob("*")} == before


def test_a_missing_source_stops_no_other_and_is_picked_up_later(store, logs):
    add(logs / "a", numbered(0, 1))
    (logs / "c").symlink_to("nowhere")
    named = sources(logs / "b", logs / "c", logs / "a")
    assert list(store.ingest(named).problems) == [str(logs / "b"), str(logs / "c")]
    add(logs / "b", numbered(1, 2))
    assert list(store.ingest(named).problems) == [str(logs / "c")]
    assert_holds(store, 2)


def test_a_store_inside_the_folder_that_it_reads(logs):
    add(logs / os.fsdecode(b"caf\xe9.json"), numbered(0, 2))
    with FollowedStore(logs / "store", create=True) as store:
        assert not store.ingest(sources(logs)).skipped
        assert not store.ingest(sources(logs)).skipped
        assert_holds(store, 2)


def test_a_skipped_file_is_mentioned_until_it_is_of_use_or_gone(store, logs):
    for name in ("eve.json", "fast.log"):
        add(logs / name, b"")
    store.ingest(sources(logs))
    assert_as_files(store, sources(logs))
    add(logs / "eve.json", numbered(0, 1))
    (logs / "fast.log").unlink()
    store.ingest(sources(logs))
    store.maintain()
    assert_as_files(store, sources(logs))
