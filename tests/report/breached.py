"""A small site that is broken into on its second Monday."""

import re
from html import unescape

from made_sites import alert, at, office

VICTIM, CONTROLLER = "10.0.0.2", "192.0.2.77"
QUICK = 'tz = "UTC"\n[warnings]\nmodel = "recent-quantiles"\n'
BREAK_IN = 7 * 24 + 9


def break_in(hour=BREAK_IN, victim=VICTIM):
    ends = {"source": victim, "target": CONTROLLER, "target_port": 443}
    return [alert(hour + 0.1, signature="ET MALWARE Example CnC Beacon", sid=9, severity="high", count=2, **ends)]


def trickle(start, end, **fields):
    return [alert(quarter / 4, severity="low", **fields) for quarter in range(int(4 * start), int(4 * end))]


def days(count):
    return [each for each in office(count) if each["time"] < at(24 * count)]


def first_page(html):
    """Its text."""
    page = html[html.index('<div id="summary"') : html.index('<h2 id="details"')]
    return " ".join(unescape(re.sub("<[^>]+>", " ", page)).split())
