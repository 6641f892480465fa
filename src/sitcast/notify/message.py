"""What a channel is given, and the words that the channels share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sitcast.core import phrases
from sitcast.core.text import printable
from sitcast.core.warning import SiteWarning, Step

LISTED = 5
_LINK_MARK = re.compile(
    r"(?<=\S)[.\u3002\uff0e\uff61](?=[^\W\d_]{2})"  # before a top-level domain
    r"|:(?=//)|(?<=\w):(?=[^\s\d:]*@)|(?:(?<=mailto)|(?<=\btel)):|(?<=\w)@(?=\w)"
    r"|\\(?=\\\w)",  # a Windows share
    re.IGNORECASE,
)
# A private one is left as it is: that is how a service is named, such as 10.0.0.5/ssh.
_ADDRESS_WITH_PATH = re.compile(
    r"(?<![\d.])(?!10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)(\d+\.\d+\.\d+)\.(?=[\d:]+/)"
)


@dataclass(frozen=True)
class Message:
    id: str  # the same in every attempt
    event: str  # opened, escalated, updated, resolved or test
    time: datetime  # when it was queued, on the site's clock
    warning: SiteWarning
    earlier_levels: Sequence[str] = ()

    @property
    def headline(self) -> str:
        level, site = self.warning.level, self.warning.site
        states = {
            "opened": f"{level}, late" if self.warning.late else level,
            "escalated": f"now {level}",
            "updated": f"{level}, update",
        }
        state = states.get(self.event, self.event)
        return clip(f"[{state}] {'' if site == 'default' else f'{site}: '}{self.warning.title}", 150)

    @property
    def summary(self) -> str:
        return clip(self.warning.summary, 500)

    @property
    def facts(self) -> list[tuple[str, list[str]]]:
        """Headings with their lines. Each line is short and holds no control character."""
        warning = self.warning
        times = {"opened": warning.opened, "resolved": warning.resolved}
        # A person's close is the last update, and says who it was and the verdict.
        news = [each for each in warning.updates[-1:] if self.event == "updated" or each.time == warning.resolved]
        facts = {
            "New": [update.text for update in news],
            "Why": [warning.reason] if warning.reason else [],
            "Story": _story(warning.story),
            "Touched since": _first([f"{row.host} by {row.by}" for row in warning.touched], len(warning.touched)),
            "When": [f"{key} {phrases.when(time)} {time:%z}" for key, time in times.items() if time],
            "Hosts": _ranked([(row.host, row.alerts) for row in warning.hosts], warning.host_count),
            "Signatures": [] if warning.story else _ranked([(row.signature, row.alerts) for row in warning.signatures]),
            "Sources": _ranked([(row.source, row.alerts) for row in warning.sources], warning.source_count),
            "Sensors": _first(warning.sensors, len(warning.sensors)) if warning.kind == "silence" else [],
            "What to do": [] if self.event == "resolved" else warning.measures[:LISTED],
        }
        return [(heading, [clip(line, 300) for line in lines]) for heading, lines in facts.items() if lines]

    @property
    def text(self) -> str:
        sections = ("\n".join([f"{heading}:", *(f"  {line}" for line in lines)]) for heading, lines in self.facts)
        return "\n\n".join(filter(None, [self.summary, *sections]))


def _story(steps: Sequence[Step]) -> list[str]:
    """The first step of each kind. A long story keeps its start and its end."""
    firsts = [step for step in steps if step is next(each for each in steps if each.what == step.what)]
    lines = [
        f"{phrases.when(step.time)}: {step.what}"
        + "".join(f", {word} {value}" for word, value in (("user", step.user), ("peer", step.peer)) if value)
        + f" ({step.signature})"
        for step in firsts
    ]
    return lines if len(lines) <= 2 * LISTED else [*lines[:LISTED], "…", *lines[-LISTED:]]


def _ranked(rows: list[tuple[str, int]], total: int = 0) -> list[str]:
    return _first([f"{clip(name, 200)} ({phrases.count(alerts, 'alert')})" for name, alerts in rows], total)


def _first(lines: list[str], total: int) -> list[str]:
    return lines[:LISTED] + ([f"and {total - LISTED:,} more"] if total > LISTED else [])


def clip(text: object, length: int) -> str:
    """One printable line of at most `length` characters."""
    line = printable(str(text)[: length + 1].encode(errors="replace").decode())
    return line if len(line) <= length else line[: length - 1] + "…"


def defang(text: str) -> str:
    """Chat and mail programs make links of URLs, host names and addresses. These they leave alone."""
    return _LINK_MARK.sub(r"[\g<0>]", _ADDRESS_WITH_PATH.sub(r"\1[.]", text))
