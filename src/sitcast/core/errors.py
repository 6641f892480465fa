"""The one error, and the one Python warning, that users see."""

from collections.abc import Iterable

NO_SUCH_FILE = "there is no such file or folder"


class SitcastError(ValueError):
    """Something that the user can put right. Commands print it without a traceback."""

    def __init__(self, message: str, file: object = None, line: int | None = None) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(place + message)


class SitcastWarning(UserWarning):
    """Something was assumed, or a series got a simpler forecast than was asked for."""


def cannot_open(error: OSError) -> str:
    return f"it cannot be opened ({error.strerror})"


def unopened(error: OSError, file: object) -> SitcastError:
    return SitcastError(NO_SUCH_FILE if isinstance(error, FileNotFoundError) else cannot_open(error), file)


def none_readable(reasons: Iterable[tuple[str, str | None]]) -> SitcastError:
    """From each file's name, and why it was not read."""
    listed = [f"{file}: {reason}" for file, reason in reasons]
    return SitcastError(listed[0] if len(listed) == 1 else "no file could be read. " + "; ".join(listed[:5]))


def missing_extra(extra: str) -> SitcastError:
    # By its name, pip would fetch whatever package a registry calls sitcast.
    return SitcastError(f"this needs the {extra} extra; in sitcast's source folder, run: pip install '.[{extra}]'")
