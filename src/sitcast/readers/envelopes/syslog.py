"""Syslog headers: RFC 3164 and 5424, the variants of BusyBox, BSD, OpenWrt, UniFi and relays, and journalctl's text."""

import re
from functools import lru_cache

import polars as pl

from sitcast.readers import envelopes, stamps
from sitcast.readers.distinct import per_distinct
from sitcast.readers.fields import canonical_address
from sitcast.readers.formats import marks
from sitcast.readers.records import Context, claim, divide, label

_TEXT = pl.col("text")
_STAMP = _TEXT.str.extract(f"^(?:{marks.SYSLOG_TIME})", 0)
_RFC_5424 = r"^(?:<[0-9]+>)?1 (?:-|([^ ]+)) ([^ ]+) ([^ ]+) ([^ ]+) [^ ]+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) ?\x{FEFF}?"
# Other headers, each with the same in the usual layout.
_REWRITES = {
    r"^[0-9]{2,5} <": "<",  # the length that frames a message over TCP
    _RFC_5424: "<6>${1} ${2} ${3}[${4}]: ",
    rf"^{marks.PROXMOX}": "${2} ${3} - kernel: ${1} ",
    rf"^{marks.DROPBEAR_CONSOLE}": "${2} - dropbear[${1}]: ",
    rf"^{marks.JOURNAL_NOTICE}": "<6>- -- ",
    "^@cee:": "<6>- @cee:",
}
_WORD = r"[A-Za-z0-9_<-](?:[A-Za-z0-9_.:<>@/-]*[A-Za-z0-9_>])?"
_TAG = r"[A-Za-z0-9_/(-][A-Za-z0-9_.,+@/()-]*"
# The words after the time, up to the tag if there is one. They seldom change, so each spelling is examined once.
_TAGGED = rf"{_TAG}(?:\[|: |:$|:\{{)|{marks.PROGRAM}[: \t]"
_NAMES = rf"^[ \t]*(?:(?:{_WORD}[ \t]+){{0,4}}?(?:{_TAGGED})|(?:{_WORD}[ \t]+){{1,4}})"
_BEFORE_CEF = rf"^(?:[^ :]+ +){{1,6}}({marks.CEF})"
_PROCESS = r"^[^ \]]*\](?: <[A-Z][a-z]+>)?:? ?"
_FACILITY = re.compile(f"{marks.FACILITY}|(?i:debug|info|informational|notice|warn|warning|error|critical)")
# Words that start a message in a line that names no host.
_NO_HOST = re.compile(r"last|Forwarded|Message|[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[0-9]+")
_COMMON = (
    rf"^(?<header>{stamps.STAMP} (?<machine>[A-Za-z0-9][A-Za-z0-9._-]*) "
    r"(?<program>[A-Za-z/][A-Za-z0-9_./()-]*)(?:\[(?<session>[0-9]+)\])?: *)"
)
_NO_COMMON_HOST = re.compile(f"[A-Z]{{3,4}}|{_NO_HOST.pattern}|{_FACILITY.pattern}")  # capitals may name a zone
_OUTPUT = pl.when("yearless").then(label("syslog")).otherwise(label("syslog-rfc3339"))
_NAMES_SCHEMA = pl.Schema({"machine": pl.Categorical(), "program": pl.Categorical(), "length": pl.UInt32()})


def unwrap(lines: pl.DataFrame, context: Context) -> pl.DataFrame:
    common = _with_common_header(lines)
    others = claim(lines, common).rest
    return pl.concat([common, _with_any_header(others)]).sort("row") if others.height else common


