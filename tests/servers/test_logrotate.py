"""Whatever the real logrotate does with a named file, nothing is lost, or the loss is reported."""

import shutil
import subprocess

import pytest
from store.checks import FollowedStore, add, assert_holds, numbered, sources

pytestmark = pytest.mark.skipif(not shutil.which("logrotate"), reason="logrotate is not installed")
DATED = "dateext\ndateformat "


class Rotated:
    def __init__(self, folder, directives):
        self.folder, self.log, self.written = folder, folder / "var/log/eve.json", 0
        self.log.parent.mkdir(parents=True)
        self.log.touch()
        self.configure(directives)

    def configure(self, directives):
        text = f"{self.log} {{\nrotate 9\ncreate\n{directives}\n}}\n".replace("FOLDER", str(self.folder))
        (self.folder / "logrotate.conf").write_text(text)
        (self.folder / "logrotate.conf").chmod(0o644)

    def write(self, count=3):
        add(self.log, numbered(self.written, self.written + count))
        self.written += count

    def rotate(self):
        command = "logrotate", "--force", "--state", self.folder / "state", self.folder / "logrotate.conf"
        subprocess.run(command, check=True)

    def ingest(self, *more):
        with FollowedStore(self.folder / "store", create=True) as store:
            return store.ingest(sources(self.log, *more))

    def assert_whole(self):
        with FollowedStore(self.folder / "store") as store:
            assert_holds(store, self.written)
            assert store.snapshot().reading.notes == ()


@pytest.mark.parametrize("was_empty", [False, True])
@pytest.mark.parametrize(
    "directives",
    [
        "compress",
        "copytruncate\ncompress\ndelaycompress",
        "olddir old\ncreateolddir\ncompress",
        "extension .json",
        "addextension .json\ncopytruncate",
        "olddir old\ncreateolddir\nextension .json\ncopytruncate\ncompress",
        "start 0",
    ],
)
def test_numbered_rotations_between_two_ingests(tmp_path, directives, was_empty):
    log = Rotated(tmp_path, directives)
    for _ in range(2):
        log.write(0 if was_empty else 3)
        assert not log.ingest().notes
        for _ in range(2):
            log.write()
            log.rotate()
    log.write()
    log.ingest()
    log.assert_whole()


@pytest.mark.parametrize(
    "directives",
    [
        DATED + "-%Y%m%d",
        DATED + ".%s\ncompress",
        DATED + "_%d-%m-%Y\nextension .json",
        DATED + "-week%V\ncopytruncate",
        DATED + "%Y%m%d%H\nolddir FOLDER/var/archive\ncreateolddir\ncompress",
    ],
)
def test_dated_rotations(tmp_path, directives):
    log = Rotated(tmp_path, directives)
    log.write()
    log.ingest()
    log.write()
    log.rotate()
    log.write()
    assert not log.ingest().notes
    log.assert_whole()


@pytest.mark.parametrize("directives", ["olddir FOLDER/far/away", "copytruncate\nolddir FOLDER/far/away"])
def test_a_file_that_is_rotated_out_of_reach_is_reported_until_it_is_found(tmp_path, directives):
    log = Rotated(tmp_path, directives)
    (tmp_path / "far/away").mkdir(parents=True)
    log.write()
    log.ingest()
    log.write()
    log.rotate()
    (note,) = log.ingest().notes.values()
    assert "Records from 2026-03-02 10:00 up to " in note
    with FollowedStore(tmp_path / "store") as store:
        assert note in store.snapshot().reading.notes[0]
    log.ingest(tmp_path / "far")
    log.assert_whole()
