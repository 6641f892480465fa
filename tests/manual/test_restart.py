"""A real service process frees the addresses that it no longer needs."""

import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

from notify.receivers import eventually, free_port
from readers import samples as s

import sitcast

QUICK = """
from sitcast import cli
from sitcast.app.live import memory
from sitcast.web import server
memory.LEAST_GROWTH, server.MEMORY_CHECKS = 1000, 1
cli.main()
"""


def test_with_a_retention_the_service_restarts_in_place_when_addresses_pile_up(tmp_path):
    (log := tmp_path / "eve.json").touch()
    (tmp_path / "c.toml").write_text('[store]\nretention = "30d"\n')
    options = ["--store", "store", "--config", "c.toml", "--port", str(free_port()), "--model", "recent-quantiles"]
    said, start = tmp_path / "said", datetime.now(UTC) - timedelta(hours=1)
    with said.open("w") as output:
        server = subprocess.Popen([sys.executable, "-c", QUICK, "serve", log, *options], cwd=tmp_path, stderr=output)
    try:
        eventually(lambda: "Serving on" in said.read_text(), 120, 0.2)
        time.sleep(2)
        log.write_text("".join(s.eve(start, src_ip=f"198.18.{n >> 8}.{n & 255}") + "\n" for n in range(5000)))
        eventually(lambda: said.read_text().count("Serving on") == 2, 120, 0.2)
        assert (server.poll(), "Restarting" in said.read_text()) == (None, True)
    finally:
        server.terminate()
        server.wait()
    assert sitcast.inspect(store=tmp_path / "store")["alerts"] == 5000
