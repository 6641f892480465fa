"""The report's first questions, answered in words. The terminal and the pages share them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from sitcast.core.grid import DAY
from sitcast.core.phrases import count, lasting, number, percent, when
from sitcast.core.reading import EMPTY, LIKE_EVENTS
from sitcast.render.track_record import belief

TOLD_INTRUSIONS = 3
_UNUSUAL = {"usual": ("No", "calm"), "above": ("Somewhat", "elevated"), "far above": ("Yes, very", "severe")}


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    tone: str  # a level's name, for its colour
    details: list[str]
    is_level: bool = False


def answers(found: dict[str, Any], intrusions: Sequence[dict[str, Any]]) -> list[Answer]:
    """From the findings' `now`, `outlook`, `track_record` and `data`, and the intrusions, open ones first.

    A level tells only how loud the alerts are, so a low one must not headline a break-in.
    """
    now, ahead = _now(found["now"]), _next(found["outlook"], found["track_record"])
    if intrusions and _is_low_level(now):
        state = "Quiet, after a break-in" if intrusions[0]["resolved"] else "Quiet, but broken into"
        now = replace(now, headline=state, tone="high", is_level=False)
    if intrusions and _is_low_level(ahead):
        details = [f"The likely peak is {ahead.headline}.", *ahead.details[1:]]
        ahead = replace(ahead, headline="Little noise", tone="plain", details=details, is_level=False)
    if unread_in_words(found["data"]["files"]) and now.is_level and now.tone == "calm":
        now = replace(now, headline="Not known: events were not read", tone="unknown", is_level=False)
    return [now, _unusual(found["now"]), ahead, _trust(found["data"])]


def _is_low_level(answer: Answer) -> bool:
    return answer.is_level and answer.tone in ("calm", "normal")


def break_in_answer(break_ins: dict[str, Any]) -> Answer:
    """The first answer. Its details are one sentence for each intrusion, and then what could not be seen."""
    question, intrusions = "Has anyone got in?", break_ins["intrusions"]
    unseen = f"These logs cannot show {'; '.join(break_ins['blind_spots'][:-1])}"
    unseen += f"{'; or ' * (len(break_ins['blind_spots']) > 1)}{break_ins['blind_spots'][-1]}."
    if not intrusions:
        headline, tone = ("No sign of it", "normal") if break_ins["answer"] == "no sign" else ("Cannot tell", "unknown")
        return Answer(question, headline, tone, [unseen])
    details = [each["summary"] for each in intrusions[:TOLD_INTRUSIONS]]
    if others := len(intrusions) - len(details):
        details.append(f"There is evidence on {count(others, 'other host')} too.")
    if break_ins["answer"] == "earlier":
        return Answer(question, "Probably, earlier", "elevated", [*details, unseen])
    is_severe = any(each["level"] == "severe" and not each["resolved"] for each in intrusions)
    return Answer(question, "Probably yes", "severe" if is_severe else "high", [*details, unseen])


def _now(now: dict[str, Any]) -> Answer:
    detail = "No sensor is watching."
    if now["risk"] is not None:
        start, end = (datetime.fromisoformat(now[key]) for key in ("time", "until"))
        until = f"{end:%H:%M}" if end - start < DAY else f"{end:%a} {end.day} {end:%b}"
        during = f"between {start:%a %H:%M} and {until}" if now["finished"] else f"since {start:%a %H:%M}"
        detail = f"Risk {number(now['risk'])} from {count(now['alerts'], 'alert')} {during}."
    return Answer("How bad is it now?", now["level"], now["level"], [detail], is_level=True)


def _unusual(now: dict[str, Any]) -> Answer:
    question = "Is that unusual?"
    if now["unusual"] is None:
        why = "The risk is unknown." if now["risk"] is None else "There is too little history to say."
        return Answer(question, "Not known", "unknown", [why])
    risk, alerts = map(_range, now["expected"].values())
    return Answer(question, *_UNUSUAL[now["unusual"]], [f"Expected at this time: risk {risk}, from {alerts} alerts."])


def _range(ends: dict[str, float]) -> str:
    low, high = (f"{ends[end]:,.0f}" for end in ("low", "high"))
    return low if low == high else f"{low} to {high}"


def _next(outlook: dict[str, Any] | None, record: dict[str, Any] | None) -> Answer:
    if outlook is None:
        return Answer("What comes next?", "No forecast", "unknown", ["There is too little recent data for one."])
    near = outlook["chances"][0] if outlook["chances"] else outlook
    question = f"What comes in the next {lasting(timedelta(seconds=near['seconds']))}?"
    # Long buckets are forecast further than the chances reach.
    during = "" if near["seconds"] == outlook["seconds"] else f" in {lasting(timedelta(seconds=outlook['seconds']))}"
    total = [f"Expect {_range(outlook['total_alerts'])} alerts{during}."] if outlook["total_alerts"] else []
    if not outlook["chances"]:  # the median's peak is no guide to the worst bucket, so it names no level
        simple = ["A simple forecast from recent values, because the history is short."] * outlook["simple"]
        details = [f"The median forecast peaks at {number(outlook['peak'])}.", *simple, *total]
        return Answer(question, "Too early to say", "unknown", details)
    higher = [f"{name}: {percent(near[name])}" for name in ("high", "severe") if name not in outlook["reached"]]
    chances = [f"Chance of {'; '.join(higher)}."] if higher else []
    level = outlook["likely_level"]
    return Answer(
        question, level, level, ["The likely peak.", *chances, *total, belief(record).sentence], is_level=True
    )


def _trust(data: dict[str, Any]) -> Answer:
    silent = sum(sensor["silent"] for sensor in data["sensors"])
    skipped = sum(file["skipped"] not in (None, EMPTY) for file in data["files"])
    lapses, unread = data["missing_alerts"], unread_in_words(data["files"])
    faults = [
        (unread, unread),
        (silent, f"{count(silent, 'sensor')} silent now"),
        (lapses, _lapses_in_words(lapses)),
        (data["outages"], f"{count(len(data['outages']), 'gap')} in the record"),
        (data["rejected"], f"{count(data['rejected'], 'record')} rejected"),
        (skipped, f"{count(skipped, 'file')} skipped"),
        (data["unassigned"], f"{count(data['unassigned'], 'alert')} on no home host"),
        (data["home_inferred"], "home network inferred"),
    ]
    caveats = "; ".join(text for present, text in faults if present)
    headline, tone = ("Mostly", "normal") if caveats else ("Yes", "calm")
    if unread or silent or lapses or data["watched"] < 0.9 or data["rejected"] > 0.05 * data["records"]:
        headline, tone = "Only in part", "high"
    details = [f"{count(data['alerts'], 'alert')}; {percent(data['watched'])} of the time watched."]
    return Answer(
        "Can the data be trusted?", headline, tone, details + [f"{caveats[:1].upper()}{caveats[1:]}."] * bool(caveats)
    )


def unread_in_words(files: list[dict[str, Any]]) -> str:
    programs = [program for file in files for program in file["unread"]]
    whole_files = [PurePath(file["file"]).name for file in files if LIKE_EVENTS in (file["skipped"] or "")]
    if not (names := list(dict.fromkeys(programs + whole_files))):
        return ""
    more = f" and {len(names) - 3} more" * (len(names) > 3)
    return f"what look like security events from {', '.join(names[:3])}{more} could not be read"


def _lapses_in_words(lapses: list[dict[str, Any]]) -> str:
    if not lapses:
        return ""
    last = lapses[-1]
    start, end = (last[key] and datetime.fromisoformat(last[key]) for key in ("start", "end"))
    during = f"for {lasting(end - start)} from {when(start)}" if end else f"since {when(start)}"
    earlier = f", and {count(len(lapses) - 1, 'earlier lapse')}" * (len(lapses) > 1)
    return f"no alerts of {last['class']} from {last['sensor']} {during}{earlier}"


def warnings_in_words(found: dict[str, Any]) -> str:
    words = f"{count(found['pages'], 'page')} in this period, on a budget of {found['budget']:g} a week."
    if found["listed_only"]:
        words += f" Listed without a page: {count(found['listed_only'], 'warning')}."
    return f"{words} The history is still too short to tell a surge from the usual." if found["warming_up"] else words


def track_record_in_words(record: dict[str, Any] | None) -> str:
    verdict = belief(record)
    return f"{verdict.question} {verdict.headline}. {verdict.evidence or verdict.sentence}"
