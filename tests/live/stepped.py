"""A service that is stepped by hand, on a clock that the test sets."""

from datetime import timedelta
from functools import cache

from made_sites import alert, as_eve, at, office

from sitcast.app.serve import open_service
from sitcast.core.reading import Source
from sitcast.store.service import state

CONFIG = """
tz = "UTC"
[warnings]
model = "recent-quantiles"
[[notify]]
type = "webhook"
url = "http://127.0.0.1:9/never-started"
"""
DAYS = 8
NOW = DAYS * 24 - 14  # ten o'clock on the second Monday


@cache
def _everyday(seed):
    return [each | {"source_port": 50000 + seed} for each in office(DAYS + 3, seed)]


def everyday(start=0, end=NOW, seed=0):
    return [each for each in _everyday(seed) if at(start) <= each["time"] < at(end)]


def attack(hour, target="10.0.0.2", signature="exploit", **fields):
    fields |= {"signature": signature, "severity": "high", "target": target, "count": 10, "sid": 2}
    return [alert(hour + minute / 60, **fields) for minute in range(5)]


def outline(warnings):
    return sorted((each["opened"], each["id"], each["kind"], each["level"], each["resolved"]) for each in warnings)


class Stepped:
    def __init__(self, folder, hour=NOW, config=CONFIG, follow=True):
        self.logs, self.config, self.store = folder / "logs", folder / "sitcast.toml", folder / "store"
        self.logs.mkdir(parents=True)
        (self.logs / "eve.json").touch()
        self.config.write_text(config)
        self.paths, self.wall, self.service = [self.logs] if follow else [], at(hour), None
        self.restart()

    def restart(self, hour=None):
        if self.service:
            self.service.stop()
        self.wall = self.wall if hour is None else at(hour)
        self.service = open_service(self.paths, self.store, clock=lambda: self.wall, config=self.config)

    def write(self, alerts, name="eve.json"):
        with (self.logs / name).open("a") as file:
            file.write(as_eve(alerts))

    def post(self, alerts, site="default", sensor=None):
        self.service.accept(as_eve(alerts).encode(), Source(f"http:{sensor}", site=site, sensor=sensor))

    def step(self, hour=None, seconds=0):
        self.wall = (self.wall if hour is None else at(hour)) + timedelta(seconds=seconds)
        while self.service.follow() == 0:
            pass
        self.service.assess()
        for name, health in self.service.health.items():
            assert not (name.startswith("site") and health.error), health.error

    def live_through(self, alerts, start, end, every=1):
        """Writes the alerts as their time passes."""
        while start < end:
            self.write([each for each in alerts if at(start) <= each["time"] < at(start + every)])
            self.step(start := start + every)

    def reconfigure(self, text):
        self.config.write_text(text)
        for _ in range(2):
            self.service.reconfigure()

    @property
    def view(self):
        return self.service.views["default"]

    def warnings(self, **tests):
        with self.service.state.transaction() as db:
            return [warning.model_dump() for warning in state.warnings(db, **tests)]

    def forecasts(self, purpose=None):
        with self.service.state.transaction() as db:
            return state.forecasts(db, "default", 3600 * 10**6, purpose)

    def messages(self):
        with self.service.state.transaction() as db:
            query = "SELECT event, json_extract(warning, '$.kind'), warning_id FROM outbox ORDER BY number"
            return db.execute(query).fetchall()

    def pages(self):
        return [kind for event, kind, _ in self.messages() if event == "opened"]
