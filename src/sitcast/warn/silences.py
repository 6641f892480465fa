"""Warnings of what cannot be seen: a silent sensor, or a class of alerts that has vanished."""

from sitcast.core.grid import MICROSECOND, micros
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import GONE_AFTER
from sitcast.risk.lapses import SIGNATURE_RULES
from sitcast.warn.episodes import COOLDOWN, new_episode
from sitcast.warn.state import Episode

LAPSE = "missing alerts"


def silences(site: Assessment) -> list[Episode]:
    """They follow from the coverage alone, so late records and a corrected clock need no undoing."""
    return [*_silent_sensors(site), *_lapses(site)]


def _silent_sensors(site: Assessment) -> list[Episode]:
    """Sensors that fall silent together are one warning."""
    found: list[Episode] = []
    for outage, end in site.coverage.silences(site.site.retired_sensors):
        last = found[-1] if found else None
        if last and outage.noticed - last.opened <= COOLDOWN // MICROSECOND and outage.noticed < last.until:
            end = end and last.resolved and max(end, last.resolved)
        else:
            last = new_episode(site.site.name, "silence", outage.sensor, outage.noticed, outage.start, "high")
            found.append(last)
        last.resolved, last.until = end, end or micros(site.now)
        if outage.sensor not in last.sensors:
            last.sensors.append(outage.sensor)
    return found


def _lapses(site: Assessment) -> list[Episode]:
    """Only an IDS without its rules is blind for sure. Other alerts may have stopped since the attacks have."""
    found, now = [], micros(site.now)
    for lapse in site.lapses:
        subject = lapse.sensor, lapse.alert_class
        episode = new_episode(site.site.name, "silence", subject, lapse.noticed, lapse.start, "elevated")
        episode.trigger, episode.sensors, episode.signatures = LAPSE, [lapse.sensor], [lapse.alert_class]
        episode.paged = lapse.alert_class == SIGNATURE_RULES
        given_up = max(lapse.start + GONE_AFTER, lapse.noticed)
        episode.until = min(lapse.end or now, given_up)
        episode.resolved = episode.until if lapse.end or given_up <= now else None
        found.append(episode)
    return found
