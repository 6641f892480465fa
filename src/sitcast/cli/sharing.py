"""Lets several commands share one list of arguments."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Any

Command = Callable[..., None]


def with_arguments(gather: Callable[..., dict[str, Any]], command: Command) -> Command:
    """Adds the arguments of `gather` to a command, whose first parameter receives what `gather` returns.

    One that the command declares itself is left to it.
    """
    _, *own = signature(command).parameters.values()
    shared = [each for each in signature(gather).parameters.values() if each.name not in {mine.name for mine in own}]

    @wraps(command)
    def run(**arguments: Any) -> None:
        gathered = gather(**{each.name: arguments.pop(each.name) for each in shared})
        command(gathered, **arguments)

    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
