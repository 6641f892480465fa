"""Logs that name no sensor are told apart by their folders, and no folder is passed over in silence."""

import os
from datetime import timedelta
from pathlib import Path

import pytest
from readers.samples import FIRST, eve, failed, fast, syslog, total
from store.checks import FollowedStore, add, assert_as_files, sources

from sitcast.readers.logs import read_logs
from sitcast.readers.rotation import rotation


def write(path, days, port, line=eve, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    times = (FIRST + timedelta(days=day, hours=hour) for day in days for hour in range(24))
    add(path, "".join((line(time, src_port=port, **fields) if line is eve else line(time)) + "\n" for time in times))


@pytest.mark.parametrize(
    ("layout", "sensors"),
    [
        ({"ids1": [0, 1], "ids2": [0]}, ["suricata ids1", "suricata ids2"]),
        ({"2026-03-02": [0], "2026-03-03": [0, 1], "current": [2]}, ["suricata"]),
        ({"": [1], "old": [0]}, ["suricata"]),
        ({"ids1/2026/03/02": [0], "ids1/2026/03/03": [1], "ids2/2026/03/02": [0]}, ["suricata ids1", "suricata ids2"]),
        ({"ids1": [1], "ids1/old": [0], "ids2": [0, 1]}, ["suricata ids1", "suricata ids2"]),
        ({"ids1": [0, 1], "ids2": [0], "ids3": [1]}, ["suricata ids1", "suricata ids2", "suricata ids3"]),
    ],
)
def test_folders_that_overlap_in_time_are_different_sensors(tmp_path, layout, sensors):
    logs = tmp_path / "logs"
    with FollowedStore(tmp_path / "store", create=True) as store:
        for port, (folder, days) in enumerate(layout.items(), 1):
            write(logs / folder / "eve.json", days, port)
            store.ingest(sources(logs))
            reading = store.snapshot().reading
    for each in (reading, read_logs(sources(logs))):
        assert sorted(each.activity["sensor"].unique()) == sorted(each.alerts.collect()["sensor"].unique()) == sensors


def test_a_copy_in_another_folder_is_no_sensor(tmp_path):
    write(tmp_path / "backup/eve.json", [0], 1)
    write(tmp_path / "ids/eve.json", [0, 1], 1)
    assert read_logs(sources(tmp_path)).activity["sensor"].unique().to_list() == ["suricata"]


def test_fast_log_takes_the_name_of_the_sensor_in_its_folder(tmp_path):
    write(tmp_path / "a/eve.json", [0], 40001, host="north")
    write(tmp_path / "a/fast.log", [0], 0, fast)
    write(tmp_path / "b/eve.json", [0], 2)
    assert sorted(read_logs(sources(tmp_path)).activity["sensor"].unique()) == ["north", "suricata b"]


def test_a_linked_folder_is_read_once_and_an_unreadable_one_is_named(tmp_path, monkeypatch):
    logs = tmp_path / "logs"
    for port, folder in enumerate(("logs/open", "logs/closed", "spool"), 1):
        write(tmp_path / folder / "eve.json", [0], port)
    for name, target in {"current": "../spool", "again": "open", "up": "..", "loop": "."}.items():
        (logs / name).symlink_to(target)
    listdir = os.listdir

    def refusing(path):  # root may read any folder
        if Path(path).name == "closed":
            raise PermissionError(13, "Permission denied", str(path))
        return listdir(path)

    monkeypatch.setattr(os, "listdir", refusing)
    monkeypatch.setattr(Path, "iterdir", lambda folder: (folder / name for name in refusing(folder)))
    reading = read_logs(sources(logs))
    assert (total(reading), [file.file for file in reading.files if file.skipped]) == (48, [str(logs / "closed")])
    with FollowedStore(tmp_path / "store", create=True) as store:
        added = store.ingest(sources(logs))
    assert (added.alerts, list(added.problems)) == (48, [str(logs / "closed")])


@pytest.mark.parametrize(
    ("name", "log"),
    [
        ("auth.log.2.gz", "auth.log"),
        ("eve.1.json.zst", "eve.json"),
        ("eve.json-2026-03-02-1772445600", "eve.json"),
        ("eve-20260302.json", "eve.json"),
        ("messages20260302", "messages"),
        ("secure.old", "secure"),
        ("notice.10:00:00-11:00:00.log.gz", "notice.log"),
        ("ids2.json", "ids2.json"),
    ],
)
def test_the_log_of_a_rotated_file(name, log):
    assert rotation(name).log == log


@pytest.mark.parametrize(("minutes", "logins"), [(1, 1), (120, 0), (-120, 0)])
def test_a_run_of_failures_goes_on_across_a_rotation(tmp_path, minutes, logins):
    (logs := tmp_path / "logs").mkdir()
    with FollowedStore(tmp_path / "store", create=True) as store:
        add(logs / "auth.log", "".join(syslog(failed(port=n), tag=f"sshd[{n}]") + "\n" for n in range(1, 4)))
        store.ingest(sources(logs))
        add(logs / "auth.log", "".join(syslog(failed(port=n), tag=f"sshd[{n}]") + "\n" for n in range(4, 6)))
        (logs / "auth.log").rename(logs / "auth.log.1")
        later = FIRST + timedelta(minutes=minutes)
        add(logs / "auth.log", syslog("Accepted password for root from 203.0.113.5 port 9 ssh2", later) + "\n")
        store.ingest(sources(logs))
        assert_as_files(store, sources(logs))
        assert store.snapshot().alerts == 5 + logins
