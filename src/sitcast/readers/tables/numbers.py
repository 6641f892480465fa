"""Numbers with decimal commas and thousands marks."""

import polars as pl

from sitcast.core.alerts import IPV4
from sitcast.core.errors import SitcastError
from sitcast.readers.distinct import Distinct, is_text
from sitcast.readers.tables.words import BLANKS, shown

MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_EITHER = r"^[1-9]\d{0,2}[.,]\d{3}$"


def blank(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in(BLANKS).fill_null(True)


def read_numbers(
    text: pl.Series, lines: pl.Series, file: str, *, decimal: str | None, separator: str | None, counts: bool = False
) -> pl.Series:
    """Null for an empty cell. The column as a whole says what 1,234 and 1.234 are; `counts` are whole numbers."""
    if decimal is not None and decimal.lower() not in MARKS:
        raise SitcastError(f"--decimal must be point or comma, not {decimal!r}")
    if text.dtype.is_numeric():
        return text.cast(pl.Float64)
    if text.dtype == pl.String and not decimal:
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count() and not _points_may_group(text):  # as programs write them
            return numbers
    distinct = Distinct(text)
    values, lines = distinct.values.cast(pl.String), lines[distinct.rows]
    plain = _plain(values)
    mark = MARKS[decimal.lower()] if decimal else _decimal_mark(plain, lines, file, separator, counts)
    numbers = _convert(plain, mark)
    for row in (numbers.is_null() & ~blank(plain)).arg_true():
        problem = f"{shown(values[row])} is not a number; leave the cell empty if it is unknown"
        raise SitcastError(problem, file, lines[row])
    return distinct.expand(numbers)


def _points_may_group(text: pl.Series) -> bool:
    """Whether there are points, and each may be a thousands mark."""
    for part in (text.head(10_000), text):
        pointed = part.filter(part.str.contains(".", literal=True))
        if not pointed.head(1000).str.contains(_EITHER).all():
            return False
    return len(pointed) > 0


def share_of_numbers(text: pl.Series) -> float:
    """Among the cells that are not empty; 0 if all are."""
    if not is_text(text):
        return float(text.dtype.is_numeric())
    text = text.drop_nulls()
    text = text.gather_every(len(text) // 500 + 1).cast(pl.String)
    if not text.cast(pl.Float64, strict=False).has_nulls():
        return float(len(text) > 0)
    text = _plain(text)
    text = text.filter(~blank(text))
    numbers = text.str.contains(f"{_pattern('.')}|{_pattern(',')}") & ~text.str.contains(IPV4)
    return int(numbers.sum()) / max(len(text), 1)


def _plain(text: pl.Series) -> pl.Series:
    plain = text.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-", literal=True)
    grouped = plain.str.contains("^-?\\d{1,3}(?:[ '\u2019_]\\d{3})+(?:[.,]\\d+)?$")
    return plain.str.replace_all("[ '\u2019_]", "").zip_with(grouped, plain)


def _pattern(mark: str) -> str:
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"  # or as in India
    return rf"(?i)^[-+]?(?:{whole}(?:{point}\d*)?(?:e[-+]?\d+)?|inf(?:inity)?)$"


def _convert(plain: pl.Series, mark: str) -> pl.Series:
    digits = plain.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~plain.str.contains(_pattern(mark)), None)


def _decimal_mark(plain: pl.Series, lines: pl.Series, file: str, separator: str | None, counts: bool) -> str:
    point, comma = plain.str.contains(_pattern(".")), plain.str.contains(_pattern(","))
    if votes := int((point & ~comma).sum()) - int((comma & ~point).sum()):
        return "." if votes > 0 else ","
    either = plain.str.contains(_EITHER)
    if not either.any() or separator is None:
        return "."
    value, line = plain.filter(either)[0], lines.filter(either)[0]
    written, other = (".", ",") if "." in value else (",", ".")
    if plain.str.contains(r"^\d{4,}$").any():  # thousands go unmarked here
        return written
    hundreds = plain.str.contains(r"^\d{3}$").any()
    if separator == "," and written == "." and not (counts or hundreds):
        return "."
    if (counts and (separator, written) != (",", ".")) or ((separator, written) == (",", ",") and hundreds):
        return other
    raise SitcastError(
        f"{value!r} may have a decimal mark or a thousands mark; give --decimal point or --decimal comma", file, line
    )
