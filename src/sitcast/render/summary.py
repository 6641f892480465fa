"""The report's first sheet in words, for a manager. The file, the terminal and the mail share them."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sitcast.core.phrases import ago, count, lasting, number, percent, when
from sitcast.core.reading import EMPTY
from sitcast.render.answers import Answer, break_in_answer, unread_in_words
from sitcast.render.track_record import belief

MOST_VICTIMS, MOST_ACTIONS, MOST_LEADERS, MOST_FAULTS, LONGEST_NOTE = 2, 3, 5, 3, 100
# With more characters than these, the printed page takes smaller type, and then sets its last tables side by side.
CROWDING = {"crowded": 800, "packed": 1300}
WELL_WATCHED = 0.9  # of the time
SAME_WITHIN = 0.1
_VERBS = {
    "acknowledge": "took on",
    "unacknowledge": "handed back",
    "note": "noted on",
    "confirmed": "confirmed",
    "false alarm": "found a false alarm in",
    "expected": "marked as expected",
    "close": "closed",
    "reopen": "reopened",
    "mute": "muted",
    "event": "declared the planned event",
    "end mute": "ended the mute of",
    "end event": "ended the planned event",
}
_FIGURES = {
    "intrusions": "Break-ins found",
    "pages": "Urgent warnings",
    "alerts": "Alerts",
    "hosts": "Hosts with alerts",
}


class Leader(NamedTuple):
    name: str
    remark: str  # empty if there is nothing to remark
    cause: str
    alerts: int
    share: float


@dataclass(frozen=True)
class Summary:
    title: str
    period: str
    warning: str  # empty unless the logs are old or a source is missing
    break_in: Answer
    response: Answer
    change: Answer
    outlook: Answer
    data: Answer
    figures: list[list[str]]  # the first row is the header
    hosts: list[Leader]
    attackers: list[Leader]

    @property
    def answers(self) -> list[Answer]:
        return [self.break_in, self.response, self.change, self.outlook, self.data]

    @property
    def crowding(self) -> list[str]:
        length = len(self.warning) + sum(len(detail) for answer in self.answers for detail in answer.details)
        return [name for name, room in CROWDING.items() if length > room]


def summary_of(found: dict[str, Any]) -> Summary:
    causes, victims = found["period"]["causes"], {each["where"] for each in found["break_ins"]["intrusions"]}

    def leader(row: dict[str, Any], key: str, remark: str) -> Leader:
        cause = _sentence(causes[row["signature"]]) if row["signature"] in causes else row["signature"]
        return Leader(row[key], remark, cause, row["alerts"], row["share"])

    hosts, attackers = found["hosts"]["rows"][:MOST_LEADERS], found["attackers"][:MOST_LEADERS]
    return Summary(
        title=title_for(found["site"]),
        period=f"{_when(found['start'])} to {_when(found['end'])} ({found['zone']})",
        warning=_warning(found),
        break_in=_break_in(found),
        response=_response(found),
        change=_change(found["period"]),
        outlook=_outlook(found),
        data=_data(found),
        figures=_figures(found["period"]),
        hosts=[leader(row, "host", "break-in" * (row["host"] in victims)) for row in hosts],
        attackers=[
            leader(row, "source", "break-in" if row["intruder"] else row["where"].replace("outside", ""))
            for row in attackers
        ],
    )


def lead_in(answer: Answer) -> str:
    """Its question, to stand on one line with the headline."""
    return answer.question if answer.question.endswith("?") else f"{answer.question}:"


def title_for(site: str) -> str:
    return "Security report" + f" for {site}" * (site != "default")


def _warning(found: dict[str, Any]) -> str:
    sentences = []
    if days := found["period"]["days_old"]:
        age = ago(timedelta(days=days))
        sentences.append(f"These logs are old: they end on {_day(found['end'])}, {age}. Nothing since is known.")
    if missing := found["data"]["missing_sources"]:
        sentences.append(f"{count(len(missing), 'source')} of logs cannot be read, so this report is incomplete.")
    return " ".join(sentences)


def _break_in(found: dict[str, Any]) -> Answer:
    break_ins, by_id = found["break_ins"], {each["id"]: each for each in found["warnings"]}
    answer = break_in_answer(break_ins)
    victims, earlier = [by_id[each["id"]] for each in break_ins["intrusions"]], break_ins["earlier"]
    details = [_told(each, found["start"]) for each in victims[:MOST_VICTIMS]]
    if others := victims[MOST_VICTIMS:]:
        details.append(f"There is evidence of a break-in on {_hosts(others)} too.")
    if unclosed := [each for each in earlier if not each["closed"]]:
        last = _day(unclosed[0]["opened"])
        details.append(f"Before this period, most recently on {last}, there was a break-in on {_hosts(unclosed)}.")
    answer = replace(answer, details=[*details, answer.details[-1]])
    if not victims:
        is_blind = not found["period"]["whole"]["watched"]
        headline = "Cannot tell" if is_blind else "No new sign" if unclosed else answer.headline
        return replace(
            answer, headline=headline, tone="unknown" if is_blind else "elevated" if unclosed else answer.tone
        )
    is_confirmed = any(each.get("verdict") == "confirmed" for each in victims)
    where = victims[0]["where"] if len(victims) == 1 else count(len(victims), "host")
    return replace(answer, headline=f"{'Yes' if is_confirmed else 'Probably yes'}: {where}", tone="severe")


def _told(intrusion: dict[str, Any], start: str) -> str:
    story = intrusion["summary"]
    if intrusion.get("verdict") == "confirmed":
        story = story.replace(" is probably compromised", " was broken into", 1)
    if closed := intrusion.get("closed"):
        return f"{story} Closed by {closed['name']} on {_day(closed['time'])}."
    is_earlier = datetime.fromisoformat(intrusion["until"]) < datetime.fromisoformat(start)
    story += f" The last sign was on {_day(intrusion['until'])}{', before this period' * is_earlier}."
    return f"{story} Nobody has closed it." if "closed" in intrusion else story


def _hosts(warnings: list[dict[str, Any]]) -> str:
    names = [each["where"] for each in warnings]
    return ", ".join(names[:MOST_VICTIMS]) + (f" and {len(names) - MOST_VICTIMS:,} more" * (len(names) > MOST_VICTIMS))


def _response(found: dict[str, Any]) -> Answer:
    question, response = "What was done?", found["response"]
    ids = [each["id"] for each in found["break_ins"]["intrusions"]]
    by_id = {each["id"]: each for each in found["warnings"]}
    waiting = [by_id[each] for each in ids if not by_id[each].get("closed")]
    advice = [f"Next step for {each['where']}: {each['measures'][0]}" for each in waiting[:1] if each["measures"]]
    if response is None:
        raised = (
            f"{_sentence(count(found['pages'], 'warning') if found['pages'] else 'no warning')} called for a person"
        )
        detail = f"{raised}. The logs alone do not show what people did."
        return Answer(question, "Not recorded", "unknown", [detail, *advice])
    total, untouched = response["warnings"], response["untouched"]
    actions = [action_in_words(row, LONGEST_NOTE) for row in response["actions"][:MOST_ACTIONS]]
    if not total:
        return Answer(question, "Nobody was called on", "plain", ["The service sent no warning.", *actions])
    parts = {
        "confirmed": f"{response['confirmed']:,} confirmed",
        "false alarm": count(response["false alarm"], "false alarm"),
        "expected": f"{response['expected']:,} expected",
        "closed": f"{response['closed']:,} closed",
        "open": f"{response['open']:,} still open",
        "untouched": f"{untouched:,} with no recorded response",
    }
    tally = ", ".join(words for key, words in parts.items() if response[key])
    headline = f"{total - untouched:,} of {count(total, 'warning')} taken up"
    tone = "high" if any(not each["history"] for each in waiting) else "elevated" if untouched or waiting else "calm"
    return Answer(question, headline, tone, [*[f"{tally}."] * bool(tally), *actions, *advice * (not actions)])


def action_in_words(row: dict[str, Any], longest: int | None = None) -> str:
    subject, note = (_clipped(row[key], longest) for key in ("subject", "note"))
    return f"{_day(row['time'])}: {row['name']} {_VERBS[row['action']]} “{subject}”{': ' * bool(note)}{note}"


def _clipped(text: str, longest: int | None) -> str:
    line = " ".join(text.split())
    return line if longest is None or len(line) <= longest else f"{line[: longest - 1]}…"


def _change(period: dict[str, Any]) -> Answer:
    current, previous = period["current"], period["previous"]
    length = _length(current)
    question = "Against the period before" if current == period["whole"] else f"The last {length}, against those before"
    if previous is None:
        return Answer(question, "Nothing to compare", "unknown", ["The logs hold no earlier period."])
    if min(current["watched"], previous["watched"]) < WELL_WATCHED:
        return Answer(question, "Not comparable", "unknown", ["The logs cover only part of these periods."])
    now, before = current["alerts"], previous["alerts"]
    if abs(now - before) <= SAME_WITHIN * before:
        headline = "About as many alerts"
    elif not before:
        headline = "Alerts, after none"
    elif now >= 2 * before:
        headline = f"{number(now / before)} times the alerts"
    else:
        headline = f"{percent(abs(now - before) / before)} {'more' if now > before else 'fewer'} alerts"
    return Answer(question, headline, "plain", [])


def _figures(period: dict[str, Any]) -> list[list[str]]:
    whole, current, previous = period["whole"], period["current"], period["previous"]
    columns = {"This period": whole}
    if current != whole:
        columns = {"In all": whole, f"Last {_length(current)}": current}
    if previous:
        columns[f"{_length(current)} before"] = previous
    rows = [
        [label, *(f"{each[key]:,}" if each["watched"] or each[key] else "unknown" for each in columns.values())]
        for key, label in _FIGURES.items()
    ]
    return [["Figures", *columns], *rows, ["Time with logs", *(percent(each["watched"]) for each in columns.values())]]


def _outlook(found: dict[str, Any]) -> Answer:
    question, outlook = "What to expect", found["outlook"]
    is_breached = any(not each["resolved"] for each in found["break_ins"]["intrusions"])
    caution = ["Expect the intruder to go on until the break-in is dealt with."] * is_breached
    if outlook is None or not (outlook["total_alerts"] or outlook["chances"]):
        return Answer(question, "Too early to say", "unknown", [*caution, "A forecast needs a few days of logs."])
    ahead = lasting(timedelta(seconds=outlook["seconds"]))
    span = f"the {ahead} after the logs end" if found["period"]["days_old"] else f"the next {ahead}"
    headline, details = "No count of alerts yet", []
    if total := outlook["total_alerts"]:
        low, middle, high = (f"{float(f'{total[key]:.2g}'):,.0f}" for key in ("low", "median", "high"))
        headline = f"About {middle} alert{'s' * (middle != '1')}"
        details.append(f"That is for {span}; most likely between {low} and {high}.")
    odds = [
        f"{percent(each['high'])} within {lasting(timedelta(seconds=each['seconds']))}" for each in outlook["chances"]
    ]
    if "high" in outlook["reached"]:
        details.append("The risk is high already.")
    elif odds:
        details.append(f"The chance of a spell of high risk is {', and '.join(odds)}.")
    return Answer(question, headline, "plain", [*details, *caution, belief(found["track_record"]).sentence])


def _data(found: dict[str, Any]) -> Answer:
    period, data = found["period"], found["data"]
    watched, gaps = period["whole"]["watched"], period["outages"]
    silent = [sensor for sensor in data["sensors"] if sensor["silent"]]
    skipped = sum(file["skipped"] not in (None, EMPTY) for file in data["files"])
    serious = [f"Missing: {_clipped(source, LONGEST_NOTE)}" for source in data["missing_sources"]]
    serious += [f"Nothing has come from {each['sensor']} since {_when(each['last'])}." for each in silent]
    serious += [
        f"{each['sensor']} raised no alerts of {each['class']} from {_day(each['start'])}"
        + (f" to {_day(each['end'])}." if each["end"] else " on.")
        for each in period["missing_alerts"]
    ]
    if unknown := unread_in_words(data["files"]):
        serious.append(f"{_sentence(unknown)}.")
    slight = [f"The logs begin only on {_when(period['logs_begin'])}."] if period["logs_begin"] else []
    if ended := [gap for gap in gaps if gap["end"]]:
        longest = max(ended, key=_duration)
        gap = f"{lasting(_duration(longest))} from {_when(longest['start'])}"
        slight.append(f"One gap, of {gap}." if len(ended) == 1 else f"{len(ended):,} gaps; the longest was {gap}.")
    amounts = (data["rejected"], "record"), (skipped, "file")
    if unread := [count(amount, noun) for amount, noun in amounts if amount]:
        slight.append(f"Of all the logs, {' and '.join(unread)} could not be read.")
    if data["unassigned"]:
        slight.append(f"{count(data['unassigned'], 'alert')} could not be tied to a host of yours.")
    headline, tone = ("Mostly", "plain") if slight else ("Yes", "calm")
    if serious or watched < WELL_WATCHED or data["rejected"] > 0.05 * data["records"]:
        headline, tone = "Only in part" if watched else "No", "high"
    elif period["days_old"]:
        headline, tone = f"{headline}, but old", "elevated"
    faults = [*serious, *slight]
    more = [f"The details list {len(faults) - MOST_FAULTS:,} more."] * (len(faults) > MOST_FAULTS)
    # While a class of alerts is missing, that the logs go on says little.
    covered = [f"The logs cover {percent(watched)} of the period."] * (not period["missing_alerts"])
    details = [*covered, *faults[:MOST_FAULTS], *more]
    return Answer("Was the data complete?", headline, tone, details)


def _duration(span: dict[str, Any]) -> timedelta:
    return datetime.fromisoformat(span["end"]) - datetime.fromisoformat(span["start"])


def _length(span: dict[str, Any]) -> str:
    return lasting(_duration(span))


def _when(time: str) -> str:
    return when(datetime.fromisoformat(time))


def _day(time: str) -> str:
    day = datetime.fromisoformat(time)
    return f"{day.day} {day:%b %Y}"


def _sentence(words: str) -> str:
    return words[:1].upper() + words[1:]
