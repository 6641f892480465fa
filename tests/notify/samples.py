import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from sitcast.app.deliver import OutboxSender, channels_for
from sitcast.app.settings import Settings
from sitcast.notify.message import Message
from sitcast.store import outbox

HOSTILE = (
    "x\r\nBcc: spy@evil.example\r\n.\r\n<!channel> <https://evil.example|click> [a](http://evil.example) "
    "=?utf-8?q?=0D=0ABcc:_spy?= a|b\\ act=resolved \x1b[2J\u202e\x00\ud800"
)


def warning(**changes):
    return {
        "id": "4a2cf51f29",
        "site": "default",
        "kind": "surge",
        "level": "high",
        "opened": "2026-09-17T04:43:25+02:00",
        "resolved": None,
        "title": "Surge on 10.20.0.10",
        "where": "10.20.0.10",
        "summary": "Risk of 10.20.0.10/http reached 2,041 in one bucket.",
        "sensors": [],
        "host_count": 1,
        "source_count": 1,
        "hosts": [{"host": "10.20.0.10", "alerts": 678}],
        "signatures": [{"signature": "SQL injection", "alerts": 149}],
        "sources": [{"source": "2001:db8::7", "alerts": 226}],
        "measures": ["Isolate the host."],
        "url": "https://sitcast.test/warnings/4a2cf51f29",
    } | changes


def saying(text):
    """A warning with this in every place that a log can fill."""
    rows = {f"{key}s": [{key: text, "alerts": 1}] * 10 for key in ("host", "signature", "source")}
    return warning(title=text, where=text, summary=text, sensors=[text] * 10, kind="silence", **rows)


def message(about=None, event="opened"):
    about = about or warning()
    return Message(f"{about['id']}-{event}", event, datetime(2026, 9, 17, 3, tzinfo=UTC), about)


def channel(**written):
    return Settings(notify=[written]).notify[0]


class PostOffice:
    """An outbox and its sender, as the service holds them."""

    def __init__(self, folder, *channels):
        self.path = folder / "state.sqlite"
        self.configure(*channels)
        self.sender = OutboxSender(self.connect, lambda: self.settings)
        with closing(self.connect()) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {outbox.SCHEMA}")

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
