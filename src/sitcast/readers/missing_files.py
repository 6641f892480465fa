"""Finds the logs that lack a rotated file, where the sensor's other logs would make that time look quiet.

Such a log becomes a sensor of its own, so that its gaps are judged by its own records.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from os.path import basename
from typing import NamedTuple

from sitcast.readers.accounts import FileSummary
from sitcast.readers.rotation import rotation
from sitcast.readers.sensors import SensorNames, Span, program_of

_SHORTEST_FILE, _DAY = 50, 1440  # minutes; logs are rotated hourly at most
# Zeek opens notice.log only when it has a notice, so a file is missed only if the one before promises this many.
_LEAST_NOTICES = 12


class _File(NamedTuple):
    first: int
    last: int
    log: str
    span: Span


def incomplete_logs(spans: Sequence[Span], files: Mapping[int, FileSummary], names: SensorNames) -> SensorNames:
    """The sensors' names for the files of such logs, such as "web1 auth.log". `names` are those given so far."""
    sensors = defaultdict(list)
    for span in spans:
        log = basename(rotation(files[span.file].name).log)  # noqa: PTH119
        sensors[span.site, names.get(span[:3], span.sensor)].append(_File(span.first, span.last, log, span))
    return {
        file.span[:3]: f"{sensor} {log}".strip()
        for (_, sensor), own in sensors.items()
        if len({file.log for file in own}) > 1
        for log, holed in _logs_with_holes(sorted(own), files)
        for file in holed
    }


def _logs_with_holes(sensor: Sequence[_File], files: Mapping[int, FileSummary]) -> Iterator[tuple[str, list[_File]]]:
    """One program's outputs, such as eve.json and fast.log, stand in for each other, and so are judged together."""
    logs = defaultdict(set)
    for file in sensor:
        for name in files[file.span.file].account.formats if file.span.alerts else ():
            logs[program_of(name)].add(file.log)
    for program in sorted(logs):
        own, others = ([file for file in sensor if (file.log in logs[program]) == holds] for holds in (True, False))
        for before, hole in _holes(own, others):
            promised = before.span.alerts * hole / max(before.last - before.first, _SHORTEST_FILE)
            if program != "zeek" or min(promised, before.span.alerts) >= _LEAST_NOTICES:
                yield before.log, own
                break


def _holes(own: Sequence[_File], others: Sequence[_File]) -> Iterator[tuple[_File, int]]:
    """Each time that only `others` cover and in which a file would fit: the file before it, and its minutes."""
    before: dict[str, _File] = {}
    covered = own[0].last
    for file in own:
        earlier = before.get(file.log)
        holed = earlier and file.first - covered >= _least_hole(earlier)
        if earlier and holed and any(other.first < file.first and other.last > covered for other in others):
            yield earlier, file.first - covered
        before[file.log], covered = file, max(covered, file.last)
    # Another log's file that began when this one ended shows a rotation, after which the newest file is missing.
    earlier_logs = {other.log for other in others if other.first < covered - _SHORTEST_FILE}
    later = (other for other in others if other.first >= covered - _SHORTEST_FILE and other.log in earlier_logs)
    hole = max((other.last - covered for other in later), default=0)
    if hole >= max(_DAY, *map(_least_hole, own)):
        yield own[-1], hole


def _least_hole(neighbour: _File) -> int:
    return max(_SHORTEST_FILE, (neighbour.last - neighbour.first) // 2)
