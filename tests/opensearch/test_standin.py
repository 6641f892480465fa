import json

import pytest
from notify.receivers import SECRET, ca_file, certified, web
from opensearch.contract import Contract, Notebook
from opensearch.documents import alerts, drain
from opensearch.standin import StandIn

from sitcast import SitcastError
from sitcast.readers.opensearch import cluster as searches
from sitcast.store.alerts import Store


@pytest.fixture
def cluster():
    with web(standin := StandIn()) as site:
        standin.url = site.url
        yield standin


class TestElasticsearch(Contract):
    pass


def test_documents_become_the_stores_alerts(cluster, tmp_path):
    store = Store(tmp_path / "store", create=True)
    for documents in (alerts("a", [0] * 20), alerts("b", [-5, 0])):
        cluster.put(documents)
        drain(store, cluster, site="lab")
    found = store.snapshot().reading.alerts.collect()
    store.close()
    assert (found["count"].sum(), set(found["site"]), set(found["host"])) == (22, {"lab"}, {"10.0.0.5"})


def test_a_document_too_deep_for_pythons_parser_is_still_an_alert(cluster, tmp_path):
    deep = '[{"a]\\"":' * 5_000 + "1" + "}]" * 5_000
    cluster.put(alerts("a", [0, 2], full_log='"[{') | alerts("deep", [1], unmapped="?"))
    cluster.spoil = lambda request, reply: (200, {}, json.dumps(reply).replace('"?"', deep).encode())
    with Store(tmp_path / "store", create=True) as store:
        drain(store, cluster)
        assert store.snapshot().alerts == 3


FAULTS = {
    "timed out": lambda reply: reply.update(timed_out=True, hits={"hits": []}),
    "some shards": lambda reply: reply["_shards"].update(successful=2, failed=1),
    "did not answer": lambda reply: reply.update(_clusters={"total": 2, "skipped": 1}),
    "as a search cluster": lambda reply: (200, {}, b"<html>Sign in</html>"),
    "429 Too Many Requests: busy": lambda reply: (429, {}, b'{"error": {"root_cause": [{"reason": "busy"}]}}'),
}


@pytest.mark.parametrize("words", FAULTS)
@pytest.mark.parametrize("stage", ["aggs", "sort", "scroll_id"])
def test_a_bad_reply_is_reported_and_loses_nothing(cluster, tmp_path, monkeypatch, words, stage):
    monkeypatch.setattr(searches, "PAGE", 4)
    store, documents = Notebook(tmp_path), alerts("a", range(10))
    cluster.put(documents)
    cluster.spoil = lambda request, reply: request.method == "POST" and stage in request.body and FAULTS[words](reply)
    with pytest.raises(SitcastError, match=words):
        drain(store, cluster)
    cluster.spoil = lambda request, reply: None
    drain(store, cluster)
    assert store.ids == list(documents)


def test_a_scroll_that_ends_early_is_partial_and_is_cleared(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(searches, "PAGE", 4)
    cluster.put(alerts("a", range(10)))
    cluster.spoil = lambda request, reply: "scroll" in request.body and reply["hits"].update(hits=[])
    with pytest.raises(SitcastError, match="ended early"):
        drain(Notebook(tmp_path), cluster)
    assert not cluster.scrolls


def test_the_right_to_clear_a_scroll_is_not_needed(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(searches, "PAGE", 4)
    cluster.put(alerts("a", range(10)))
    cluster.spoil = lambda request, reply: request.method == "DELETE" and (403, {}, b"{}")
    drain(store := Notebook(tmp_path), cluster)
    assert len(store.ids) == 10


@pytest.mark.parametrize(
    ("login", "header"),
    [
        ({"username": "u", "password": {"env": "TEST_SECRET"}}, "Basic dTpzM2NyM3QtVmFsdWU="),
        ({"api_key": {"env": "TEST_SECRET"}}, f"ApiKey {SECRET}"),
        ({"token": {"env": "TEST_SECRET"}}, f"Bearer {SECRET}"),
    ],
)
def test_a_login_goes_only_to_a_trusted_server(tmp_path, monkeypatch, login, header):
    monkeypatch.setenv("TEST_SECRET", SECRET)
    store, cluster = Notebook(tmp_path), StandIn()
    cluster.put(alerts("a", [0]))
    with web(cluster, certified()) as site:
        cluster.url = site.url
        with pytest.raises(SitcastError, match="not trusted"):
            drain(store, cluster, **login)
        assert not site.tried
        drain(store, cluster, ca_file=ca_file(tmp_path), **login)
        assert {request.headers["Authorization"] for request in site.got} == {header}
        cluster.spoil = lambda request, reply: (401, {}, b'{"error": {"reason": "not %s"}}' % SECRET.encode())
        with pytest.raises(SitcastError, match=r"401 Unauthorized: check the login$"):
            drain(store, cluster, ca_file=ca_file(tmp_path), **login)
    assert store.ids == ["a0"]
