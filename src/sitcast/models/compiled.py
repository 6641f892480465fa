"""Numba, set up once for every loop that NumPy cannot vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Free to reorder sums, which lets loops use vector instructions, but still true to infinity and NaN.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def compiled(signature: str) -> Callable[[Function], Function]:
    """Compiles on import, or loads what an earlier run compiled."""

    def decorate(function: Function) -> Function:
        njit: Any = numba.njit
        try:
            return cast(Function, njit(signature, cache=True, **_OPTIONS)(function))
        except (RuntimeError, OSError):  # neither the installation nor the user's cache folder can be written
            return cast(Function, njit(signature, **_OPTIONS)(function))

    return decorate
