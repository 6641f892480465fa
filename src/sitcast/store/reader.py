"""Does the reading for an ingest in this process. A cluster can take its place."""

from collections import deque
from collections.abc import Generator, Iterator
from itertools import islice

from sitcast.readers import small_files
from sitcast.readers.small_files import SmallLog
from sitcast.store import portions, tables
from sitcast.store.cutting import Job
from sitcast.store.portions import Portion

Portions = Generator[Portion, None, None]


class Reader:
    largest_foreseen: float = small_files.LARGEST_FILE  # bytes, of the files that `expect` is to tell of

    def __init__(self) -> None:
        self._expected: Iterator[Job | None] = iter(())
        self.begun: set[tuple[str, str]] = set()  # the files whose turn has come, with news or without
        self._small: deque[Job] = deque()  # those that `_logs` will give
        self._logs: Iterator[SmallLog | None] = iter(())
        self._unforeseen = 0

    def expect(self, jobs: Iterator[Job | None]) -> None:
        """What will probably be asked for, in order. None stands for a file that will not."""
        self._expected = jobs

    def is_ready(self, patient: bool = False) -> bool:
        """Whether the next portion can be had at once. Waiting for it within a commit would hold up other writers."""
        return True

    def portions(self, job: Job, limit: int | None) -> Portions:
        log = self._small_log(job) if job.small else None
        read = portions.of_small(job, log) if log and (limit is None or len(log.content) <= limit) else None
        yield from read or portions.read_portions(job, limit)

    def _small_log(self, job: Job) -> SmallLog | None:
        while self._small and self._small[0].key in self.begun:
            foreseen, log = self._small.popleft(), next(self._logs)
            if foreseen.key == job.key:
                return log if foreseen.small == job.small else None
        self._unforeseen += 1
        # Looking ahead means recognising files twice, which pays only where several are new.
        if self._small or self._unforeseen < small_files.FEWEST_FILES:
            return None
        later = [each for each in islice(self._expected, small_files.MOST_FILES - 1) if each and each.small]
        self._small = deque(later)
        self._logs = small_files.read_each([(each.path, each.source) for each in (job, *later)])
        return next(self._logs)

    def pauses(self, compressed: bool) -> bool:
        """Whether `portions` goes on past its limit, and is to be kept for the next commit."""
        return compressed

    def whole(self, job: Job) -> tables.Whole:
        return tables.read_whole(job)
