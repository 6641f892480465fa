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
_JUDGED = 50_000  # bytes
_NEWLINE, _RETURN, _BRACE = b"\n\r}"


def skim(block: bytes) -> Skimmed | None:
    """Of the block's whole lines. None where that would gain little, or they are not as one Suricata writes them."""
    length = block.rfind(b"\n") + 1
    text = stringzilla.Str(block)[:length]
    lines, top = text.count(b"\n"), text[:_JUDGED]
    if length < _HEAD * max(lines, 1) or 2 * top.count(b'"event_type":"alert"') > top.count(b"\n") or b"\0" in block:
        return None
    # Suricata puts its sensor's name last.
    if text.contains(_HOST) and text.count(text[text.rfind(_HOST) :]) != lines:
        return None
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == _NEWLINE)
    alerts = np.fromiter(map(len, text.split(_ALERT, keepseparator=True)), np.intp).cumsum()[:-1]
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
    kept_text = b"".join(
        [view[start:end] for start, end in zip(starts[kept].tolist(), (ends[kept] + 1).tolist(), strict=True)]
    )
    return Skimmed(kept_text, kept, weights[kept], lines, length)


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
