"""Which filters find some alerts in the logs that they came from."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from sitcast.app.views.alerts import Selection
from sitcast.core.reading import FileAccount
from sitcast.render.queries import Query, queries
from sitcast.render.shell_filters import LogFile
from sitcast.render.wanted import Wanted
from sitcast.risk.charge import OUTBOUND, UNASSIGNED

MOST_VALUES = 12  # names or ports in one filter
HEAD_SIZE = 16 << 10


def raw_filters(selection: Selection, alerts: pl.LazyFrame, files: Sequence[FileAccount]) -> list[Query]:
    """For each format among `alerts`, which are the selection's, the filters that are right for it."""
    site, scope = selection.site, selection.scope
    own_end = pl.when("at_source").then("source").otherwise("target")
    facts = alerts.group_by("format").agg(
        ends=own_end.unique(),
        hosts=pl.col("logged_host").unique(),
        far_ports=pl.when("at_source").then("target_port").otherwise("source_port").unique(),
        rules=pl.col("rule").unique(),
        logins=(pl.col("count") == 0).any(),
        rows=pl.len(),
    )
    found = []
    for each in facts.sort("rows", descending=True).collect(engine="streaming").iter_rows(named=True):
        protocol, _, port = (scope.service or "").partition("/")
        ports = each["far_ports"] if protocol == OUTBOUND else [int(port)] if port.isdecimal() else []
        hosts = sorted({*each["ends"], *each["hosts"]} - {None}) if scope.host not in (None, UNASSIGNED) else []
        one_rule = scope.signature is not None and len(each["rules"]) == 1
        wanted = Wanted(
            format=each["format"],
            start=site.moment(selection.start),
            end=site.moment(selection.end),
            hosts=hosts if len(hosts) <= MOST_VALUES else [],
            ports=sorted(ports) if len(ports) <= MOST_VALUES and None not in ports else [],
            signature=scope.signature,
            rule=each["rules"][0] if one_rule else None,
            source=scope.source,
            user=selection.user,
            logins=each["logins"],
        )
        asked = {"the host": scope.host and not wanted.hosts, "the service": scope.service and not wanted.ports}
        asked["the warning's own signatures"] = scope.pairs is not None and scope.signature is None
        paths = [Path(file.file).absolute() for file in files if each["format"] in file.formats]
        readable = [file for path in paths if (file := _log_file(path))]
        found += queries(wanted, readable, [name for name, untested in asked.items() if untested])
    return found


def _log_file(path: Path) -> LogFile | None:
    """None for what is no file here, such as posted batches."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return LogFile(str(path), file.read(HEAD_SIZE))
    except (OSError, EOFError, ValueError, zlib.error):
        return None
