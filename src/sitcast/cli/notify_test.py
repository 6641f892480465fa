"""`sitcast notify-test`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from sitcast.core.text import printable


def notify_test(
    config: Annotated[Path, Option(metavar="FILE", help="A TOML file with [[notify]] sections.")],
    channel: Annotated[str | None, Option(metavar="NAME", help="Only this channel. Default: all.")] = None,
) -> None:
    """Send a test message to each notification channel.

    Example: sitcast notify-test --config sitcast.toml --channel slack
    """
    from sitcast.app.notify_test import notify_test

    errors = notify_test(config, channel)
    for name, error in errors.items():
        print(printable(f"{name}: failed: {error}" if error else f"{name}: sent"))
    if any(errors.values()):
        raise Exit(1)
