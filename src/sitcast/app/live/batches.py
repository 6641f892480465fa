"""Turns what a shipper posts into the log's own lines."""

import io
import re
import sys
import zlib
from hashlib import blake2b

import polars as pl
from isal import igzip

from sitcast.core.errors import SitcastError
from sitcast.readers import documents, formats, lines, streams
from sitcast.readers.files import HEAD_SIZE, Opened
from sitcast.readers.json_fields import JsonFields

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ENCODINGS = ("identity", "gzip", "zstd", "deflate")
_WRAPPED = JsonFields({"message": "message", "log": "log"})  # where Vector and Fluent Bit put a line
_WRAPPER_KEY = r'"(?:message|log)"\s*:\s*"'
_RUN_TOGETHER = re.compile(rb'\s*\{[^\n]*?\}\{"')  # Fluent Bit's json_stream
_TEXT = pl.col("text")


def unpacked(body: bytes, encoding: str, limit: int) -> bytes:
    """At most `limit` + 1 bytes, so that a small body cannot fill the memory."""
    try:
        if encoding in ("gzip", "zstd"):
            with (igzip if encoding == "gzip" else zstd).open(io.BytesIO(body)) as stream:
                return bytes(stream.read(limit + 1))
        if encoding == "deflate":
            body = (inflater := zlib.decompressobj()).decompress(body, limit + 1)
            if len(body) <= limit and (inflater.unused_data or not inflater.eof):
                raise EOFError
    except Exception:  # each decompressor has classes of its own
        raise SitcastError(f"the body is not whole {encoding} data") from None
    return body


def identity(content: bytes, key: str) -> str:
    """Shippers send no key, but resend the same bytes. Other content under a used key is new: nothing may be lost."""
    return f"{key} {blake2b(content).hexdigest()}"


def log_lines(content: bytes) -> bytes:
    content = streams.as_plain_text(Opened(io.BytesIO(content), [])).stream.read()
    head = content[:HEAD_SIZE]
    is_document = _RUN_TOGETHER.match(head) or documents.is_document(head)
    if not (is_document or b'"message"' in content or b'"log"' in content):
        return content
    pieces = documents.records(io.BytesIO(content)) if is_document else [lines.split(content)]
    records = pl.concat(piece.frame.select("text") for piece in pieces).with_row_index("row")
    suspects = records.filter(_TEXT.str.contains(_WRAPPER_KEY))
    if suspects.height:
        # Some logs' own records have a message.
        own = pl.any_horizontal(known.marked() for known in formats.FORMATS)
        inner = _WRAPPED.read(suspects.filter(~own)).select("row", inner=pl.coalesce("message", "log"))
        # One record stays one line, or its text could forge others.
        text = pl.col("inner").str.strip_chars_end("\r\n").str.replace_all("[\r\n\0]", " ")
        records = records.join(inner, on="row", how="left", maintain_order="left").select(text=pl.coalesce(text, _TEXT))
    return "".join([records["text"].str.join("\n").item(), "\n"]).encode()
