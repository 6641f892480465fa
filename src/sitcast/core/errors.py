"""The one error, and the one Python warning, that users see."""


class SitcastError(ValueError):
    """Something that the user can put right. Commands print it without a traceback."""

    def __init__(self, message: str, file: object = None, line: int | None = None) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(place + message)


class SitcastWarning(UserWarning):
    """Something was assumed, or a series got a simpler forecast than was asked for."""


def unopened(error: OSError, file: object) -> SitcastError:
    missing = isinstance(error, FileNotFoundError)
    return SitcastError(
        "there is no such file or folder" if missing else f"it cannot be opened ({error.strerror})", file
    )


def missing_extra(extra: str) -> SitcastError:
    # By its name, pip would fetch whatever package a registry calls sitcast.
    return SitcastError(f"this needs the {extra} extra; in sitcast's source folder, run: pip install '.[{extra}]'")
