"""Applies the table to the distinct rules of some alerts."""

import re
from collections.abc import Sequence
from dataclasses import astuple
from functools import lru_cache
from typing import Any, get_args

import polars as pl

from sitcast.classify.kinds import UNKNOWN, End, Kind, Outcome, Stage
from sitcast.classify.settings import EvidenceRule
from sitcast.classify.table import DOUBT, DOUBTFUL_LABEL, REQUEST_LABEL, TABLE, Row

RULE = ["rule", "signature", "category", "tags", "severity"]  # all that a meaning depends on
MEANING = pl.Schema(
    {
        "kind": pl.Categorical(),
        "stage": pl.Enum(get_args(Stage)),
        "outcome": pl.Enum(get_args(Outcome)),
        "about": pl.Enum(get_args(End)),
    }
)
MOST_REMEMBERED = 50_000
_BEFORE_ACCESS = ["reconnaissance", "resource development", "initial access", "credential access"]
_WORDS, _LABELS = pl.col("words"), pl.col("labels")


def classify(alerts: pl.LazyFrame, own: Sequence[EvidenceRule] = ()) -> pl.DataFrame:
    """The distinct RULE columns of the alerts, with their MEANING. The user's `own` rows come before the table."""
    rules = alerts.select(RULE).unique().collect(engine="streaming")
    known, keys = _remembered(tuple(own)), rules.rows()
    meanings = [known.get(key) for key in keys]
    if unknown := [place for place, meaning in enumerate(meanings) if meaning is None]:
        for place, meaning in zip(unknown, _meanings(rules[unknown], own).rows(), strict=True):
            meanings[place] = meaning
            if len(known) < MOST_REMEMBERED:
                known[keys[place]] = meaning
    return pl.concat([rules, pl.DataFrame(meanings, MEANING, orient="row")], how="horizontal")


@lru_cache(maxsize=2)
def _remembered(own: tuple[EvidenceRule, ...]) -> dict[tuple[Any, ...], tuple[Any, ...]]:
    """Compiling the table's patterns takes far longer than a service may spend on a few alerts."""
    return {}


def is_signature(patterns: Sequence[str]) -> pl.Expr:
    """Matches "gid:sid", a bare id, or the signature's text in any letter case, with * for any run of characters."""
    patterns = [pattern.strip() for pattern in patterns]
    ids = [re.sub(r"^(\d+:\d+):\d+$", r"\1", pattern) for pattern in patterns]
    ids += [f"1:{pattern}" for pattern in patterns if pattern.isdigit()]
    globs = "|".join(".*".join(map(pl.escape_regex, pattern.split("*"))) for pattern in patterns)
    by_text = pl.col("signature").cast(pl.String).str.contains(f"(?is)^(?:{globs})$")
    return pl.col("rule").is_in(pl.Series(ids, dtype=pl.Categorical).implode()).fill_null(False) | by_text


def _meanings(rules: pl.DataFrame, own: Sequence[EvidenceRule]) -> pl.DataFrame:
    labels = pl.concat_str("category", "tags", separator=" ", ignore_nulls=True)
    rules = rules.with_columns(words=_plain(pl.col("signature").cast(pl.String)), labels=_plain(labels))
    tests = [*map(_matches_own, own), *map(_matches, TABLE), pl.lit(True)]
    kinds = [*map(_own_kind, own), *(row.kind for row in TABLE), UNKNOWN]
    first = rules.select(pl.coalesce(pl.when(test).then(number) for number, test in enumerate(tests))).to_series()
    rules = rules.hstack(pl.DataFrame(map(astuple, kinds), MEANING, orient="row")[first])

    outcome, stage = pl.col("outcome"), pl.col("stage")
    doubted = _WORDS.str.contains(DOUBT) | _has(DOUBTFUL_LABEL)
    # A rule that the table does not know is taken at the word of its own ATT&CK tag.
    tagged = _LABELS.str.extract("|".join(get_args(Stage)), 0).cast(MEANING["stage"])
    unknown = (pl.col("kind") == UNKNOWN.name) & tagged.is_not_null()
    serious = unknown & (pl.col("severity") >= "high") & ~tagged.is_in(_BEFORE_ACCESS) & ~_has(REQUEST_LABEL)
    weak_sign, hint = (pl.lit(name, MEANING["outcome"]) for name in ("weak sign", "hint"))
    return rules.select(
        kind=pl.when(unknown).then("a sign of " + tagged.cast(pl.String)).otherwise(pl.col("kind").cast(pl.String)),
        stage=pl.when(unknown).then(tagged).otherwise(stage),
        outcome=pl.when(serious & doubted)
        .then(hint)
        .when(serious | (doubted & (outcome == "success") & (first >= len(own))))
        .then(weak_sign)
        .otherwise(outcome),
        about="about",
    )


def _plain(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("_", " ", literal=True)


def _has(label: str) -> pl.Expr:
    return _LABELS.str.contains(label)


def _matches(row: Row) -> pl.Expr:
    by_words = pl.all_horizontal(_WORDS.str.contains(pattern) for pattern in row.words) if row.words else pl.lit(False)
    if row.kind.outcome in ("success", "weak sign"):
        by_words &= ~_has(REQUEST_LABEL)
    return by_words | _has(row.labels) if row.labels else by_words


def _matches_own(rule: EvidenceRule) -> pl.Expr:
    tags = (_has(rf"(?:^| ){pl.escape_regex(tag.lower().replace('_', ' '))}(?: |$)") for tag in rule.tag)
    return pl.any_horizontal(*tags, is_signature(rule.signature) if rule.signature else False)


def _own_kind(rule: EvidenceRule) -> Kind:
    calls_out = rule.stage in ("command and control", "exfiltration")
    name = rule.name or f"a sign of {rule.stage or 'an attack'}"
    return Kind(name, rule.stage, rule.outcome, rule.about or ("client" if calls_out else "receiver"))
