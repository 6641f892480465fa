"""Mutes and known events from what a person typed, the list of a site's, and their lines for a config file."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from pydantic import ValidationError

from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import in_zone
from sitcast.app.views.scope import hosts_named
from sitcast.core.errors import SitcastError
from sitcast.core.grid import parse_duration
from sitcast.core.settings import localised
from sitcast.risk.addresses import as_network
from sitcast.risk.assessment import Assessment, addresses_in
from sitcast.risk.settings import KnownEvent, Mute
from sitcast.store.service.tuning import Entry, Rule, kind_of
from sitcast.warn.review import config_lines

RuleKind = Literal["mute", "event"]
FIELDS = {
    "mute": ("signature", "host", "source", "hours", "start", "expires", "reason"),
    "event": ("host", "start", "end", "reason"),
}
_NO_LIMIT = ("", "any", "all", "*", "never")
_LOOKS_LIKE_AN_ADDRESS = r"[\d.*]*\d\.[\d.*]*(/.*)?|[0-9a-fA-F*]*:[0-9a-fA-F:.*]*(/.*)?|/\d*"


class FieldError(SitcastError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


def rule_from(kind: RuleKind, typed: Mapping[str, str], site: Assessment, now: datetime) -> Rule:
    """A rule for this site alone. A field that is blank, or says "any", "all" or "never", sets no limit."""
    fields: dict[str, Any] = {"site": site.site.name}
    for field in FIELDS[kind]:
        text = typed.get(field, "").strip()
        if field == "reason":
            if not text:
                raise FieldError(field, "say why, for whoever finds it later")
            fields["reason" if kind == "mute" else "name"] = text
        elif text.lower() not in _NO_LIMIT:
            fields[field] = _value(field, text, site, now)
    if (expires := fields.get("expires")) and expires <= fields.get("start", now):
        raise FieldError("expires", "it must lie after the start, or else in the future")
    try:
        return (Mute if kind == "mute" else KnownEvent).model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][0]) if fault["loc"] else "signature" if kind == "mute" else "end"
        problem = "give a time, like 2026-03-02T10:00" if fault["type"] == "missing" else fault["msg"]
        raise FieldError(field, problem.removeprefix("Value error, ")) from None


def _value(field: str, text: str, site: Assessment, now: datetime) -> object:
    if field in ("host", "source"):
        parties = [text] if (text, None) in site.tree else [each.strip() for each in text.split(",") if each.strip()]
        return [_checked_party(field, each, site) for each in parties]
    if field in ("start", "end", "expires"):
        return _time(field, text, site, now)
    if field == "signature" and not text.strip("* "):
        raise FieldError(field, "this would match every signature; leave it blank if that is meant")
    return text


def _checked_party(field: str, text: str, site: Assessment) -> str:
    """An address may be one that has not been seen yet. A name must be known, since a mistyped one matches nothing."""
    if as_network(text):
        return text
    if re.fullmatch(_LOOKS_LIKE_AN_ADDRESS, text):
        raise FieldError(field, f"{text!r} is not an address or a range; write it like 192.0.2.7 or 192.0.2.0/24")
    known = hosts_named(site, [text]) if field == "host" else addresses_in(site.source).within([text])
    if not len(known):
        raise FieldError(field, f"no {field} of this site is called {text!r}; give its whole name, or an address")
    return text


def _time(field: str, text: str, site: Assessment, now: datetime) -> datetime:
    with suppress(ValueError, OverflowError):
        moment = localised(datetime.fromisoformat(text), site.site.zone)
        if 1970 < moment.year < 2200:
            return moment
    if field == "expires":
        with suppress(ValueError, OverflowError):
            return in_zone(now.replace(second=0, microsecond=0) + parse_duration(text), site.site.zone)  # type: ignore[no-any-return]
    other = ", 30d or never" if field == "expires" else ""
    raise FieldError(field, f"{text!r} is not a time; write it like 2026-03-02T10:00{other}")


def listed(site: Assessment, configured: Settings, stored: Sequence[Entry], now: datetime) -> list[dict[str, Any]]:
    """The site's mutes and known events: the store's, newest first, and then the config's, which have no `id`."""
    name, zone = site.site.name, site.site.zone
    rows = [
        _row(entry.rule, entry.in_force(), zone, now)
        | in_zone(entry, zone).model_dump(include={"id", "made", "made_by", "ended", "ended_by", "undone"})
        for entry in reversed(stored)
        if entry.site == name
    ]
    rules: list[Rule] = [*configured.mute, *configured.event]
    # One that names no site, but hosts that are not here, is about another site.
    own = [each for each in rules if each.site == name or (each.site is None and _has_its_hosts(site, each))]
    blank = dict.fromkeys(["id", "made", "made_by", "ended", "ended_by"]) | {"undone": False}
    return rows + [_row(rule, rule, zone, now) | blank for rule in own]


def _has_its_hosts(site: Assessment, rule: Rule) -> bool:
    return not rule.host or len(hosts_named(site, rule.host)) > 0


def _row(rule: Rule, in_force: Rule | None, zone: str, now: datetime) -> dict[str, Any]:
    shown = in_force or rule
    end = shown.expires if isinstance(shown, Mute) else shown.end
    start, end = (moment and in_zone(localised(moment, zone), zone) for moment in (shown.start, end))
    state = "ended" if in_force is None or (end and end <= now) else "planned" if start and start > now else "active"
    return {
        "kind": kind_of(rule),
        "reason": rule.reason if isinstance(rule, Mute) else rule.name,
        "state": state,
        "start": start and start.isoformat(),
        "end": end and end.isoformat(),
        **{field: list(getattr(rule, field, ())) for field in ("signature", "host", "source")},
        "hours": getattr(rule, "hours", None),
    }


def as_toml(rule: Rule) -> str:
    fields = rule.model_dump(mode="json", exclude_defaults=True)
    single = {key: value[0] for key, value in fields.items() if isinstance(value, list) and len(value) == 1}
    return config_lines(kind_of(rule), fields | single)


def exported(site: str, stored: Sequence[Entry]) -> str:
    """The site's stored rules as a config file. Ended ones are in it, since they still count for the past."""
    rules = (entry.in_force() for entry in stored if entry.site == site)
    return "".join(f"{as_toml(rule)}\n\n" for rule in rules if rule)
