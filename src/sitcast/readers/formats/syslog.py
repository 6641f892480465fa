"""Syslog files: classic and RFC 3339 headers, and RFC 5424. The programs' messages are read in `programs`."""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import CEF_START, FAIL2BAN_START, SYSLOG_STAMP, programs
from sitcast.readers.records import Context, Parsed, claim, divide, label

_TEXT = pl.col("text")
_HEADER = stamps.STAMP + r" +(?<machine>[!-~]+) +(?<program>[!-9;-Z\\-~]+)(?:\[(?<session>[0-9]+)\])?:? ?"
_USUAL = rf"^{SYSLOG_STAMP} +[!-~]*[!-9;-~] +[!-~]"
_RFC_5424 = r"^<[0-9]+>1 ([^ ]+) ([^ ]+) ([^ ]+) ([^ ]+) [^ ]+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) ?\x{FEFF}?"


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    usual, unusual = divide(lines, _TEXT.str.contains(_USUAL) & ~_TEXT.str.starts_with("<"))
    if unusual.height:
        usual = pl.concat([usual, _rewrite(unusual)])
    suspects = usual.filter(_TEXT.str.contains("CEF:|fail2ban\\."))
    foreign = lines.filter(pl.col("row").is_in(suspects["row"].implode())).filter(
        _TEXT.str.contains(f"{CEF_START}|{FAIL2BAN_START}")
    )
    if foreign.height:
        usual = usual.join(foreign, on="row", how="anti", maintain_order="left")
    messages = stamps.from_pieces(stamps.cut_header(usual, _HEADER))
    output = pl.when("yearless").then(label("syslog")).otherwise(label("syslog-rfc3339"))
    return claim(lines, *programs.records(messages.with_columns(output=output), "syslog"))


def _rewrite(lines: pl.DataFrame) -> pl.DataFrame:
    """Gives RFC 5424 lines, and lines that name no host, the usual header."""
    text = _TEXT.str.replace(_RFC_5424, "$1 $2 $3[$4]: ").str.replace(r"^([^ ]+ [^ ]+ [^ ]+)\[-\]", "$1")
    text = text.str.replace(rf"^({SYSLOG_STAMP}) +([!-~]+: )", "$1 localhost $2")
    return lines.with_columns(text).filter(_TEXT.str.contains(_USUAL))
