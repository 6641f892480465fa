"""Simulated security series: a background, with bursts, campaigns and scheduled jobs on top, as a sensor sees it.

The ranges are wide on purpose. The network learns to tell from a history which kind of series it is reading.
"""

import numpy as np

from sitcast.models.auto.calendar import DAY, HOUR, WEEK
from training.shapes import Draw, Floats


def simulate(draw: Draw) -> Floats:
    kind = draw.rng.random()
    if kind < 0.08:
        return textbook(draw)
    if draw.step <= DAY and draw.chance(0.26 if draw.step < DAY else 0.07):
        return routine(draw)
    if draw.chance(0.11 if draw.step < DAY else 0.03):
        return visitors(draw)
    if kind < (0.26 if draw.step < DAY else 0.15):
        return observed(draw, risk(draw))
    if kind < (0.39 if draw.step < DAY else 0.21):
        return observed(draw, counts(draw, draw.size(0.003, 1)))
    if kind < 0.9:
        return observed(draw, counts(draw, draw.size(0.5, 300)))
    if kind < 0.96:
        return observed(draw, counts(draw, draw.size(300, 1e6)))
    return observed(draw, activity(draw, draw.size(0.2, 1.5)) * (1 + extras(draw)))


def activity(draw: Draw, unrest: float, rhythmic: float = 0.55) -> Floats:
    """An intensity with a median near 1, which moves on every time scale. `unrest` sets by how much."""
    level = np.zeros(draw.length)
    drift = unrest * (0.2 if draw.step < DAY and draw.chance(0.25) else 1)  # some are noisy, yet go nowhere
    for shortest, longest in ((0.7, 5), (5, 50), (50, 2000)):
        if draw.chance(0.75):
            level += drift * draw.size(0.1, 0.8) * draw.wander(draw.size(shortest, longest))
    if draw.chance(0.5):
        level += drift * draw.size(0.2, 1.5) * draw.regimes(draw.size(10, 1000))
    if draw.chance(0.3 if draw.step < DAY else 0.5):
        level += draw.size(0.1, 0.8) * draw.bends(draw.size(30, 1000))
    if draw.step <= WEEK and draw.chance(rhythmic):
        level += draw.rhythm(draw.size(0.08, 1.5))
    if draw.step >= DAY and draw.chance(0.15):
        level += draw.size(0.05, 0.5) * draw.wave(draw.clock / (365.25 * DAY), draw.rng.integers(1, 8))
    if draw.chance(0.05):
        level += draw.size(0.1, 1) * draw.wave(np.arange(draw.length) / draw.size(3, 120), draw.rng.integers(1, 5))
    jitter = unrest * draw.size(0.08, 0.9) * draw.shocks(draw.length)
    if draw.chance(0.4):
        jitter *= np.exp(draw.between(0.1, 0.5) * draw.wander(draw.size(5, 300)))
    return box_cox_link(level - np.median(level) + jitter, draw.between(0, 1.2) if draw.chance(0.65) else 0)


def box_cox_link(level: Floats, power: float) -> Floats:
    """`exp(level)`, but above 1 it grows as a polynomial, since few sources can multiply without limit."""
    rise = level.clip(0)
    return np.exp((level - rise + (np.log1p(power * rise) / power if power else rise)).clip(-12, 9))


def bursts(draw: Draw) -> Floats:
    rate = np.full(draw.length, draw.size(0.002, 0.2))
    if draw.chance(0.6):  # trouble comes in waves
        memory = draw.size(3, 300)
        rate *= np.exp(draw.between(0.4, 1.5) * (draw.wander(memory) if draw.chance(0.6) else draw.regimes(memory)))
    if draw.step <= DAY and draw.chance(0.2):
        rate *= np.exp(draw.rhythm(draw.size(0.3, 1.5)))
    heights = draw.episodes(rate.clip(max=0.6), draw.between(0.3, 1.6))
    return heights * np.exp(draw.between(0, 0.8) * draw.wander(draw.size(20, 500))) if draw.chance(0.3) else heights


def campaigns(draw: Draw) -> Floats:
    """Attackers who come, keep their own pace for a while, and go."""
    on = draw.size(2, 300)
    spell = draw.spells(on * draw.size(0.5, 20), on)
    heights = np.exp(draw.between(0.1, 1.3) * draw.rng.standard_normal(spell[-1] + 1))
    return heights[spell] * (spell % 2) * np.exp(draw.size(0.03, 1) * draw.wander(draw.size(0.3, 10)))


