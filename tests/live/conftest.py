import pytest
from live.stepped import Stepped


@pytest.fixture
def stepped(tmp_path):
    made = []

    def make(**options):
        made.append(Stepped(tmp_path / str(len(made)), **options))
        return made[-1]

    yield make
    for each in made:
        each.service.stop()
