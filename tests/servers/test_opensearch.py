import json
import random
import subprocess
import sys
import threading
import time
from secrets import token_hex

import httpx
import pytest
from opensearch.contract import Contract, Notebook
from opensearch.documents import DAY, HOUR, alerts, drain

from sitcast import SitcastError
from sitcast.readers.opensearch.cluster import Cluster
from sitcast.store.alerts import Store


class Indices:
    """A test's own indices, of three shards each like Wazuh's."""

    def __init__(self, client):
        self.client, self.url, self.prefix = client, str(client.base_url), token_hex(4)
        self.index, self.made, self.served = f"{self.prefix}-*", set(), 0

    def put(self, documents, index="a", kind="date", refresh="true"):
        if index not in self.made:
            self.made.add(index)
            fields = {"@timestamp": {"type": kind}, "location": {"type": "keyword"}}
            settings = {"number_of_shards": 3, "number_of_replicas": 0, "refresh_interval": "200ms"}
            body = {"settings": settings, "mappings": {"dynamic": False, "properties": fields}}
            self.client.put(f"{self.prefix}-{index}", json=body).raise_for_status()
        self._bulk(
            [line for name, body in documents.items() for line in ({"index": {"_id": name}}, body)], index, refresh
        )

    def delete(self, names, index="a"):
        self._bulk([{"delete": {"_id": name}} for name in names], index, "true")

    def _bulk(self, lines, index, refresh):
        if lines:
            content = "".join(json.dumps(line) + "\n" for line in lines)
            reply = self.client.post(f"{self.prefix}-{index}/_bulk?refresh={refresh}", content=content)
            assert not reply.raise_for_status().json()["errors"]


@pytest.fixture
def cluster(opensearch, monkeypatch):
    def counted(self, hits):
        indices.served += len(hits)
        return page(self, hits)

    page = Cluster._page
    monkeypatch.setattr(Cluster, "_page", counted)
    headers = {"Content-Type": "application/json"}
    with httpx.Client(base_url=opensearch, headers=headers, timeout=120, trust_env=False) as client:
        yield (indices := Indices(client))
        client.delete(indices.index)


def total(store):
    return store.snapshot().reading.alerts.select("count").collect()["count"].sum()


class TestOpenSearch(Contract):
    pass


def test_25000_documents_with_one_timestamp_arrive_once_and_so_do_late_ones(cluster, tmp_path):
    cluster.put(alerts("a", [0] * 25_000))
    for late, expected in [({}, 25_000), ({}, 25_000), (alerts("b", [0, -1, -HOUR, -30 * DAY]), 25_004)]:
        cluster.put(late)
        store = Store(tmp_path / "store", create=True)
        drain(store, cluster)
        assert total(store) == expected
        store.close()
    nodes = cluster.client.get("_nodes/stats/indices/search").json()["nodes"]
    assert [node["indices"]["search"]["scroll_current"] for node in nodes.values()] == [0]


def test_documents_indexed_out_of_order_during_the_reading_arrive_once(cluster, tmp_path):
    chance, store, names = random.Random(2), Notebook(tmp_path), []

    def write():
        for turn in range(40):
            documents = alerts(f"{turn}-", [turn * 1000 - int(chance.expovariate(1 / 3000)) for _ in range(300)])
            cluster.put(documents, index="ab"[turn % 2], refresh="false")
            names.extend(documents)

    cluster.put(alerts("first", [0]))
    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        try:
            drain(store, cluster)
        except SitcastError as error:  # the shards of a new index take a moment to start
            assert "503" in str(error) or "partial" in str(error)
    cluster.client.post(f"{cluster.index}/_refresh")
    drain(store, cluster)
    assert sorted(store.ids) == sorted(["first0", *names])


def test_nanoseconds_several_times_and_no_time(cluster, tmp_path):
    store = Notebook(tmp_path)
    cluster.put(alerts("n", [0] * 30, **{"@timestamp": "2025-03-03T12:00:00.000999999Z"}), "nanos", "date_nanos")
    cluster.put(alerts("two", [0], **{"@timestamp": ["2025-03-01", "2025-03-05"]}) | {"none": {"id": "none"}})
    drain(store, cluster)
    cluster.put(alerts("late", [0, 1]), "nanos")
    drain(store, cluster)
    assert len(store.ids) == len(set(store.ids)) == 33


def test_odd_documents_hold_up_no_other(cluster, tmp_path):
    cluster.put(alerts("a", [0, 2], full_log="\u2028\n\x00\N{BOMB}"))
    deep = json.dumps(alerts("deep", [1], unmapped={"x": "?"})["deep0"], indent=1).replace('"?"', "[" * 990 + "]" * 990)
    reply = cluster.client.post(f"{cluster.prefix}-a/_doc?refresh=true", content=deep)
    assert reply.is_success, reply.text
    with Store(tmp_path / "store", create=True) as store:
        drain(store, cluster)
        [account] = store.snapshot().reading.files
    assert account.records == account.alert_records == 3


@pytest.mark.parametrize(
    ("change", "words"),
    [({"query": "a:("}, "400 Bad Request: Failed to parse query"), ({"index": "absent"}, "404.*no such index")],
)
def test_the_servers_reason_is_passed_on(cluster, tmp_path, change, words):
    cluster.put(alerts("a", [0]))
    with pytest.raises(SitcastError, match=words):
        drain(Notebook(tmp_path), cluster, **change)


def test_a_missing_shard_is_an_error_until_it_is_back(cluster, tmp_path):
    store, name = Notebook(tmp_path), f"{cluster.prefix}-red"
    cluster.put(alerts("a", range(5)))
    nowhere = {"index.routing.allocation.require._name": "nowhere", "number_of_replicas": 0}
    cluster.client.put(f"{name}?wait_for_active_shards=0", json={"settings": nowhere}).raise_for_status()
    with pytest.raises(SitcastError, match=r"503|partial"):
        drain(store, cluster)
    cluster.client.delete(name)
    drain(store, cluster)
    assert len(store.ids) == 5


PULLER = """
import sys
from sitcast.app.live import pull
from sitcast.app.config.settings import Settings
from sitcast.store.alerts import Store
pull.BATCH = 500
store, settings = Store(sys.argv[1], create=True), Settings(opensearch=[{"url": sys.argv[2], "index": sys.argv[3]}])
append = store.append
store.append = lambda *values, **more: (append(*values, **more), print(flush=True))
while pull.pull(store, settings.opensearch[0], settings):
    pass
"""


def test_kills_lose_and_double_nothing(cluster, tmp_path):
    chance = random.Random(3)
    cluster.put(alerts("a", range(0, 40 * DAY, DAY // 500)))
    for _ in range(6):
        command = [sys.executable, "-c", PULLER, tmp_path / "store", cluster.url, cluster.index]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as puller:
            assert puller.stdout.readline()
            time.sleep(chance.uniform(0, 0.2))
            puller.kill()
    store = Store(tmp_path / "store")
    drain(store, cluster)
    assert total(store) == 20_000
    store.close()
