"""A store that the first release wrote opens whole, and its service goes on.

released/format-1.tar.gz holds that store, its made-up logs, and what that release's `inspect` said of it. fast.log ends
within a line, auth.log has an open connection and a run of failures, and ids.json has three of fast.log's alerts. There
are also a posted batch, an OpenSearch ledger, and two open warnings whose messages wait; one is acknowledged.
"""

import tarfile
from pathlib import Path

import pytest
from live.stepped import NOW, Stepped
from made_sites import at


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parent / "released/format-1.tar.gz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture
def service(released, tmp_path):
    stepped = Stepped(tmp_path / "new")
    stepped.logs, stepped.paths, stepped.store = released / "logs", [released / "logs"], released / "store"
    stepped.wall = at(NOW + 1)
    stepped.restart()
    yield stepped
    stepped.service.stop()


def test_warnings_and_waiting_messages_survive_and_nothing_pages_again(service):
    for _ in range(3):
        service.step(seconds=70)
    with service.service.state.transaction() as db:
        waiting = db.execute("SELECT warning_id FROM outbox WHERE event = 'opened' AND sent IS NULL").fetchall()
    assert waiting == [("be2bf8bfd2",), ("2b2d4d9138",)]
    (acknowledged,) = service.service.warnings(warning_id="2b2d4d9138")
    assert "Blocked at the firewall." in str(acknowledged)
