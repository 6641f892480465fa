"""Turns the cells of an event table into the values of an alert's fields."""

import polars as pl

from sitcast.core.alerts import END
from sitcast.readers import fields
from sitcast.readers.distinct import per_distinct, per_value
from sitcast.readers.tables.addresses import read_hosts, worded_ports
from sitcast.readers.tables.event_columns import ColumnMap
from sitcast.readers.tables.event_severity import severities
from sitcast.readers.tables.names import key
from sitcast.readers.tables.words import BLANKS, blanks

MAX_COUNT = 1_000_000_000
_VALUE = pl.col("value")
_PLAIN = _VALUE.str.normalize("NFKC").str.strip_chars()
_TIDY = _VALUE.str.normalize("NFC").str.replace_all("[\0\xa0]", " ").str.strip_chars()
_OTHER_KINDS = "event|metric|state|flow|netflow|dns|http|tls|fileinfo|stats|anomaly|quic|dhcp"
_LOGIN = r"\b(?:log(?:ged)?[ -]?(?:in|on|off|out)|sign[ -]?in|authenticat|accepted (?:password|publickey))"
_BLOCKED_TRANSLATED = "bloqu|verworfen|abgelehnt|refus|rejet|deneg"
_NUMBERS = ("source_port", "target_port", "bytes")


def read_values(rows: pl.DataFrame, mapping: ColumnMap) -> pl.DataFrame:
    """Fields of ALERT_SCHEMA other than the time; `ignored`, for rows that are no alert; and `miscounted`."""
    values = rows.select(pl.lit(None).alias("row")).clear(len(rows))
    for field, names in mapping.fields.items():
        found = [_field(rows[name], field, mapping) for name in names]
        for name in found[0].columns:
            choices = [part[name] for part in found] + ([values[name]] if name in values.columns else [])
            values = values.with_columns(pl.coalesce(choices).alias(name))
    rated = [severities(rows[name], scale) for name, scale in mapping.severities]
    values = values.with_columns(pl.coalesce(rated).alias("severity")) if rated else values

    def has(name: str, otherwise: object = None, kind: type[pl.DataType] = pl.Categorical) -> pl.Expr:
        return pl.col(name) if name in values.columns else pl.lit(otherwise, kind)

    def says(name: str) -> pl.Expr:
        return has(name, False, pl.Boolean).fill_null(False)

    # A successful login is no alert unless it is rated as one. A successful attack is.
    harmless = ~pl.col("severity").is_in(["medium", "high", "critical"]).fill_null(False) if rated else pl.lit(True)
    harmless &= (has("signature").is_null() & has("category").is_null()) | says("about_login")
    unnamed = pl.when(says("failed")).then(pl.lit(fields.FAILED_LOGIN, pl.Categorical))
    by_rule = pl.format("Event {}", "rule").cast(pl.Categorical) if "rule" in values.columns else has("rule")
    count = has("count", None, pl.Float64)
    return values.with_columns(
        ignored=(says("succeeded") & harmless)
        | (says("other_kind") & has("signature").is_null())
        | (count == 0).fill_null(False),
        miscounted=~(count.is_between(0, MAX_COUNT) & (count % 1 == 0)).fill_null(True),
        count=count.cast(pl.UInt32, strict=False),
        signature=pl.coalesce(has("signature"), has("category"), unnamed, by_rule),
        category=pl.coalesce(has("category"), unnamed),
        victim=pl.when(says("failed") | says("target_is_own")).then(pl.lit("target", END)),
        # Where an alert has both ends of a packet, `host` is only the sensor.
        host=pl.when(has("source").is_null() | has("target").is_null()).then(has("host")),
        service=pl.when(has("target_port").is_null()).then(has("service")),
    )


