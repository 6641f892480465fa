"""A service on a small site, stepped by hand on a clock of its own."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from made_sites import alert, as_eve, at, office

from sitcast.app.live.service import Service
from sitcast.app.serve import open_service

DAYS = 10
END = DAYS * 24 - 9  # Wednesday, 15:00
ATTACKER, VICTIM = "203.0.113.66", "10.0.0.2"
MARKUP = "<img src=x onerror=alert(1)><a href='//x'>b</a></script>\"'"


def attack(start=END - 3, hours=3, **fields):
    what = {"signature": "web shell", "sid": 7, "severity": "high", "source": ATTACKER, "target": VICTIM} | fields
    return [alert(start + quarter / 4 + 0.1, count=3, **what) for quarter in range(4 * hours)]


def history():
    """Office days with a gap in them, and then an attack."""
    ordinary = [each for each in office(DAYS) if each["time"] < at(END) and not at(177) < each["time"] < at(184)]
    return as_eve([*ordinary, *attack(), *attack(hours=1, source="203.0.113.67")])


def marked_up():
    """Markup as a signature, a sensor's name, a host's name and a user's name."""
    eve = json.loads(as_eve(attack(signature=f"sig {MARKUP}", sid=8, target="10.0.0.3")[:1]).splitlines()[0])
    login = {
        "timestamp": eve["timestamp"],
        "rule": {"level": 15, "id": "100", "description": f"Login by {MARKUP}", "groups": ["sshd"]},
        "agent": {"id": "001", "name": f"host {MARKUP}"},
        "manager": {"name": "wazuh"},
        "data": {"srcip": "203.0.113.5", "srcuser": MARKUP},
    }
    return {
        "marked.json": json.dumps(eve | {"host": f"sensor {MARKUP}"}) + "\n",
        "alerts.json": json.dumps(login) + "\n",
    }


@dataclass
class Served:
    folder: Path
    service: Service = None
    hour: float = END
    url: str = ""

    def add(self, lines, name="eve.json"):
        with (self.folder / "logs" / name).open("a") as log:
            log.write(lines)
        self.step()

    def step(self):
        self.service.follow()
        self.service.assess()


@contextmanager
def served(folder, logs, config='[[source]]\npath = "logs"'):
    (folder / "logs").mkdir()
    for name, lines in logs.items():
        (folder / "logs" / name).write_text(lines)
    (folder / "sitcast.toml").write_text(f'tz = "Europe/Berlin"\nserver.open = true\n{config}\n')
    site = Served(folder)
    options = {"clock": lambda: at(site.hour) - timedelta(seconds=1), "config": folder / "sitcast.toml"}
    with open_service([], folder / "store", **options) as site.service:
        site.step()
        yield site
