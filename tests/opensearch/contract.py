"""What the source does on any cluster. It runs on the stand-in, and on a real OpenSearch in tests/servers."""

import json
import random
import shutil

import pytest
from opensearch.documents import DAY, HOUR, alerts, drain

from sitcast import SitcastError
from sitcast.app.live import pull
from sitcast.readers.opensearch import cluster as searches
from sitcast.readers.opensearch import slices
from sitcast.store import seen_documents


class Crash(BaseException):
    pass


class Notebook:
    """A store that keeps each document's id, and can crash on either side of its commit."""

    def __init__(self, folder):
        self.folder, self.ids, self.cursors, self.crash = folder, [], {}, lambda: None

    def cursor(self, stream):
        return self.cursors.get(stream)

    def append(self, lines, source, key=None, cursor=None):
        self.crash()
        self.ids += [json.loads(line)["id"] for line in lines.splitlines()]
        self.cursors[source.path] = cursor
        self.crash()


class Contract:
    @pytest.fixture
    def store(self, tmp_path):
        return Notebook(tmp_path)

    @pytest.fixture
    def small(self, monkeypatch):
        """Limits that a few hundred documents reach."""
        monkeypatch.setattr(searches, "PAGE", 30)
        monkeypatch.setattr(slices, "BATCH", 100)
        for name, limit in {"BATCH": 100, "MOST_A_CALL": 150, "BATCH_BYTES": 15_000}.items():
            monkeypatch.setattr(pull, name, limit)

    def test_tied_documents_arrive_once_and_the_cursor_stays_small(self, cluster, store, small):
        tied, more = alerts("a", [0] * 400), alerts("b", [0] * 3)
        for documents in (tied, {}, more):
            cluster.put(documents)
            drain(store, cluster)
        assert sorted(store.ids) == sorted(tied | more)
        assert len(store.cursor("opensearch:opensearch")) < 30

    def test_history_arrives_oldest_first(self, cluster, store, small):
        history = alerts("a", range(0, 400 * DAY, DAY // 2))
        cluster.put(history)
        drain(store, cluster)
        assert sorted(store.ids) == sorted(history)
        assert all(abs(int(name[1:]) - place) < slices.BATCH for place, name in enumerate(store.ids))

    def test_late_documents_arrive_even_after_one_from_the_future(self, cluster, store):
        first = alerts("a", [*range(0, HOUR, 7_001), 36_500 * DAY])
        late = alerts("b", [-400 * DAY, -1, 0, 7_001, HOUR // 2, HOUR])
        for documents in (first, late):
            cluster.put(documents)
            drain(store, cluster)
        assert sorted(store.ids) == sorted(first | late)

    def test_updates_copies_and_deletions_add_nothing(self, cluster, store):
        first = alerts("a", range(5))
        cluster.put(first)
        drain(store, cluster)
        cluster.put(first, index="reindexed")
        cluster.put(alerts("a", range(2), acknowledged=True))
        cluster.delete(["a3", "a4"])
        drain(store, cluster)
        cluster.put({"a4": first["a4"]} | alerts("b", [3]))
        drain(store, cluster)
        assert sorted(store.ids) == [*first, "b0"]
        served = cluster.served
        drain(store, cluster)
        assert cluster.served == served

    def test_one_id_in_two_indices_is_two_documents(self, cluster, store):
        cluster.put(alerts("a", [0], location="east"))
        cluster.put(alerts("a", [0], location="west"), index="b")
        drain(store, cluster)
        assert store.ids == ["a0", "a0"]

    def test_crashes_lose_and_double_nothing(self, cluster, store, small):
        chance, everything, crashes = random.Random(1), {}, 0

        def crash():
            if chance.random() < 0.25:
                raise Crash

        store.crash = crash
        for turn in "abcd":
            times = [chance.choice([0, chance.randrange(9_000), chance.randrange(3 * DAY)]) for _ in range(150)]
            everything |= alerts(turn, times)
            cluster.put(alerts(turn, times))
            while len(store.ids) < len(everything):
                try:
                    drain(store, cluster)
                    break
                except Crash:
                    crashes += 1
        assert crashes > 5
        assert sorted(store.ids) == sorted(everything)

    def test_what_is_fetched_follows_what_is_new(self, cluster, store):
        cluster.put(alerts("a", range(0, 6_000, 2)))
        drain(store, cluster)
        served = cluster.served
        cluster.put(alerts("b", [17, 3_001, *range(6_000, 6_050)]))
        drain(store, cluster)
        drain(store, cluster)
        assert len(store.ids) == 3_052
        assert cluster.served - served < 2 * 52

    def test_a_large_ledger_is_swept_rarely_but_recent_documents_come_at_once(self, cluster, store, monkeypatch):
        monkeypatch.setattr(pull, "SWEPT_A_MILLISECOND", 1e-9)
        cluster.put(alerts("a", [0]))
        drain(store, cluster)
        cluster.put(alerts("recent", [-HOUR // 10, 1]) | alerts("late", [-HOUR]))
        drain(store, cluster)
        assert store.ids == ["a0", "recent0", "recent1"]
        monkeypatch.setattr(pull, "LONGEST_SWEEP_PAUSE", 0)
        drain(store, cluster)
        assert store.ids[3:] == ["late0"]

    def test_forgotten_days_are_not_read_again(self, cluster, store, monkeypatch):
        monkeypatch.setattr(seen_documents, "KEPT", 2)
        cluster.put(alerts("a", range(0, 10 * DAY, DAY)))
        drain(store, cluster, late="3d")
        cluster.put(alerts("late", [6 * DAY]) | alerts("too late", [5 * DAY]))
        drain(store, cluster, late="3d")
        assert store.ids[10:] == ["late0"]

    def test_a_lost_ledger_doubles_nothing(self, cluster, store, caplog):
        cluster.put(alerts("a", range(5)))
        drain(store, cluster)
        shutil.rmtree(store.folder / "opensearch")
        cluster.put(alerts("b", [5]))
        drain(store, cluster)
        assert store.ids[5:] == ["b0"]
        assert "missing" in caplog.text

    def test_widening_the_query_and_since_adds_only_the_rest(self, cluster, store):
        cluster.put(alerts("a", [-DAY, 0], location="east") | alerts("b", [0], location="west"))
        drain(store, cluster, query="location:east", since="2025-03-03")
        assert store.ids == ["a1"]
        drain(store, cluster)
        assert store.ids == ["a1", "a0", "b0"]

    @pytest.mark.parametrize(
        ("change", "words"), [({"index": "none-*"}, "no index matches none-"), ({"time_field": "ts"}, "set time_field")]
    )
    def test_a_wrong_name_is_an_error_and_not_an_empty_source(self, cluster, store, change, words):
        cluster.put(alerts("a", [0]))
        with pytest.raises(SitcastError, match=words):
            drain(store, cluster, **change)
