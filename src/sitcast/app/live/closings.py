"""Tells each intrusion when people have closed it, so that later evidence can reopen it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sitcast.core.grid import micros
from sitcast.store.service import state
from sitcast.store.service.actions import CLOSING
from sitcast.warn.intrusions import Closing, IntrusionEpisode, after_closings
from sitcast.warn.state import Episode

_ACTIONS = """SELECT warning_id, time, action FROM actions
WHERE warning_id IN (SELECT value FROM json_each(?)) ORDER BY number"""


def with_closings(episodes: Sequence[Episode], stored: state.State) -> list[Episode]:
    closings = defaultdict(list)
    if ids := [each.id for each in episodes if each.kind == "intrusion"]:
        with stored.transaction() as db:
            for warning_id, time, action in db.execute(_ACTIONS, [json.dumps(ids)]):
                if action in CLOSING:
                    closings[warning_id].append(Closing(micros(datetime.fromisoformat(time)), action != "close"))
    return [
        after_closings(each, closings[each.id]) if isinstance(each, IntrusionEpisode) and each.id in closings else each
        for each in episodes
    ]