def _with_common_header(lines: pl.DataFrame) -> pl.DataFrame:
    """`time host tag[pid]: `, or `time host` before CEF. One pass reads it, in half the time of the general way."""
    frame = lines.select("row", _TEXT, _TEXT.str.extract_groups(_COMMON).struct.unnest())
    frame = stamps.from_pieces(frame).with_columns(pl.col("machine", "program").cast(pl.Categorical))
    doubtful = [name for name in frame["machine"].unique().drop_nulls() if _NO_COMMON_HOST.fullmatch(name)]
    is_cef, header = pl.col("program") == "CEF", pl.col("header")
    timed = pl.col("time").is_not_null() | pl.col("local").is_not_null()
    frame, _ = divide(frame, timed & ~pl.col("machine").is_in(doubtful) & (header.str.ends_with(" ") | is_cef))
    start = header.str.len_bytes()
    if frame.select(is_cef.any()).item():
        start = pl.when(is_cef).then(header.str.strip_chars_end().str.len_bytes() - len("CEF:")).otherwise(start)
    return envelopes.messages(frame, "syslog", message=_TEXT.str.slice(start), output=_OUTPUT)


def _with_any_header(lines: pl.DataFrame) -> pl.DataFrame:
    """Inside another envelope, the time may be missing too."""
    frame, unusual = divide(lines.select("row", _TEXT, stamp=_STAMP), pl.col("stamp").str.len_bytes() > len("<191> "))
    if unusual.height:
        for written, usual in _REWRITES.items():
            unusual = unusual.with_columns(_TEXT.str.replace(written, usual))
        unusual = unusual.with_columns(stamp=_STAMP)
        unusual = unusual.filter(pl.col("stamp").is_not_null() | _TEXT.str.contains(marks.TAG_ONLY))
        frame = pl.concat([frame, unusual]).sort("row")
    frame = frame.with_columns(_TEXT.str.slice(pl.col("stamp").str.len_chars().fill_null(0)))
    names = frame["text"].str.extract(_NAMES, 0)
    frame = frame.with_columns(per_distinct(names, _read_names)).with_columns(_TEXT.str.slice("length"))
    process = pl.when(_TEXT.str.starts_with("["), names.str.ends_with("["))
    frame = frame.with_columns(process=process.then(_TEXT.str.extract(_PROCESS, 0)))
    text = _TEXT.str.slice(pl.col("process").str.len_bytes().fill_null(0)).str.strip_chars_start(" :\t")
    return envelopes.messages(
        frame.with_columns(stamps.from_text(frame["stamp"].str.strip_chars_end(": \t"))),
        "syslog",
        message=pl.when(pl.col("program").is_null()).then(text.str.replace(_BEFORE_CEF, "$1")).otherwise(text),
        session=pl.col("process").str.strip_chars("[]: -").replace("", None),
        output=_OUTPUT,
    )


def _read_names(distinct: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([_names(text or "") for text in distinct], _NAMES_SCHEMA, orient="row")


@lru_cache(maxsize=1 << 14)
def _names(text: str) -> tuple[str | None, str | None, int]:
    """The host, the program, and how many characters of the text belong to the header."""
    text = text.removesuffix("{")
    words = list(re.finditer(r"(<[^ >]*>|[^ \t\[]+)[ \t]*", text))
    is_tagged = text.endswith(("[", ":", ": ")) or (words and re.fullmatch(marks.PROGRAM, words[-1][1]))
    tag = words.pop() if is_tagged else None
    host, length = None, 0
    for word in words:
        name = word[1]
        if not _FACILITY.fullmatch(name):
            before_process = word is words[-1] and text.endswith("[")
            # A relay puts its own name for the sender in front: the same name, or an address.
            again = host is not None and (before_process or _is_same_host(host, name))
            if _NO_HOST.fullmatch(name) or not (length == 0 or host is None or again):
                return _present(host), None, length
            host = name
        length = word.end()
    if tag is None or tag[1] == "CEF:":
        return _present(host), None, length
    return _present(host), _present(tag[1].removesuffix(":")), tag.end()


def _is_same_host(first: str, second: str) -> bool:
    if canonical_address(first):
        return bool(re.fullmatch(r"[a-z][a-z0-9.-]*[0-9.-][a-z0-9]*|[0-9.]+", second))
    return first.partition(".")[0].lower() == second.partition(".")[0].lower()


def _present(name: str | None) -> str | None:
    return None if name == "-" else name
