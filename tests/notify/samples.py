import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from sitcast.app.config.settings import Settings
from sitcast.app.live.deliver import OutboxSender, channels_for
from sitcast.core.warning import SiteWarning
from sitcast.notify.message import Message
from sitcast.store.service import outbox
from sitcast.store.service.state import State

HOSTILE = (
    "x\r\nBcc: spy@evil.example\r\n.\r\n<!channel> <https://evil.example|click> [a](http://evil.example) "
    "=?utf-8?q?=0D=0ABcc:_spy?= a|b\\ act=resolved \x1b[2J\u202e\x00\ud800"
)


def signature(text):
    return {
        "signature": text,
        "rule": None,
        "category": None,
        "severity": "low",
        "risk": 1,
        "alerts": 149,
        "muted": 0,
        "share": 1,
    }


def warning(**changes):
    fields = {
        "id": "4a2cf51f29",
        "site": "default",
        "kind": "surge",
        "level": "high",
        "opened": "2026-09-17T04:43:25+02:00",
        "trigger": "spike",
        "since": "2026-09-17T04:00:00+02:00",
        "until": "2026-09-17T05:00:00+02:00",
        "title": "Surge on 10.20.0.10",
        "where": "10.20.0.10",
        "summary": "Risk of 10.20.0.10/http reached 2,041 in one bucket.",
        "sensors": [],
        "host_count": 1,
        "source_count": 1,
        "hosts": [{"host": "10.20.0.10", "risk": 2041, "alerts": 678}],
        "signatures": [signature("SQL injection")],
        "sources": [{"source": "2001:db8::7", "alerts": 226}],
        "measures": ["Isolate the host."],
        "url": "https://sitcast.test/warnings/4a2cf51f29",
    }
    return SiteWarning(**fields | changes)


def saying(text):
    """A warning with this in every place that a log can fill."""
    rows = {f"{key}s": [{key: text, "alerts": 1, "risk": 1}] * 10 for key in ("host", "source")}
    rows["signatures"] = [signature(text)] * 10
    return warning(title=text, where=text, summary=text, sensors=[text] * 10, kind="silence", **rows)


def message(about=None, event="opened"):
    about = about or warning()
    return Message(f"{about.id}-{event}", event, datetime(2026, 9, 17, 3, tzinfo=UTC), about)


def channel(**written):
    return Settings(notify=[written]).notify[0]


class PostOffice:
    """An outbox and its sender, as the service holds them."""

    def __init__(self, folder, *channels):
        self.path = folder / "state.sqlite"
        self.configure(*channels)
        self.sender = OutboxSender(self.connect, lambda: self.settings)
        State(folder).close()

    def configure(self, *channels):
        self.settings = Settings(notify=channels)

    def connect(self):
        db = sqlite3.connect(self.path, timeout=30)
        db.execute("PRAGMA synchronous = OFF")
        return db

    def post(self, event="opened", **changes):
        about = warning(**changes)
        with closing(self.connect()) as db, db:
            outbox.enqueue(db, channels_for(self.settings, about), event, about, datetime.now(UTC))
        self.sender.wake()

    def backlog(self):
        with closing(self.connect()) as db:
            return outbox.backlog(db)

    def is_empty(self):
        return not any(state.waiting for state in self.backlog().values())

    @contextmanager
    def open(self):
        stop, self.sender = threading.Event(), OutboxSender(self.connect, lambda: self.settings)
        thread = threading.Thread(target=self.sender.run, args=[stop])
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()
