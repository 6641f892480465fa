"""A missing rotated file is a gap, whatever else its machine logged meanwhile."""

import gzip
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from readers import samples as s
from store.checks import FollowedStore, assert_as_files, sources

import sitcast
from sitcast.readers.logs import read_logs

START = datetime(2026, 3, 2, tzinfo=UTC)
DAY = timedelta(days=1)
DAYS = 6
NUMBERED = ["{}.5.gz", "{}.4.gz", "{}.3", "{}.2", "{}.1", "{}"]
DATED = [f"{{}}-2026030{day}" for day in range(3, 8)] + ["{}"]


def ssh(time):
    return s.syslog(s.failed(port=1024 + time.minute), time)


def chatter(time):
    return s.syslog("Started a timer.", time, "systemd[1]")


def firewall(time):
    return s.firewall(time=time)


def rotated(folder, log, line, missing=(), names=NUMBERED, every=20):
    """A file a day, with a line every few minutes."""
    for day in set(range(DAYS)) - set(missing):
        times = (START + day * DAY + timedelta(minutes=minute) for minute in range(0, 1440, every))
        text, path = "".join(line(time) + "\n" for time in times).encode(), folder / names[day].format(log)
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def unknown_days(folder, by="network", series="network", **options):
    risk = sitcast.assess(folder, by=by, every="1h", tz="UTC", year=2026, **options).filter(unique_id=series)
    assert risk.height == DAYS * 24
    unknown = risk.filter(pl.col("y").is_null(), pl.col("ds").dt.hour() == 12)
    return [(time - START).days for time in unknown["ds"]]


def sensors(folder):
    return sorted(read_logs(sources(folder)).activity["sensor"].unique())


@pytest.mark.parametrize("names", [NUMBERED, DATED], ids=["numbered", "dated"])
@pytest.mark.parametrize("missing", [[3], [2, 3], [4, 5]])
def test_the_machines_other_logs_do_not_hide_it(tmp_path, names, missing):
    rotated(tmp_path, "auth.log", ssh, missing, names)
    rotated(tmp_path, "syslog", chatter, names=names)
    assert sensors(tmp_path) == ["web1", "web1 auth.log"]
    assert unknown_days(tmp_path) == unknown_days(tmp_path, "host", "web1") == missing


def test_another_programs_alerts_stay_known(tmp_path):
    rotated(tmp_path, "auth.log", ssh, [3])
    rotated(tmp_path, "kern.log", firewall)
    assert unknown_days(tmp_path, "service", "web1/ssh") == [3]
    assert unknown_days(tmp_path) == []
    (silence,) = [
        each for each in sitcast.replay(tmp_path, tz="UTC", year=2026)["warnings"] if each["kind"] == "silence"
    ]
    assert silence["sensors"] == ["web1 auth.log"]


def test_the_usual_rate_is_no_surge_when_the_log_is_back(tmp_path):
    rotated(tmp_path, "auth.log", ssh, [4], every=2)
    rotated(tmp_path, "syslog", chatter)
    assert [each["kind"] for each in sitcast.replay(tmp_path, tz="UTC", year=2026)["warnings"]] == ["silence"]


def test_suricatas_statistics_do_not_hide_a_missing_file_of_alerts(tmp_path):
    rotated(tmp_path, "alerts.json", s.eve, [3])
    rotated(tmp_path, "stats.json", lambda time: s.eve(time, "stats"))
    assert unknown_days(tmp_path) == [3]


@pytest.mark.parametrize(
    "logs",
    [
        {"auth.log": (ssh, []), "syslog": (chatter, [3])},
        {"ufw.log": (firewall, [3]), "kern.log": (firewall, []), "syslog": (chatter, [])},
        {"eve.json": (s.eve, [3]), "fast.log": (s.fast, [])},
        {"auth.log": (lambda time: chatter(time) if time.day == 5 else ssh(time), []), "syslog": (chatter, [])},
    ],
    ids=["no alerts are missing", "kern.log has them too", "fast.log has them too", "a quiet file"],
)
def test_time_that_was_watched_stays_known(tmp_path, logs):
    for name, (line, missing) in logs.items():
        rotated(tmp_path, name, line, missing)
    assert len(sensors(tmp_path)) == 1
    assert unknown_days(tmp_path) == []


def test_one_log_under_changing_names_has_no_gap(tmp_path):
    names = ["mon", "tue", "wed", "thu", "fri", "sat"]
    rotated(tmp_path, "", lambda time: ssh(time) if time.day in (2, 4) else chatter(time), names=names)
    assert sensors(tmp_path) == ["web1"]


def test_a_sensor_that_never_reports_does_not_make_an_outage_look_quiet(tmp_path):
    rotated(tmp_path, "eve.json", s.eve, [3])
    rotated(tmp_path, "syslog", chatter)
    assert unknown_days(tmp_path) == [3]


def test_the_store_sees_the_gap_and_sees_it_filled(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    rotated(logs, "syslog", chatter)
    with FollowedStore(tmp_path / "store", create=True) as store:
        for missing, expected in (([2, 3, 4, 5], 2), ([3], 2), ([], 1)):
            before = store.snapshot()
            rotated(logs, "auth.log", ssh, missing)
            store.ingest(sources(logs))
            assert store.snapshot().reading.activity["sensor"].n_unique() == expected
            assert_as_files(store, sources(logs))
        assert store.changes(before, store.snapshot()).revised_from == START


@pytest.mark.parametrize(("every", "unknown"), [(10, [3]), (720, [])])
def test_a_missing_day_of_zeeks_notices_is_a_gap_where_notices_are_steady(tmp_path, every, unknown):
    def zeek(time, **more):
        return s.compact({"ts": time.timestamp(), "id.orig_h": s.ATTACKER, "id.resp_h": s.SERVER} | more)

    rotated(tmp_path, "conn.log", zeek)
    rotated(tmp_path, "notice.log", lambda time: zeek(time, note="Scan::Port_Scan"), [3], every=every)
    assert unknown_days(tmp_path) == unknown