def scheduled(draw: Draw) -> Floats:
    """A scan or job that runs by the clock, or by a timer of its own."""
    periods = [HOUR, 4 * HOUR, 6 * HOUR, 12 * HOUR, DAY, DAY, DAY, DAY, WEEK, WEEK, 2 * WEEK, 30.44 * DAY]
    longer = [period for period in periods if 2 * draw.step <= period <= 400 * draw.step]
    period = draw.rng.choice(longer) if longer and draw.chance(0.8) else draw.step * draw.size(2, 60)
    width = draw.step * (1 if draw.chance(0.7) else draw.between(1, max(period / draw.step / 4, 1)))
    runs = (draw.clock + draw.between(0, period)) % period < width
    runs &= draw.rng.random(draw.length) > draw.size(0.002, 0.4)
    if draw.chance(0.4):
        runs &= draw.on_off(*(period / draw.step * draw.size(4, 60) for _ in range(2)))
    return runs * np.exp(draw.size(0.02, 0.8) * draw.wander(draw.size(0.3, 100)))


def extras(draw: Draw) -> Floats:
    """What comes on top of a background of 1."""
    total = np.zeros(draw.length)
    for probability, part, largest in (
        (0.55, bursts, 20),
        (0.2, bursts, 60),
        (0.25, campaigns, 15),
        (0.1, scheduled, 30),
    ):
        if draw.chance(probability):
            total += draw.size(0.4, largest) * part(draw)
    return total


def events(draw: Draw, intensity: Floats) -> Floats:
    """Counts of events, which may come in clusters, as one scan raises many alerts."""
    intensity = intensity.clip(max=1e12)
    if draw.chance(0.6):
        return draw.rng.poisson(intensity).astype(float)
    cluster, unevenness = draw.size(1.2, 40), draw.between(0.1, 1.5)
    clusters = draw.rng.poisson(intensity / cluster**0.7)
    spread = unevenness / np.maximum(clusters, 1) ** 0.35
    sizes = cluster * np.exp(spread * draw.rng.standard_normal(draw.length) - spread**2 / 2)
    return np.ceil(clusters * sizes)


def counts(draw: Draw, typical: float) -> Floats:
    background, more = typical * activity(draw, draw.size(0.25, 1.6)), extras(draw)
    if draw.chance(0.2):  # a sum of unlike sources
        background += typical * draw.size(0.1, 2) * activity(draw, draw.size(0.25, 1.6))
    if draw.chance(0.4):
        return events(draw, background * (1 + more * max(1, 1 / typical)))
    return events(draw, background) + draw.rng.poisson(more * max(np.median(background), draw.size(0.5, 5)))


