"""Does the reading for an ingest in this process. A cluster can take its place."""

from sitcast.readers import small_files


class LocalReader(small_files.Reader):
    largest_expected: float = small_files.LARGEST_FILE  # bytes, of the files that `expect` is to be told of
    reads_past_limit = False  # whether `read` ignores its limit, so that its batches are kept for the next commit

    def is_ready(self, patient: bool = False) -> bool:
        """Whether the next batch can be had at once. Waiting for it within a commit would hold up other writers."""
        return True
