"""Zeek's logs as tab-separated columns, which a "#fields" line names."""

import polars as pl

from sitcast.readers.formats import zeek_notices
from sitcast.readers.records import Context, Parsed, claim, divide, label

_TEXT = pl.col("text")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    if lines["text"].str.contains("#011", literal=True).any():  # rsyslog's way to write a tab
        lines = lines.with_columns(_TEXT.str.replace_all("#011", "\t", literal=True))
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
    rows, _ = divide(rows, _TEXT.str.contains("\t", literal=True))
    if rows.is_empty():
        return []
    # The last column is empty in a row that is too short, and the one after it in every row but those too long.
    width = len(names)
    places = {name: names.index(name) for name in zeek_notices.COLUMNS if name in names}
    header_row = pl.Series(["\t".join(map(str, range(width + 1)))])
    wanted = [str(place) for place in sorted({*places.values(), width - 1, width})]
    table = pl.read_csv(
        header_row.append(rows["text"]).str.join("\n").cast(pl.Binary).item(),
        separator="\t",
        columns=wanted,
        infer_schema=False,
        quote_char=None,
        truncate_ragged_lines=True,
    )
    values = {name: pl.when(pl.col(str(place)) != "-").then(str(place)) for name, place in places.items()}
    misfit = pl.col(str(width - 1)).is_null() | pl.col(str(width)).is_not_null()
    frame = table.select(
        rows["row"],
        problem=pl.when(misfit).then(label("the row does not have the columns that #fields names")),
        **dict.fromkeys(zeek_notices.COLUMNS, pl.lit(None, pl.String)) | values,
    )
    return [zeek_notices.records(frame, "zeek-tsv")]