def routine(draw: Draw) -> Floats:
    """What people at work cause, such as logins and traffic, on top of what machines do around the clock."""
    people = np.exp(draw.rhythm(draw.size(0.3, 1.8), steady=draw.chance(0.7)))
    people = (people - draw.between(0, 0.9) * people.min()) / people.mean()
    if draw.step < DAY and draw.chance(0.5):  # each day of the week has its own timetable
        people *= np.exp(draw.size(0.03, 0.25) * draw.rng.standard_normal(56)[draw.clock % WEEK // (3 * HOUR)])
    people *= attendance(draw) * activity(draw, draw.size(0.02, 0.25), rhythmic=0)
    intensity = people + draw.size(0.03, 1) * activity(draw, draw.size(0.08, 0.6), rhythmic=0.4)
    # The more people are active, the more their whims cancel out.
    steadiness = (intensity / intensity.mean()).clip(0.1) ** draw.between(0, 0.6)
    noise = draw.wander(draw.size(0.3, 2 + draw.cycle / 4)) + draw.between(0, 1) * draw.shocks(draw.length)
    intensity *= box_cox_link(draw.size(0.03, 0.25) * noise / steadiness, draw.between(0, 1))
    intensity += extras(draw) * draw.size(0.003, 0.15) * (intensity if draw.chance(0.3) else np.median(intensity))
    values = draw.rng.poisson(intensity * draw.size(5, 1e5)).astype(float)
    return observed(draw, values) if draw.chance(0.25) else values


def attendance(draw: Draw) -> Floats:
    """The share of people who turn up. It falls on some days and in vacations, but cannot pass everyone."""
    day = (draw.clock - draw.clock[0] // WEEK * WEEK) // DAY
    days = Draw(draw.rng, np.arange(day[-1] + 1) * DAY, DAY)
    absence = draw.size(0.02, 0.2) * np.abs(days.wander(draw.size(0.3, 5)))
    absence += draw.size(0.05, 1.2) * draw.rng.random(7)[np.arange(days.length) % 7] ** 3
    if draw.chance(0.6):
        absence += draw.size(0.1, 0.8) * np.abs(days.regimes(draw.size(7, 60)))
    if draw.chance(0.4):
        absence += draw.size(0.3, 2) * days.on_off(draw.size(1, 14), draw.size(20, 120))
    return np.asarray(np.exp(-absence)[day])


def visitors(draw: Draw) -> Floats:
    """A few bots that come and go, each doing much the same on every visit, so the values gather in lumps."""
    total = draw.size(0.01, 1) * activity(draw, draw.size(0.1, 0.8), rhythmic=0.2) * draw.chance(0.7)
    for _ in range(draw.rng.integers(1, 6)):
        urge = draw.shocks(draw.length) + draw.size(0.05, 1.5) * draw.wander(draw.size(1, 300))
        present = urge > draw.between(-1.8, 1.8)
        if draw.chance(0.25):
            present &= draw.on_off(draw.size(50, 1000), draw.size(20, 500))
        total += present * draw.size(0.2, 3) * activity(draw, draw.size(0.05, 0.6), rhythmic=0.1)
    total += extras(draw) * draw.size(0.01, 0.5)
    return observed(draw, total) if draw.chance(0.3) else total


def risk(draw: Draw) -> Floats:
    """Alerts weighted by severity, with each rule's repeats damped or not. Most buckets are empty on most hosts."""
    total = np.zeros(draw.length)
    common, shared = draw.size(0.002, 10), activity(draw, draw.size(0.3, 1.5))
    attack = bursts(draw) * draw.size(0.3, 10) if draw.chance(0.6) else 0
    damping = [np.log1p, np.sqrt, np.sign, np.abs][draw.rng.choice(4, p=[0.45, 0.15, 0.1, 0.3])]
    for _ in range(draw.rng.integers(1, 7)):
        severity = draw.rng.choice(4, p=[0.35, 0.35, 0.22, 0.08])
        rate = common * draw.size(0.03, 1) * draw.size(0.05, 0.7) ** severity
        own = shared if draw.chance(0.5) else activity(draw, draw.size(0.3, 1.5))
        if draw.chance(0.25):
            own = 3 * (campaigns(draw) if draw.chance(0.6) else 10 * scheduled(draw))
        intensity = rate * own + attack * draw.size(0.02, 1) * 0.5**severity
        total += 10.0**severity * damping(events(draw, intensity))
    # No history rules out a first serious alert.
    return total + 10.0 ** draw.rng.integers(1, 4) * (draw.rng.random(draw.length) < draw.size(2e-5, 1e-3))


def observed(draw: Draw, values: Floats) -> Floats:
    """What reaches the log: offices close, sensors fail or saturate, and work is caught up later."""
    kept = np.ones(draw.length)
    if draw.step <= DAY and draw.chance(0.12 if draw.step == DAY else 0.03):
        off = draw.days_off((draw.clock - draw.clock[0] // WEEK * WEEK) // DAY)
        kept[off & (draw.rng.random(draw.length) > draw.size(0.001, 0.15))] = 0
    if draw.chance(0.3):
        down = draw.size(0.5, 20)
        depth = 0 if draw.chance(0.5) else draw.size(0.02, 0.6) * np.exp(0.5 * draw.shocks(draw.length))
        kept *= np.where(draw.on_off(down, down * draw.size(5, 300)), depth, 1)
    if draw.chance(0.08):  # a source that starts, stops or is replaced
        kept *= np.where(draw.on_off(draw.size(50, 1000), draw.size(50, 1000)), draw.size(0.001, 0.2), 1)
    seen = values * kept
    if draw.chance(0.2):
        backlog = (values - seen).clip(0).cumsum() * draw.between(0.2, 1)
        seen += np.diff(np.maximum.accumulate(np.where(kept == 1, backlog, 0)), prepend=0).clip(max=10 * values)
    if draw.chance(0.02):
        seen = seen.clip(max=np.quantile(seen, draw.between(0.6, 0.99)))
    return np.where(values == values.round(), np.floor(seen + draw.rng.random(draw.length)), seen)


def textbook(draw: Draw) -> Floats:
    """A level, a trend and a repeating pattern, with little noise or none."""
    time = np.arange(draw.length)
    pattern = np.zeros(draw.length)
    if draw.chance(0.7):
        period = draw.cycle * (7 if draw.step < DAY and draw.chance(0.2) else 1)
        period = period if draw.chance(0.55) else round(draw.size(2, 100))
        phase, kind = time / period % 1, draw.rng.random()
        if kind < 0.5:
            pattern = draw.wave(phase + 1e-9, 1 if draw.chance(0.5) else 5)
        elif kind < 0.7:
            pattern = 3.0 * ((phase + draw.rng.random()) % 1 < max(draw.size(0.02, 0.8), 1 / period))
        elif kind < 0.85:
            pattern = 3 * ((phase + draw.rng.random()) % 1)
        else:
            pattern = draw.rng.standard_normal(int(period) + 2)[(time % period).astype(int)]
    trend = time * draw.size(0.001, 0.3) * (1 if draw.chance(0.7) else -1) * draw.chance(0.45)
    noise = draw.size(0.01, 1) * draw.wander(draw.size(0.1, 5)) * draw.chance(0.55)
    if draw.chance(0.1):
        noise += draw.size(0.02, 0.5) * draw.shocks(draw.length).cumsum()
    values = pattern + trend + noise
    values += draw.size(0.1, 100) * draw.chance(0.8) - values.min()
    return values * np.exp(time * draw.size(1e-4, 6 / draw.length)) if draw.chance(0.08) else values
