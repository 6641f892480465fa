import re

from live.stepped import NOW, attack, everyday
from notify.receivers import eventually
from web.serving import served

TOKEN = "0123456789abcdef"


def test_prometheus_scrapes_with_the_token_and_the_shipped_rules_fire(prometheus, tmp_path, monkeypatch, request):
    monkeypatch.setenv("SITCAST_TOKEN", TOKEN)
    rules = request.config.rootpath / "deploy/prometheus-rules.yml"
    with served(tmp_path / "service") as live:
        live.write(everyday())
        live.step()
        live.write(attack(NOW + 0.01))
        live.post(everyday(0, NOW - 10, seed=1), sensor='a "b"\\\n')
        live.step(NOW + 0.2)
        server = prometheus(live.service.url.removeprefix("http://"), rules, TOKEN)

        def alerts():
            return {each["labels"]["alertname"]: each for each in server.get("alerts")["alerts"]}

        eventually(lambda: {"SitcastSurge", "SitcastSensorSilent"} <= alerts().keys(), 60, 0.5)
        assert alerts()["SitcastSensorSilent"]["labels"]["sensor"] == 'a "b"\\\\n'
        assert float(server.query("sitcast_risk")[0]["value"][1]) == live.view.now["risk"]
        assert {rule["health"] for group in server.get("rules")["groups"] for rule in group["rules"]} == {"ok"}
        assert [name for name in re.findall(r"sitcast_\w+", rules.read_text()) if not server.query(name)] == []
