"""Zeek's logs as tab-separated columns, which a "#fields" line names."""

import polars as pl

from sitcast.readers.formats import zeek_notices
from sitcast.readers.records import Context, Parsed, claim, divide, label

_TEXT = pl.col("text")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    comments, rows = divide(lines, _TEXT.str.starts_with("#"))
    parts = [comments.select("row", format=label("zeek-tsv"))]
    headers = comments.filter(_TEXT.str.starts_with("#fields\t")).rename({"text": "header"})
    earlier = context.get("zeek_tsv", "#")
    context["zeek_tsv"] = headers["header"][-1] if headers.height else earlier
    if headers.is_empty():
        return claim(lines, *parts, *_records(rows, earlier))
    rows = rows.join_asof(headers, on="row").with_columns(pl.col("header").fill_null(earlier))
    for (header,), group in rows.partition_by("header", as_dict=True).items():
        parts += _records(group, header)
    return claim(lines, *parts)


def _records(rows: pl.DataFrame, header: str) -> list[pl.DataFrame]:
    names = header.split("\t")[1:]
    if "ts" not in names:
        return []
    rows = rows.with_columns(tabs=_TEXT.str.count_matches("\t", literal=True)).filter(pl.col("tabs") > 0)
    places = {name: names.index(name) for name in zeek_notices.COLUMNS if name in names}
    cells = rows.select("row", "tabs", cells=_TEXT.str.split_exact("\t", max(places.values())))
    values = {name: pl.col("cells").struct[place].replace("-", None) for name, place in places.items()}
    frame = cells.select("row", "tabs", **dict.fromkeys(zeek_notices.COLUMNS, pl.lit(None, pl.String)) | values)
    misfit = pl.when(pl.col("tabs") != len(names) - 1).then(
        label("the row does not have the columns that #fields names")
    )
    return [zeek_notices.records(frame, "zeek-tsv").with_columns(problem=misfit)]
