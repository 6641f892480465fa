import pytest
from store.checks import FollowedStore


@pytest.fixture
def store(tmp_path):
    with FollowedStore(tmp_path / "store", create=True) as opened:
        yield opened


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"