def _field(cells: pl.Series, field: str, mapping: ColumnMap) -> pl.DataFrame:
    """The field, and any other that its cells also tell of."""
    if field in ("source", "target", "host"):
        return per_distinct(cells.cast(pl.String), lambda distinct: _hosts(distinct, field))
    if field == "count":
        return _numbers(cells).to_frame(field)
    if field in _NUMBERS:
        whole = pl.lit(_numbers(cells, ports=field != "bytes")).cast(pl.Int64, strict=False)
        return pl.select((pl.when(whole >= 0).then(whole) if field == "bytes" else fields.port(whole)).alias(field))
    text = pl.when(~_PLAIN.str.to_lowercase().is_in(blanks(field))).then(_TIDY)
    word = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    outcome = {
        "succeeded": word.str.contains("^(?:audit )?succe(?:ss|ssful|eded)$"),
        "failed": word.str.contains("^(?:audit )?fail(?:ure|ed)?$"),
    }
    verb = word.str.replace_all(r"^(?:nicht|non?) ", "not ").str.replace(_BLOCKED_TRANSLATED, "blocked")
    if key(cells.name).endswith("blocked"):
        verb = verb.replace(dict.fromkeys(["true", "yes", "1"], "blocked"))
    described: dict[str, pl.Expr] = {field: text, "about_login": pl.when(word.str.contains(_LOGIN)).then(True)}
    special: dict[str, dict[str, pl.Expr]] = {
        "action": {field: pl.when(text.is_not_null()).then(fields.action(verb)), **outcome},
        "outcome": outcome,
        "kind": {"other_kind": word.str.contains(f"^(?:{_OTHER_KINDS})$")},
        "protocol": {field: fields.protocol(word.str.strip_suffix(".0"))},
        "rule": {field: _rule(text, cells.name, mapping)},
        "service": {field: word},
        "signature": described,
        "category": described,
    }
    work = special.get(field, {field: text})
    return per_distinct(
        cells.cast(pl.String),
        lambda distinct: distinct.to_frame("value").select(**work).cast({pl.String: pl.Categorical}),
    )


def _rule(text: pl.Expr, name: str, mapping: ColumnMap) -> pl.Expr:
    """Spelled as the rule's own log is read, so that one setting overrides it in both."""
    is_number = text.str.contains(r"^\d+(?:[,. \xa0]\d{3})*(?:\.0)?$")
    prefix = "1:" if key(name).endswith("alertsignatureid") or key(name) == "sid" else ""
    if key(name) == "ruleid" and any(key(column) == "rulelevel" for column, _ in mapping.severities):
        prefix = "wazuh:"
    return pl.when(is_number).then(prefix + text.str.strip_suffix(".0").str.replace_all(r"\D", "")).otherwise(text)


def _hosts(cells: pl.Series, field: str) -> pl.DataFrame:
    hosts, ports = read_hosts(cells)
    found = {field: hosts.cast(pl.Categorical)}
    if field != "host":  # a name without a domain is one of the site's own machines
        found |= {f"{field}_port": ports, f"{field}_is_own": ~hosts.str.contains("[.:]").fill_null(True)}
    return pl.DataFrame(found)


def _numbers(cells: pl.Series, *, ports: bool = False) -> pl.Series:
    """These are whole numbers, so a mark before three digits is a thousands mark. NaN for what is no number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    plain = cells.cast(pl.String).cast(pl.Int64, strict=False)
    if plain.null_count() == cells.null_count():
        return plain.cast(pl.Float64)
    grouped = _PLAIN.str.contains(r"^\d{1,3}(?:[,.' ]\d{3})+$")
    digits = pl.when(grouped).then(_PLAIN.str.replace_all(r"\D", "")).otherwise(_PLAIN.str.replace(",", "."))
    number = digits.cast(pl.Float64, strict=False).fill_null(worded_ports(_PLAIN) if ports else float("nan"))
    number = pl.when(~_PLAIN.str.to_lowercase().is_in(BLANKS)).then(number)
    return per_value(cells.cast(pl.String), lambda distinct: distinct.select(number).to_series())
