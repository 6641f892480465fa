import random
from datetime import timedelta

import pytest
from live.stepped import NOW, everyday
from made_sites import alert, at

from sitcast.core.grid import micros
from sitcast.risk import assessment
from sitcast.risk.coverage import judge_coverage

STEP = 0.25  # hours


@pytest.fixture
def judged(monkeypatch):
    """An entry for each time that a whole history's coverage is judged."""
    calls = []
    monkeypatch.setattr(assessment, "judge_coverage", lambda *given: calls.append(1) or judge_coverage(*given))
    return calls


def started(stepped):
    live = stepped()
    for seed, sensor in enumerate("abc"):
        live.post(everyday(NOW - 72, seed=seed), sensor=sensor)
    live.post([alert(hour) for hour in range(NOW - 72, NOW, 9)], sensor="sparse")
    live.step()
    return live


def test_coverage_that_is_carried_on_equals_a_fresh_judgement(stepped, judged):
    live, rng, late, outages = started(stepped), random.Random(0), [], set()
    for number in range(32):
        start, end = NOW + number * STEP, NOW + (number + 1) * STEP
        live.post(everyday(start, end), sensor="a")
        if not 2 <= number < 24:
            live.post(everyday(start, end, seed=1), sensor="b")
        late += everyday(start, end, seed=2)
        if number % 3 == 0:
            rng.shuffle(late)
            live.post(late[::2], sensor="c")
            late = late[1::2]
        if number == 28:
            live.post([alert(NOW + 2)], sensor="b")
        live.step(end)
        site = live.view.situation.site
        assert site.coverage == judge_coverage(site.activity, "UTC", micros(site.now))
        outages |= {(each.sensor, each.end is None) for each in site.coverage.outages}
    assert {("b", True), ("b", False)} <= outages
    assert len(judged) < 16


def test_a_new_minute_does_not_have_the_whole_history_judged_again(stepped, judged):
    live = started(stepped)
    judged.clear()
    for minute in range(1, 6):
        live.post([alert(NOW + minute / 60)], sensor="a")
        live.step(seconds=60)
    assert live.view.situation.site.coverage.spans["a"][1] == micros(at(NOW) + timedelta(minutes=5))
    assert judged == []
