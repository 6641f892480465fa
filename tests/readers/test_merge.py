"""One alert seen through several outputs."""

from datetime import timedelta

import pytest
from readers import samples as s
from readers.samples import ATTACKER, FIRST, column, read, total

from sitcast.core.reading import Source
from sitcast.readers import merge, spool
from sitcast.readers.logs import read_logs

LATER = FIRST + timedelta(microseconds=1234)
SSH = s.syslog(s.failed())
FOUND = f"2026-03-02 10:00:02,000 fail2ban.filter [7]: INFO [sshd] Found {ATTACKER}"
WAZUH_SSH = s.wazuh(rule={"level": 5, "id": "5760"}, predecoder={"program_name": "sshd", "hostname": "web1"})


@pytest.mark.parametrize(
    ("logs", "kept", "merged"),
    [
        ([[s.eve()] * 3], 3, 0),
        ([[s.eve()] * 2, [s.fast()] * 3], 3, 2),
        ([[s.eve()] * 2, [s.eve()] * 2, [s.fast()]], 2, 3),
        ([[s.eve()], [s.eve(LATER)]], 2, 0),
        ([[s.eve()], [s.eve(src_port=5)]], 2, 0),
        ([[s.eve(LATER)], [s.ecs()], [s.wazuh(data=s.eve_record(LATER))]], 1, 2),
        ([[s.wazuh(data=s.eve_record()), s.wazuh(full_log=s.fast())]], 1, 1),
        ([[s.firewall()], [s.firewall(), SSH]], 2, 1),
        ([[SSH], [s.journal(s.failed(), LATER)]], 1, 1),
        ([[SSH], [s.syslog(s.failed(), host="web2")]], 2, 0),
        ([[SSH], [FOUND, FOUND.replace(ATTACKER, "198.51.100.1")], [WAZUH_SSH]], 2, 2),
        ([[SSH, s.syslog(f"INFO [sshd] Found {ATTACKER}", tag="fail2ban.filter[7]")]], 1, 1),
        ([[s.journal(s.failed()), s.journal(f"[sshd] Found {ATTACKER}", program="fail2ban-server")]], 1, 1),
        ([[s.ocsf(uid="a"), s.ocsf(FIRST + timedelta(days=2), uid="a", activity_id=2), s.ocsf(uid="b")]], 2, 1),
    ],
)
def test_counts(logs, kept, merged, tmp_path):
    reading = read(tmp_path, *logs)
    assert (total(reading), reading.merged) == (kept, merged)


def test_the_fuller_account_is_kept_and_names_the_sensor(tmp_path):
    reading = read(tmp_path, [s.fast(), s.fast(s.TIMES[1])], [s.eve(host="ids1")])
    assert (column(reading, "flow"), column(reading, "sensor")) == ([77, None], ["ids1", "ids1"])
    assert set(reading.activity["sensor"]) == {"ids1"}


def test_sites_never_merge(tmp_path):
    (tmp_path / "eve.json").write_text(s.eve())
    reading = read_logs([Source(str(tmp_path), site=site) for site in ("north", "south", "south")])
    assert (sorted(column(reading, "site")), reading.merged) == (["north", "south"], 0)


def test_spilling_and_windows_change_nothing(tmp_path, monkeypatch):
    times = [FIRST + timedelta(seconds=20 * step) for step in range(60)]
    logs = [[s.eve(time) for time in times[:40]], [s.fast(time) for time in times[20:]], [SSH], [FOUND]]
    at_once = read(tmp_path, *logs).alerts.collect()
    monkeypatch.setattr(spool, "ROWS_IN_MEMORY", 5)
    monkeypatch.setattr(merge, "_WINDOW_ROWS", 10)
    reading = read(tmp_path, *logs)
    found = reading.alerts.collect()
    assert (found.height, reading.merged) == (61, 21)
    assert sorted(found.rows(), key=str) == sorted(at_once.rows(), key=str)
