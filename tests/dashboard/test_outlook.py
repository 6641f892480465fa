"""The headline, the chances, the week ahead, the track record and the leaderboard tell one story."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from dashboard.served import attack
from made_sites import alert, assessed, office

from sitcast.app.config.settings import Settings
from sitcast.app.views import leaderboard, now
from sitcast.app.views.outlook import FAN, outlook
from sitcast.app.views.situation import Situation
from sitcast.app.views.track_record import scored_days, track_record
from sitcast.core.grid import DAY
from sitcast.evaluate.exceedance import chance_of_reaching
from sitcast.render.answers import _next
from sitcast.render.page import environment
from sitcast.render.track_record import belief
from sitcast.risk.levels import LEVELS

NAMES = LEVELS[1:]
UNDER_ATTACK = [*office(8), *attack(8 * 24 - 20, 20)]


def replayed(alerts, **warnings):
    return Situation.replayed(Settings(warnings=warnings), assessed(alerts))


def hourly(counts):
    """Each alert has a rule of its own, so that repeats are not damped."""
    return [alert(hour + 0.5, rule=f"1:{rule}") for hour, count in enumerate(counts) for rule in range(count)]


@pytest.fixture(scope="module")
def rhythmic():
    hours = np.arange(16 * 24) % 24
    return replayed(hourly(np.random.default_rng(0).poisson(np.where((hours > 8) & (hours < 18), 15, 2))))


@pytest.fixture(scope="module")
def noise():
    return replayed(hourly(np.random.default_rng(0).poisson(5, 16 * 24)))


@pytest.mark.parametrize("alerts", [office(8), UNDER_ATTACK], ids=["calm", "attacked"])
@pytest.mark.parametrize("hours", [6, 24, 48])
def test_a_span_is_never_less_likely_to_reach_a_level_than_a_part_of_it(alerts, hours):
    shown = outlook(replayed(alerts, horizon=timedelta(hours=hours)))
    (near, week), days = shown["chances"], shown["days"]
    assert len(days) == 7
    for span in (near, week, *days):
        assert [span[name] for name in NAMES] == sorted((span[name] for name in NAMES), reverse=True)
    for name in NAMES:
        assert all(span[name] <= week[name] for span in (near, *days))
        assert near[name] <= days[0][name] or hours > 24
        assert near[name] >= days[0][name] or hours < 24
        assert near[name] >= 0.5 or shown["peak"] < shown["levels"][name]
    assert shown["likely_level"] == days[0]["likely_level"] or hours != 24


def test_the_busy_hours_of_each_day_set_its_level(rhythmic):
    shown = outlook(rhythmic)
    assert {day["likely_level"] for day in shown["days"]} == {shown["likely_level"]}


def test_a_level_that_is_reached_is_not_given_a_chance():
    situation = replayed([*office(8), *attack(8 * 24, 1)])
    shown, level = outlook(situation), now.now(situation)["level"]
    assert level in ("high", "severe")
    assert shown["chances"][0][level] == 1 and shown["likely_level"] == level
    assert shown["days"][1][level] < 0.5
    table = environment().get_template("findings.html").module.chances_table(shown)
    assert table.count("Already reached") == LEVELS.index(level)


def test_a_level_of_the_last_bucket_is_reached_but_not_sure_to_stay():
    situation = replayed([*office(8), *attack(8 * 24, 1), alert(8 * 24 + 1.1)])
    shown, level = outlook(situation), now.now(situation)["level"]
    assert shown["reached"][-1] == level and shown["chances"][0][level] < 1
    assert "to stay or return" in environment().get_template("findings.html").module.chances_table(shown)


def test_the_headline_speaks_of_the_span_of_its_chances_and_carries_the_verdict():
    situation = Situation.replayed(Settings(), assessed(hourly([1] * 30 * 24), step=DAY))
    record = track_record(situation)
    answer = _next(outlook(situation), record)
    assert answer.question == "What comes in the next 24 hours?"
    assert "alerts in 4 days." in " ".join(answer.details)
    assert answer.details[-1] == belief(record).sentence


def test_chances_are_read_off_the_quantiles():
    quantiles = np.array([[10.0, 40, 90, 190, 990]])
    np.testing.assert_allclose(chance_of_reaching(quantiles[0], quantiles, FAN)[0], 1 - FAN)
    assert 0 < chance_of_reaching(np.array([1e4]), quantiles, FAN).item() < 0.01


def test_a_rhythm_earns_belief_and_noise_does_not(rhythmic, noise):
    assert track_record(rhythmic)["verdict"] == "skilled"
    record = track_record(noise)
    assert (record["verdict"], record["rival"]) == ("no skill", "recent-quantiles")
    assert record["skill"]["seasonal-naive"] > 0.1  # beating a poor rule is no skill
    assert "no clear skill" in belief(record).sentence


def test_ranges_that_miss_are_called_unreliable(rhythmic):
    issued = {origin: replace(each, quantiles=3 * each.quantiles) for origin, each in rhythmic.issued.items()}
    assert belief(track_record(replace(rhythmic, issued=issued))).headline == "No"


@pytest.mark.parametrize("days", [2, 6])
def test_a_few_days_give_no_verdict(days):
    assert belief(track_record(replayed(office(days)))).headline == "Too early to say"


def test_the_leaderboard_gives_the_track_records_figures(noise, monkeypatch):
    monkeypatch.setattr(leaderboard, "DEFAULT_MODELS", ())  # the papers' models take seconds
    losses = dict(leaderboard.leaderboard(scored_days(noise)).select("model", "quantile_loss").rows())
    for rule, gain in track_record(noise)["skill"].items():
        assert 1 - losses["auto"] / losses[rule] == pytest.approx(gain)
