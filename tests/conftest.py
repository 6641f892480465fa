from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Public logs and series, kept beside the checkout because their licences keep them out of it."""
    if not SHARED.is_dir():
        pytest.skip("no ../shared folder")
    return SHARED


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs a command in this process; returns its exit code, standard output and standard error."""
    from sitcast.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sitcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code or 0, *capfd.readouterr())

    return run
