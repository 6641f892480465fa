import pytest
from live.stepped import CONFIG, NOW, attack, everyday
from made_sites import alert, at
from prometheus_client.parser import text_string_to_metric_families
from web.serving import served

import sitcast
from sitcast.core.text import printable

ODD = 'a "b"\\\n<c>'


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api"), config=CONFIG + "[site.branch]\nhome = '198.51.100.0/24'") as live:
        assert live.client.get("/api/v1/now").status_code == 503
        assert live.client.get("/healthz").json() == {"status": "loading"}
        live.write(everyday())
        live.step()
        many = [alert(NOW + 0.1, target=f"10.1.0.{host}", severity="low", signature="policy") for host in range(40)]
        live.write(attack(NOW + 0.01, source="8.8.4.4") + many)
        live.post(everyday(NOW - 48, NOW - 10), site="branch", sensor=ODD)
        live.step(NOW + 0.2)
        yield live


def get(live, path, **query):
    return live.client.get(f"/api/v1/{path}", params=query).raise_for_status().json()


def test_sites_and_now(live):
    branch, default = get(live, "sites")
    assert (branch["level"], branch["sensors"][0]["sensor"], branch["sensors"][0]["silent"]) == ("unknown", ODD, True)
    assert (default["level"], default["open_warnings"], default["every"]) == ("severe", 1, "1h")
    now = get(live, "now", site="default")
    assert (now["time"], now["finished"], now["alerts"], now["unusual"]) == (
        at(NOW).isoformat(),
        False,
        90,
        "far above",
    )
    assert get(live, "now", site="branch")["risk"] is None


def test_series_are_those_of_assess(live):
    expected = sitcast.assess(live.logs, config=live.config)["y"].to_list()
    assert get(live, "series", site="default", last="all")["risk"] == pytest.approx(expected, abs=0.01)
    found = get(live, "series", site="default", host="10.0.0.2", service="tcp/80", start="2026-03-09T10:00")
    assert (found["times"], found["alerts"]) == ([at(NOW).isoformat()], [50])


@pytest.mark.parametrize(
    ("by", "first"), [("host", "10.0.0.2"), ("service", "tcp/80"), ("signature", "exploit"), ("source", "8.8.4.4")]
)
def test_drivers_add_up(live, by, first):
    found = get(live, "drivers", site="default", by=by, last="1h", limit=1)
    assert [row["name"] for row in found["rows"]] == [first]
    assert found["rows"][0]["risk"] + found["rest"]["risk"] == pytest.approx(found["risk"])
    assert found["risk"] == pytest.approx(sum(get(live, "series", site="default", last="1h")["risk"]))


def test_outlooks_and_issued_forecasts(live):
    network, host = get(live, "outlook", site="default"), get(live, "outlook", site="default", host="10.0.0.1")
    assert network["times"] == host["times"] == [at(NOW + hour).isoformat() for hour in range(24)]
    assert 0 < host["risk"]["q0.5"][0] < network["risk"]["q0.5"][0]
    assert [each["seconds"] for each in network["chances"]] == [86400, 7 * 86400]
    newest, *older = get(live, "forecasts", site="default", purpose="daily")
    assert (newest["score"], older[-1]["score"]["mae"] > 0) == (None, True)


def test_warnings_are_acknowledged_and_give_a_block_list(live):
    (warning,) = get(live, "warnings", site="default", open=True)
    assert (warning["paged"], warning["url"]) == (True, f"{live.service.url}/warnings/{warning['id']}")
    live.client.post(f"/api/v1/warnings/{warning['id']}/acknowledge", json={"name": "Kim", "note": "on it"})
    assert get(live, f"warnings/{warning['id']}")["acknowledged"]["note"] == "on it"
    assert "8.8.4.4" in get(live, "block-list", warning=warning["id"])
    assert live.client.get("/api/v1/block-list?format=text").text.split() == get(live, "block-list")
    assert get(live, "block-list", site="branch") == []


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("now", 400, "choose a site"),
        ("now?site=nowhere", 404, "no site"),
        ("series?site=default&host=10.9.9.9", 404, "10.9.9.9"),
        ("series?site=default&service=tcp/80", 400, "its host"),
        ("series?site=default&start=soon", 400, "not a time"),
        ("series?site=default&end=2001-01-01&start=2000-01-01", 400, "history runs"),
        ("drivers?site=default&by=colour", 400, "by: "),
        ("series?site=default&lst=7d", 400, "'lst'; choose from end, host, last,"),
        ("warnings?level=high", 400, "no parameter 'level'"),
        ("warnings?limit=0", 400, "limit: "),
        ("warnings?site=nowhere", 404, "no site"),
        ("warnings/none", 404, "no warning"),
        ("block-list?warning=none", 404, "no warning"),
    ],
)
def test_bad_requests(live, path, status, said):
    reply = live.client.get(f"/api/v1/{path}")
    assert reply.status_code == status
    assert said in reply.json()["detail"]


