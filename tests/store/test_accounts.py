"""The store and `read_logs` give one account."""

import pytest
from readers import samples as s
from store.checks import add, assert_as_files, sources

import sitcast
from sitcast.core.reading import Source

FOUND = s.syslog(f"INFO [sshd] Found {s.ATTACKER}", tag="fail2ban.filter[7]")


@pytest.mark.parametrize(
    ("lines", "alerts", "merged"),
    [
        ([s.syslog(s.failed()), FOUND], 1, 1),
        ([FOUND, s.syslog(s.failed())], 1, 1),
        ([FOUND, FOUND, "Mar  2 10:00:05 web1 last message repeated 3 times"], 5, 0),
    ],
)
def test_fail2ban_beside_sshd_in_one_file(store, logs, lines, alerts, merged):
    for line in lines:
        add(logs / "syslog", line + "\n")
        store.ingest(sources(logs))
        assert_as_files(store, sources(logs))
    assert (store.snapshot().alerts, store.snapshot().reading.merged) == (alerts, merged)


def test_a_tables_implausible_time_is_rejected_with_its_line(store, logs):
    rows = [f"{year}-03-02T10:00:00Z,{s.ATTACKER},Probe\n" for year in (2026, 2026, 1999, 2026)]
    table = "time,src_ip,signature\n" + "".join(rows)
    add(logs / "events.csv", table)
    store.ingest(sources(logs))
    assert_as_files(store, sources(logs))
    store.append(table.encode(), Source("shipper"))
    assert [reject.line for reject in store.snapshot().reading.rejects] == [4, 4]


@pytest.mark.parametrize("stored", [False, True])
def test_each_site_has_its_own_account(store, logs, tmp_path, stored):
    texts = {
        "north/eve.json": f"{s.eve()}\n" + '{"cut\n' * 12,
        "north/fast.log": f"{s.fast()}\n" + "junk\n" * 12,
        "south/auth.log": f"{s.syslog(s.failed())}\njunk\n",
    }
    for name, text in texts.items():
        (logs / name).parent.mkdir(exist_ok=True)
        add(logs / name, text)
    config = tmp_path / "sitcast.toml"
    config.write_text("".join(f'[[source]]\npath = "logs/{site}"\nsite = "{site}"\n' for site in ("north", "south")))
    named = [Source(str(logs / site), site=site) for site in ("north", "south")]
    store.ingest(named)
    assert_as_files(store, named)
    where = {"store": store.folder} if stored else {"config": config}
    north, south, both = (sitcast.inspect(site=site, **where) for site in ("north", "south", None))
    counts = [[each[key] for key in ("records", "alerts", "rejected", "merged")] for each in (north, south, both)]
    assert counts == [[26, 1, 24, 1], [2, 1, 1, 0], [28, 2, 25, 1]]
    assert [(reject["file"], reject["line"]) for reject in south["rejects"]] == [(str(logs / "south/auth.log"), 2)]
    assert [file["site"] for file in north["files"]] == ["north", "north"]
    assert ["no year" in " ".join(each["notes"]) for each in (north, south)] == [False, True]
