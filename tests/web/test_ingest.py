import gzip
import json
import zlib

import pytest
from live.stepped import CONFIG
from live.test_service import full_disk
from made_sites import alert, as_eve
from web.serving import served

from sitcast.app.live.batches import zstd

EVE = as_eve([alert(1 + number / 60) for number in range(3)]).splitlines()
SSHD = [f"Mar  2 01:00:0{n} gate sshd[{n}]: Failed password for root from 203.0.113.9 port 2{n} ssh2" for n in range(3)]
ECS = {"@timestamp": "2026-03-02T01:00:00Z", "event": {"kind": "alert"}, "message": "probe", "host": {"name": "a"}}


def vector(lines):
    return [{"file": "/var/log/x", "host": "a", "message": line, "timestamp": "2026-03-02T01:00:09Z"} for line in lines]


def fluent_bit(lines):
    return [{"date": 1772413200.5, "log": line + "\n"} for line in lines]


def ndjson(records, between="\n"):
    return between.join(map(json.dumps, records))


BODIES = {
    "eve": "\n".join(EVE),
    "syslog": "\r\n".join(SSHD) + "\r\n",
    "from PowerShell": "\r\n".join(EVE).encode("utf-16"),
    "array": json.dumps([json.loads(line) for line in EVE], indent=2),
    "vector json": json.dumps(vector(EVE)),
    "vector lines": ndjson(vector(SSHD)),
    "fluent bit json": json.dumps(fluent_bit(SSHD)),
    "fluent bit lines": ndjson(fluent_bit(EVE)),
    "fluent bit stream": ndjson(fluent_bit(EVE), ""),
    "fluent bit parsed": ndjson(({"date": 1.5} | json.loads(line) for line in EVE), ""),
    "a message of its own": ndjson(ECS | {"rule": {"id": str(number)}} for number in range(3)),
    "table": "time,source,target,signature\n" + "2026-03-02 01:00,203.0.113.9,10.0.0.1,probe\n" * 3,
}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    sites = "".join(f"[site.'{name}']\n" for name in BODIES)
    with served(tmp_path_factory.mktemp("ingest"), config=f"{CONFIG}{sites}[server]\nmax_batch_mb = 1") as live:
        live.step()
        yield live


def post(live, body, headers=None, **query):
    return live.client.post("/api/v1/ingest", content=body, headers=headers, params=query)


def stored(live):
    return live.service.store.snapshot().alerts


@pytest.mark.parametrize("name", BODIES)
def test_what_shippers_send_is_stored_on_return(live, name):
    before, reply = stored(live), post(live, BODIES[name], site=name, year=2026).json()
    assert (reply["alerts"], reply["rejected"], stored(live)) == (3, 0, before + 3)


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip), ("zstd", zstd), ("deflate", zlib)])
def test_compression_and_its_limit(live, encoding, pack):
    headers, body = {"Content-Encoding": encoding}, as_eve([alert(2, signature=encoding)]).encode()
    assert post(live, pack.compress(body)[:-9], headers).status_code == 400
    assert post(live, pack.compress(body * 5000), headers).status_code == 413
    assert post(live, pack.compress(body), headers).json()["alerts"] == 1


def test_a_batch_that_is_sent_again_adds_nothing(live):
    before, (one, other) = stored(live), (as_eve([alert(3, signature=name)]) for name in "ab")
    sent = [(one, ""), (one, ""), (one, "1"), (one, "1"), (other, "1")]
    repeated = [post(live, body, {"Idempotency-Key": key}).json()["repeated"] for body, key in sent]
    assert repeated == [False, True, False, True, False]
    assert stored(live) == before + 3


def test_a_wrapped_line_cannot_forge_another(live):
    assert post(live, ndjson(vector([f"hello\n{SSHD[0]}"])), stream="forged").json()["alerts"] == 0


def test_a_bad_line_costs_only_itself(live):
    reply = post(live, as_eve([alert(4)]).encode() + b'{"message": "cut\n\xff\n' + as_eve([alert(4.1)]).encode()).json()
    assert (reply["alerts"], reply["rejected"]) == (2, 2)
    assert [post(live, body).json()["records"] for body in ("", "[]")] == [0, 0]


def test_refusals_store_nothing(live):
    before, body = stored(live), as_eve([alert(5)])
    assert post(live, body * 5000).status_code == 413
    assert post(live, iter([body.encode() * 1000] * 5)).status_code == 413
    assert post(live, body, {"Content-Encoding": "snappy"}).status_code == 415
    assert "json_lines" in post(live, body, {"Content-Type": "application/msgpack"}).json()["detail"]
    assert "[site.NAME]" in post(live, body, site="typo").json()["detail"]
    assert "sight" in post(live, body, sight="default").json()["detail"]
    assert "not a time zone" in post(live, body, tz="Mars").json()["detail"]
    assert stored(live) == before


def test_a_full_disk_asks_for_the_batch_again(live):
    with full_disk():
        refused = post(live, as_eve([alert(6)]))
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert post(live, as_eve([alert(6)])).json()["alerts"] == 1
