"""Turns what a shipper posts into the log's own lines."""

import io
import re
import sys
import zlib
from hashlib import blake2b

import polars as pl
from isal import igzip

from sitcast.core.errors import SitcastError
from sitcast.readers import documents, lines, streams
from sitcast.readers.envelopes import shipper
from sitcast.readers.files import HEAD_SIZE, Opened

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ENCODINGS = ("identity", "gzip", "zstd", "deflate")
_RUN_TOGETHER = re.compile(rb'\s*\{[^\n]*?\}\{"')  # Fluent Bit's json_stream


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
    # A shipper stamps a line anew when it sends it again, and only the bare line shows that it is the same.
    own = shipper.own_lines(pl.concat(piece.frame.select("text") for piece in pieces))
    return "".join([own.str.join("\n").item(), "\n"]).encode()
