"""Names the sensors of logs that do not name their own, such as fast.log, or eve.json without a sensor-name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import PurePath
from typing import NamedTuple

from sitcast.readers.accounts import FileSummary

_DATED_FOLDER = re.compile(r"(?:^|/)[^/]*?(?:19|20)[0-9]{2}(?:[-_./]?[01][0-9](?:[-_./]?[0-3][0-9])?)?(?![0-9])[^/]*")
_LEAST_OVERLAP = 60  # minutes; the files of one sensor can share a few at a rotation


class Span(NamedTuple):
    """What one file has of one sensor. Times are minutes since 1970."""

    site: str
    sensor: str
    file: int
    first: int
    last: int
    alerts: int


SensorNames = dict[tuple[str, str, int], str]  # the site, the sensor as read and the file -> the sensor's name


@dataclass
class _Place:
    """Folders that hold the logs of one sensor."""

    folder: str
    spans: list[Span] = field(default_factory=list)


def program_of(log_format: str) -> str:
    return log_format.partition("-")[0]


def sensor_names(spans: Sequence[Span], files: Mapping[int, FileSummary], merging_sites: Iterable[str]) -> SensorNames:
    """Only for the sensors whose name changes. `merging_sites` are those in which some alerts were merged."""
    unnamed, named = defaultdict(list), defaultdict(list)
    for span in spans:
        programs = {program_of(name) for name in files[span.file].account.formats}
        if span.sensor in programs or span.sensor == "localhost":
            unnamed[span.site, span.sensor].append(span)
        elif span.alerts and span.site in merging_sites and programs in ({"suricata"}, {"snort"}):
            named[span.site, programs.pop()].append(span)
    names: SensorNames = {}
    for (site, sensor), own in unnamed.items():
        places = _places(own, files)
        root = os.path.commonpath([place.folder for place in places]) if len(places) > 1 else ""
        for place in places:
            # Beside the only named sensor of its program, fast.log is that sensor's second output.
            beside = (span for span in named[site, sensor] if _folder(files[span.file]) == place.folder or not root)
            others = {span.sensor for span in beside}
            label = place.folder.removeprefix(root).strip("/") or PurePath(root).name
            name = others.pop() if len(others) == 1 else f"{sensor} {label}" if root else sensor
            names |= {(site, sensor, span.file): name for span in place.spans if name != sensor}
    return names


def _folder(file: FileSummary) -> str:
    """Without its dated parts, since an archive by date is one sensor's."""
    return _DATED_FOLDER.sub("", os.path.dirname(file.path)) or "/"  # noqa: PTH120


def _places(spans: Sequence[Span], files: Mapping[int, FileSummary]) -> list[_Place]:
    """One for each sensor: folders whose logs cover the same time hold different sensors, unless they are copies."""
    folders: dict[str, _Place] = {}
    for span in spans:
        if files[span.file].path:
            folder = _folder(files[span.file])
            folders.setdefault(folder, _Place(folder)).spans.append(span)
    if not any(_overlap(*pair, files) for pair in combinations(folders.values(), 2)):
        return [_Place("/", list(spans))]
    root = os.path.commonpath(folders)
    places: list[_Place] = []
    for folder in sorted(folders, key=lambda folder: (folder.count("/"), folder)):
        # A folder of archives joins the nearest one that it continues, such as ids1/old and ids1.
        shared = {place.folder: os.path.commonpath([place.folder, folder]) for place in places}
        near = (place for place in places if shared[place.folder] != root or place.folder == root)
        free = (place for place in near if not _overlap(place, folders[folder], files))
        if joined := max(free, key=lambda place: len(shared[place.folder]), default=None):
            joined.spans += folders[folder].spans
        else:
            places.append(folders[folder])
    return places


def _overlap(one: _Place, other: _Place, files: Mapping[int, FileSummary]) -> bool:
    own, theirs = (list(_originals(*pair, files)) for pair in ((one, other), (other, one)))
    # A sweep over both sides in order of time, with how far each has reached.
    reached, shared = [0, 0], 0
    for first, last, side in sorted(
        (span.first, span.last, side) for side, each in enumerate((own, theirs)) for span in each
    ):
        shared += max(min(last, reached[1 - side]) - max(first, reached[side]), 0)
        reached[side] = max(reached[side], last)
    return shared >= _LEAST_OVERLAP


def _originals(place: _Place, other: _Place, files: Mapping[int, FileSummary]) -> Iterator[Span]:
    """The spans of the files that are no copy, whole or in part, of a file in the other place."""
    starts = {start for span in other.spans for start in files[span.file].starts}
    return (span for span in place.spans if starts.isdisjoint(files[span.file].starts[-1:]))