def test_an_acknowledgement_that_is_no_json_is_told_so(live):
    for body in ({"data": {"name": "Kim"}}, {"content": "{", "headers": {"Content-Type": "application/json"}}, {}):
        reply = live.client.post("/api/v1/warnings/any/acknowledge", **body)
        assert (reply.status_code, "Content-Type: application/json" in reply.json()["detail"]) == (400, True)


@pytest.fixture(scope="module")
def tokyo(tmp_path_factory):
    config = CONFIG.replace("UTC", "Asia/Tokyo") + '[[asset]]\nname = "Web1"\naddress = "10.0.0.2"'
    with served(tmp_path_factory.mktemp("tokyo"), config=config, hour=NOW + 0.1) as live:
        live.write(everyday() + attack(NOW + 0.01))
        live.step()
        yield live


def test_replies_have_the_names_and_values_of_the_report(tokyo):
    report = sitcast.report(tokyo.logs, config=tokyo.config)
    (site,) = get(tokyo, "sites")
    assert all(site[key] == report[key] for key in ("site", "zone", "every", "start", "end", "warming_up"))
    assert site["sensors"] == report["data"]["sensors"]
    assert get(tokyo, "now").keys() == report["now"].keys()
    assert get(tokyo, "outlook") == report["outlook"]
    for own, reported in zip(get(tokyo, "warnings"), report["warnings"], strict=True):
        assert own.items() >= (reported | {"paged": False, "url": own["url"]}).items()
    found, reported = get(tokyo, "drivers", by="signature", last="all"), report["signatures"]
    assert found.keys() >= reported.keys()
    assert found["rows"] == [row | {"name": row["signature"]} for row in reported["rows"]]
    assert get(tokyo, "drivers", last="all")["rows"][0]["host"] == report["hosts"]["rows"][0]["host"]


def test_every_time_is_on_the_sites_clock_and_can_be_pasted_into_a_url(tokyo):
    warning = get(tokyo, "warnings")[0]
    said = tokyo.client.post(f"/api/v1/warnings/{warning['id']}/acknowledge", json={"name": "Kim"}).json()
    health = get(tokyo, "health")
    times = said["acknowledged"]["time"], health["started"], health["parts"][0]["last_success"]
    assert set(times) == {"2026-03-09T19:06:00+09:00"}
    series = tokyo.client.get(f"/api/v1/series?start={warning['since']}&end={warning['until']}").json()
    assert series["times"] == [warning["since"]]


@pytest.mark.parametrize("host", ["10.0.0.2", "web1"])
def test_a_named_host_is_found_by_its_address_and_in_any_case(tokyo, host):
    assert get(tokyo, "series", host=host) == get(tokyo, "series", host="Web1")
    assert "<h1>Web1</h1>" in tokyo.client.get("/why", params={"host": host}).text


def test_a_warnings_link_follows_the_servers_address(tokyo, monkeypatch):
    monkeypatch.setattr(tokyo.service, "url", "http://localhost:1")
    assert get(tokyo, "warnings")[0]["url"].startswith("http://localhost:1/warnings/")


def test_every_route_has_a_schema_and_is_in_the_docs(live, request):
    docs = (request.config.rootpath / "docs/api.md").read_text()
    for path, methods in get(live, "openapi.json")["paths"].items():
        assert path.removeprefix("/api/v1").replace("warning_id", "id") in docs
        for operation in methods.values():
            assert (
                path in ("/metrics", "/api/v1/firewall-list")
                or operation["responses"]["200"]["content"]["application/json"]["schema"]
            )


def test_metrics_are_bounded_and_leave_out_unknown_risk(live, request):
    reply = live.client.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    samples = [sample for family in text_string_to_metric_families(reply.text) for sample in family.samples]

    def values(name, **labels):
        return [
            each.value for each in samples if each.name == f"sitcast_{name}" and labels.items() <= each.labels.items()
        ]

    assert values("risk") == [get(live, "now", site="default")["risk"]]
    assert values("level") == [4]
    assert len(values("host_risk")) == 10
    assert values("sensor_silent", site="branch", sensor=printable(ODD)) == [1]
    assert sum(values("open_warnings", site="default", kind="surge")) == values("notifications_waiting")[0] == 1
    assert values("stored_alerts") == [get(live, "health")["alerts"]]
    assert "8.8.4.4" not in reply.text
    docs = (request.config.rootpath / "docs/api.md").read_text()
    assert {each.name for each in samples if each.name.startswith("sitcast") and each.name not in docs} == set()
