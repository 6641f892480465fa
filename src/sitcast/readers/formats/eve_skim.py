"""Most of eve.json is routine records, which only show that the sensor ran. This drops all but one of them a minute."""

import numpy as np
import stringzilla
from numpy.typing import NDArray

from sitcast.readers.lines import LONGEST_LINE, Skimmed

START = '{"timestamp":"'
TIME_LENGTH = len("2026-03-02T10:00:00.000000+0000")
NEXT_KEYS = ("flow_", "in_if", "event", "pcap_", "log_l")  # how the key after the time starts
_MINUTE, _ZONE, _NEXT = len(START), len(START) + TIME_LENGTH - 8, len(START) + TIME_LENGTH
_HEAD = _NEXT + 8
_ALERT, _HOST = b'"alert"', b',"host":"'
_CACHED = 1 << 18  # bytes that stay in the processor's cache from one search to the next
_NEWLINE, _RETURN, _BRACE = b"\n\r}"


def skim(block: bytes) -> Skimmed | None:
    """None where that would gain little, or the block is not as one Suricata writes it."""
    mostly_alerts = 2 * block.count(b'"event_type":"alert"', 0, 50_000) > block.count(b"\n", 0, 50_000)
    if mostly_alerts or not block.endswith(b"\n") or len(block) < _HEAD:
        return None
    if not (found := _search(block)):
        return None
    ends, alerts, names_hosts = found
    if names_hosts and not _has_one_host(block, len(ends)):
        return None
    starts = np.append(0, ends[:-1] + 1)
    routine, minutes = _routine(block, starts, ends)
    routine[np.searchsorted(ends, alerts)] = False

    places = np.flatnonzero(routine)
    changes = np.zeros(len(places), bool)
    changes[:1] = True
    for part in minutes:
        changes[1:] |= np.diff(part[places]) != 0
    weights = (~routine).astype(np.uint32)
    weights[places[changes]] = np.diff(np.flatnonzero(changes), append=len(places))
    kept = np.flatnonzero(weights)
    view = memoryview(block)
    text = b"".join(
        [view[start:end] for start, end in zip(starts[kept].tolist(), (ends[kept] + 1).tolist(), strict=True)]
    )
    return Skimmed(text, kept, weights[kept], len(ends))


def _search(block: bytes) -> tuple[NDArray[np.intp], list[int], bool] | None:
    """Where the lines end, where alerts are mentioned, and whether a host is. None if there is a NUL or no text."""
    data, text = np.frombuffer(block, np.uint8), stringzilla.Str(block)
    ends, alerts, names_hosts = [], [], False
    for start in range(0, len(block), _CACHED):
        stop = start + _CACHED
        ends.append(np.flatnonzero(data[start:stop] == _NEWLINE) + start)
        if len(ends[-1]) > _CACHED // _HEAD or text.find(b"\0", start, stop) >= 0:
            return None
        names_hosts = names_hosts or text.find(_HOST, start, stop + len(_HOST)) >= 0
        place = start
        while (place := text.find(_ALERT, place, stop + len(_ALERT))) >= 0:
            alerts.append(place)
            place += len(_ALERT)
    return np.concatenate(ends), alerts, names_hosts


def _has_one_host(block: bytes, lines: int) -> bool:
    """Suricata puts its sensor's name last."""
    start = block.rfind(_HOST)
    return bool(stringzilla.count(block, block[start:]) == lines)


def _routine(
    block: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> tuple[NDArray[np.bool_], list[NDArray[np.uint64]]]:
    """Which lines start and end as Suricata's do, and numbers that are equal for lines of one minute and zone."""
    heads = np.ndarray((len(block) - _HEAD + 1,), f"V{_HEAD}", block, strides=(1,))[starts.clip(max=len(block) - _HEAD)]

    def word(place: int) -> NDArray[np.uint64]:
        """Eight bytes of each line as one number."""
        return np.ndarray(len(heads), "<u8", heads, place, (_HEAD,))

    def number(text: str) -> np.uint64:
        return np.uint64(int.from_bytes(text.encode(), "little"))

    data = np.frombuffer(block, np.uint8)
    last = ends - 1 - (data[ends - 1] == _RETURN)
    routine = (word(0) == number(START[:8])) & (word(len(START) - 8) == number(START[-8:]))
    routine &= np.isin(word(_NEXT), [number(f'","{key}') for key in NEXT_KEYS])
    routine &= (data[last] == _BRACE) & (ends - starts > _HEAD) & (ends - starts <= LONGEST_LINE)
    return routine, [word(_MINUTE), word(_MINUTE + 8), word(_ZONE) >> np.uint64(24)]
