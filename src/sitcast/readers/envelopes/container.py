"""Containers' logs: Docker's JSON files, Kubernetes' CRI files, and what `docker logs` and `kubectl logs` print."""

import polars as pl

from sitcast.readers import envelopes, stamps
from sitcast.readers.formats import marks
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.lines import LONGEST_LINE
from sitcast.readers.records import Context, divide

_TEXT, _MESSAGE = pl.col("text"), pl.col("message")
_DOCKER = JsonFields({"message": "log", "stream": "stream", "stamp": "time"})
_PARTS = ["row", "stamp", "stream", "message", "partial"]


def unwrap(lines: pl.DataFrame, context: Context) -> pl.DataFrame:
    documents, texts = divide(lines.select("row", "text"), _TEXT.str.starts_with("{"))
    docker = _DOCKER.read(documents).drop_nulls().with_columns(partial=~_MESSAGE.str.ends_with("\n"))
    # Only a full buffer is cut. Shippers take the line break off whole lines too.
    docker = docker.with_columns(pl.col("partial") & (_MESSAGE.str.len_bytes() >= 16_000))
    printed = texts.with_columns(header=_TEXT.str.extract(marks.CONTAINER_PREFIX, 0)).drop_nulls("header")
    header = pl.col("header")
    printed = printed.with_columns(
        stamp=header.str.extract(marks.ISO_TIME, 0),
        stream=header.str.extract(" (std(?:out|err)) [FP] ?$"),
        message=_TEXT.str.slice(header.str.len_chars()),
        partial=header.str.contains(" P ?$"),
    )
    frame = _joined(pl.concat([docker.select(_PARTS), printed.select(_PARTS)]).sort("row"), context)
    frame = frame.with_columns(stamps.from_text(frame["stamp"]))
    return envelopes.messages(frame, "container", message=envelopes.one_line(_MESSAGE))


def _joined(parts: pl.DataFrame, context: Context) -> pl.DataFrame:
    """Runtimes cut a long line into parts of 16 KiB. The last part gets the whole line, and the others nothing."""
    waiting = dict(context.get("container_parts", {}))
    partial = pl.col("partial")
    continues = partial.shift(fill_value=bool(waiting)).over("stream")
    places = parts.select((partial | continues).arg_true()).to_series()
    texts = []
    for stream, text, is_partial in parts[places].select(pl.col("stream").fill_null(""), "message", partial).rows():
        whole = waiting.pop(stream, "") + text
        if is_partial:
            waiting[stream] = whole[:LONGEST_LINE]
        texts.append("" if is_partial else whole)
    context.pop("container_parts", None)
    if waiting:
        context["container_parts"] = waiting
    return parts.with_columns(parts["message"].clone().scatter(places, texts)) if texts else parts
