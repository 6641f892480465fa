"""Finds, starts and stops the programs that .ci/install-servers installed."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from notify.receivers import eventually


def installed(name):
    path = Path(os.environ.get("SITCAST_SERVERS", "/opt/sitcast-servers")) / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop(f"{path} is missing; run .ci/install-servers")
    return path


def answers(url):
    def ready():
        with suppress(httpx.HTTPError):
            return httpx.get(url, trust_env=False).is_success

    return ready


@contextmanager
def running(command, folder, ready, **options):
    log = folder / "output.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, process_group=0, **options)
    try:
        eventually(lambda: server.poll() is not None or ready(), seconds=240, every=0.2)
        assert server.poll() is None, log.read_text()[-3000:]
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
