"""Severity in an event table. A number counts only where its scale is known, since 1 may be the worst or the least."""

import re

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers import fields
from sitcast.readers.distinct import Distinct, per_distinct
from sitcast.readers.tables.event_names import WRITERS
from sitcast.readers.tables.names import key, keys, named
from sitcast.readers.tables.words import BLANKS, english

Scale = dict[str, float]  # the number at which each severity starts, in rising order

SCALES: dict[str, Scale] = {
    "suricata": {"high": 1, "medium": 2, "low": 3},
    "snort": {"high": 1, "medium": 2, "low": 3},
    "wazuh": {"low": 0, "medium": 7, "high": 12, "critical": 15},
    "cef": {"low": 0, "medium": 4, "high": 7, "critical": 9},
    "ocsf": {"low": 1, "medium": 3, "high": 4, "critical": 5, "unrated": 7},
    "syslog": {"critical": 0, "high": 3, "medium": 4, "low": 5},
    "percent": {"low": 0, "medium": 22, "high": 48, "critical": 74},
}
_BY_NAME = {
    **dict.fromkeys(keys("alert.severity data.alert.severity suricata.eve.alert.severity"), "suricata"),
    **{"rulelevel": "wazuh", "cvss": "cef"},
}
_STATED = re.compile(rf"(.+):\s*(?:({'|'.join(SCALES)})|(\d+(?:\.\d+)?)\.\.(\d+(?:\.\d+)?))\s*", re.IGNORECASE)


def split_scale(typed: str) -> tuple[str, Scale | None]:
    """`level:wazuh`, or `level:5..1`, which runs from the least severe to the worst."""
    if not (stated := _STATED.fullmatch(typed)):
        return typed, None
    if stated[2]:
        return stated[1], SCALES[stated[2].lower()]
    least, worst = float(stated[3]), float(stated[4])
    if least == worst:
        raise SitcastError(f"the scale in {typed!r} needs two different ends, such as 1..5")
    span = abs(worst - least)
    names = ["low", "high"] if span == 1 else ["low", "medium", "high", "critical"][: 3 if span == 2 else 4]
    # Equal parts of the range; a number on a border takes the less severe side.
    starts = [min(least, worst) + part * span / len(names) for part in range(len(names))]
    if least < worst:
        rising = dict(zip(names, [starts[0], *(start + 1e-9 for start in starts[1:])], strict=True))
    else:
        rising = dict(zip(names[::-1], starts, strict=True))
    return stated[1], rising | {"unrated": max(least, worst) + 1e-9}


def severity_columns(
    names: list[str], header: list[str], sample: pl.DataFrame, stated: Scale | None, file: str
) -> tuple[list[tuple[str, Scale | None]], tuple[str, ...]]:
    """Each column with the scale of its numbers, if known; and a note if that leaves alerts unrated."""
    columns = [(name, stated or _scale(name, header, sample)) for name in names]
    rated = pl.repeat(False, len(sample), eager=True)
    for name, scale in columns:
        rated |= severities(sample[name], scale).is_not_null()
    for name, scale in columns:
        unread = Distinct(sample[name].filter(~rated)).values.cast(pl.String).str.strip_chars()
        if not scale and len(numbers := _number(unread).drop_nulls()):
            flag = f"--column 'severity={name}:LEAST..WORST', such as 1..5 or 3..1"
            why = f"{name!r} holds numbers such as {numbers[0]:g}, and nothing shows which end is worst"
            return columns, (f"{file}: {why}, so those alerts are unrated; give {flag}.",)
        words = unread.filter(_number(unread).is_null() & ~unread.str.to_lowercase().is_in([*BLANKS, "unknown"]))
        if len(words):
            why = f"{name!r} holds words such as {words[0][:40]!r}, other than low, medium, high and critical"
            return columns, (f"{file}: {why}, so those alerts are unrated.",)
    return columns, ()


def severities(cells: pl.Series, scale: Scale | None) -> pl.Series:
    """Null where the cell does not say."""

    def rate(distinct: pl.Series) -> pl.Series:
        # "3 - High" and "High." are words too.
        texts = distinct.str.head(40).str.to_lowercase().str.replace_all(r"^[\W\d]+|[\W\d]+$", "")
        word = pl.lit(pl.Series([text and english(text) for text in texts], dtype=pl.String))
        by_number = fields.severity_from_scale(pl.lit(_number(distinct)).fill_nan(None), **scale or {})
        return pl.select(fields.severity_from_word(word).fill_null(by_number)).to_series()

    return per_distinct(cells.cast(pl.String), rate)


def _number(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars(" pP").str.replace(",", ".").cast(pl.Float64, strict=False)


def _scale(name: str, header: list[str], sample: pl.DataFrame) -> Scale | None:
    if key(name) in _BY_NAME:
        return SCALES[_BY_NAME[key(name)]]
    if key(name) == "severityid" and named(header, ("classuid",)):
        return SCALES["ocsf"]
    if not (_number(Distinct(sample[name]).values).drop_nulls() <= 4).all():
        return None
    writers = [sample[column].cast(pl.String) for column in named(header, WRITERS)]
    by_ids = any(writer.count() and writer.str.contains("(?i)suricata|snort").all() for writer in writers)
    return SCALES["suricata"] if by_ids or key(name) in ("priority", "prio") else None
