"""Each signal opens warnings, and the outlook learns."""

import numpy as np
import pytest
from made_sites import alert, assessed, at, office, warnings_of

from sitcast.app.config.settings import Settings
from sitcast.app.views.situation import Situation
from sitcast.risk.settings import RiskSettings
from sitcast.warn import outlook
from sitcast.warn.signals import SURGE_SIGNALS

USUAL, NIGHT = office(10), 8 * 24 + 20
POLICY = {"signature": "policy", "severity": "low"}
QUICK = {"warnings": {"model": "recent-quantiles"}}
# A host whose risk varies so widely that a rise of the network to high is no surprise by itself.
ERRATIC = [
    alert(hour + 0.5, signature=f"rule {n}", target="10.0.0.9")
    for hour, rules in enumerate(np.random.default_rng(0).choice([0, 0, 0, 1, 5], 240))
    for n in range(rules)
]
CASES = {
    "spike": ([*USUAL, alert(NIGHT, count=25, **(POLICY | {"target": "10.0.0.50"}))], {}),
    "climb": (USUAL + [alert(NIGHT + hour, count=30, **POLICY) for hour in range(8)], {}),
    "first serious alert": (USUAL + ERRATIC + [alert(NIGHT, target="10.0.0.9", severity="high")], {}),
    "level": (
        USUAL + ERRATIC + [alert(NIGHT, signature=f"rule {n}", target="10.0.0.9") for n in range(9)],
        {"risk": RiskSettings(levels=(10, 100, 800, 5000))},
    ),
}


@pytest.mark.parametrize("signal", SURGE_SIGNALS)
def test_each_signal_opens_its_own_kind_of_surge(signal):
    alerts, site = CASES[signal]
    found = warnings_of(alerts, QUICK, "surge", **site)
    assert [each["trigger"] for each in found if each["opened"] >= at(NIGHT).isoformat()] == [signal]


def test_the_outlook_learns_that_a_wave_never_comes_twice_running(monkeypatch):
    waves = [alert(day * 24 + 12, severity="high") for day in range(0, 48, 3)]
    site = assessed(office(48) + waves, risk=RiskSettings(levels=(10, 100, 900, 5000)))

    def brier_score():
        issued = list(Situation.replayed(Settings.model_validate(QUICK), site).issued.values())[-13:-1]
        return np.mean([(day.chances[0, 2, 0] - (day.origin % 72 == 0)) ** 2 for day in issued])

    learnt = brier_score()
    monkeypatch.setattr(outlook, "learn", lambda *given: given[-1])
    assert learnt < 0.9 * brier_score()
