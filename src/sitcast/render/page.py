"""Pages from templates. Every value is escaped, and an offline page can fetch nothing."""

import re
from base64 import b64encode
from datetime import datetime, timedelta
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitcast.core import phrases
from sitcast.core.text import printable

NO_SOURCE = "'none'"


@cache
def static(name: str) -> str:
    """A style sheet or script. Plotly's comes from its package, which is too slow to import."""
    if name == "plotly.js":
        return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_text("utf-8")
    return files("sitcast.render").joinpath("static", name).read_text("utf-8")


@cache
def environment() -> Environment:
    loader = PackageLoader("sitcast.render")
    tidy: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_visible, **tidy)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.filters |= {"number": phrases.number, "percent": phrases.percent, "count": phrases.count}
    jinja.filters |= {"when": _when, "lasting": _lasting, "between": _between, "day": _day, "tally": phrases.tally}
    jinja.filters |= {"last_span": phrases.last}
    return jinja


def render_page(template: str, *, scripted: bool = True, **values: Any) -> str:
    """One self-contained file, from a template that extends offline.html."""
    scripts = [static(name) for name in ("plotly.js", "charts.js", "print.js") if scripted]
    hashes = " ".join(f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in scripts)
    policy = f"default-src 'none'; script-src {hashes or NO_SOURCE}; style-src 'unsafe-inline'; img-src data: blob:"
    page = environment().get_template(template)
    return page.render(scripts=scripts, style=static("page.css") + static("report.css"), policy=policy, **values)


def _visible(value: object) -> object:
    """Spells out the characters that would hide or reorder text."""
    if type(value) is not str:
        return value
    return re.sub("[^\n\t]+", lambda match: printable(match[0]), value)


def _day(moment: str) -> str:
    day = datetime.fromisoformat(moment)
    return f"{day:%a} {day.day} {day:%b}"


def _between(start: str, end: str) -> str:
    span = datetime.fromisoformat(end) - datetime.fromisoformat(start)
    return phrases.lasting(span) if span >= timedelta(minutes=1) else "under a minute"


def _when(moment: str) -> str:
    return phrases.when(datetime.fromisoformat(moment))


def _lasting(seconds: float) -> str:
    return phrases.lasting(timedelta(seconds=seconds))
