"""A surge in words: first what happened, then why it pages or not, then the figures."""

import polars as pl

from sitcast.classify import kinds
from sitcast.core import phrases
from sitcast.core.warning import SiteWarning
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import node_name
from sitcast.warn.signals import FIRST_SERIOUS
from sitcast.warn.state import Episode, News

_WHY = {
    "serious": "That is a serious signature.",
    "new": "That signature is new there.",
    "flood": "So many can put a service out of action.",
}
# Kinds whose names would not do as the subject of a title.
_SUBJECTS = {
    kinds.UNKNOWN.name: "A surge of alerts",
    kinds.ROUTINE.name: "More routine activity than usual",
    kinds.FINDING.name: "Findings of vulnerabilities or weak settings",
    kinds.EXPLOIT.name: "Exploit attempts",
    kinds.ODD_REQUEST.name: "Unusual web requests",
    kinds.DECOY.name: "Logins to a decoy",
    kinds.LOGIN.name: "More logins than usual",
    kinds.KEY_LOGIN.name: "More logins than usual",
    kinds.PASSWORD_LOGIN.name: "More logins than usual",
}


def leading_cells(episode: Episode, warning: SiteWarning, cells: pl.DataFrame) -> pl.DataFrame:
    """Those of the signature to tell of: the worst news, or else the riskiest."""
    chosen = cells.filter(signature=_worst(episode).signature) if episode.news else cells.clear()
    return cells.filter(signature=warning.signatures[0].signature) if chosen.is_empty() and cells.height else chosen


def _worst(episode: Episode) -> News:
    return max(episode.news, key=lambda each: (each.rank, each.risk))


def place_of(episode: Episode, warning: SiteWarning, cells: pl.DataFrame) -> str:
    if not warning.hosts:
        return "the network"
    if warning.host_count > 1:
        return f"{warning.hosts[0].host} and {phrases.count(warning.host_count - 1, 'other host')}"
    services = cells["service"].unique()
    alone = node_name(warning.hosts[0].host, services[0] if len(services) == 1 else None)
    # Its figures are the network's if no host crossed a threshold by itself.
    return alone if episode.hosts else f"the network, mostly {alone}"


def subject_of(episode: Episode, leading: pl.DataFrame) -> str:
    """`leading` has its meanings, and `sign` for whether each is one of a break-in."""
    if leading.is_empty():
        return _SUBJECTS[kinds.UNKNOWN.name]
    row = leading.sort("risk", pl.col("kind").cast(pl.String)).row(-1, named=True)
    if any(each.reason == "flood" for each in episode.news) and not row["sign"]:
        return "A flood"
    if row["sign"]:
        return f"Signs of {row['kind'].removeprefix('a sign of ')}"
    if (leading["action"] == "blocked").all():
        return "Blocked traffic"
    if row["outcome"] in ("success", "weak sign"):
        return "Probes for malware"
    if row["kind"] == kinds.UNKNOWN.name and row["severity"] in ("high", "critical"):
        return "Serious alerts" if leading["count"].sum() > 1 else "A serious alert"
    return _SUBJECTS.get(row["kind"], row["kind"][0].upper() + row["kind"][1:])


def summary_of(site: Assessment, episode: Episode, warning: SiteWarning, leading: pl.DataFrame) -> str:
    sentences = []
    if leading.height:
        alerts = int(leading["count"].sum())
        sentences.append(f'"{leading["signature"][0]}" fired {phrases.count(alerts, "time")}.')
    if episode.trigger == FIRST_SERIOUS:
        sentences.append("No serious alert had come there for a week.")
    elif episode.news:
        sentences.append(_WHY[_worst(episode).reason])
    if count := warning.source_count:
        others = f" and {count - 1:,} more" if count > 1 else ""
        sentences.append(f"At the other end: {warning.sources[0].source}{others}.")
    if not episode.news:
        sentences.append("It brought nothing to wake anyone for, so it is only listed.")
    elif not episode.paged:
        sentences.append("It belongs to an intrusion, which paged instead.")
    return " ".join(filter(None, [*sentences, _figures(site, episode)]))


def _figures(site: Assessment, episode: Episode) -> str | None:
    peak = episode.peak
    if peak is None or peak.observed <= peak.expected:
        return None
    place = node_name(*peak.node) if peak.node[0] else "the network"
    observed, expected, at_most = (f"{each:,.0f}" for each in (peak.observed, peak.expected, peak.expected_at_most))
    what = "Risk" if peak.measure == "risk" else "The alert count"
    reached = f"{what} of {place} reached {observed} in {phrases.lasting(site.grid.step)}; {expected} was expected"
    if round(peak.observed) > round(peak.expected_at_most):
        return f"{reached}, and rarely over {at_most}."
    if episode.trigger == "climb":
        return f"{reached}, and it had been above its forecast for a while."
    return f"{reached}."
