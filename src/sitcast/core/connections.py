"""Outbound connections: TLS is always verified, and no error holds a secret."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sitcast.core.errors import SitcastError

TIMEOUT = 10.0


class RemoteError(SitcastError):
    """Another server could not be reached, or said no."""

    retry_after = 0.0  # the seconds of quiet that it asked for
    final = False  # it took part of the message, and will never take the rest


_system_trust = cache(ssl.create_default_context)


def tls(ca_file: Path | None) -> ssl.SSLContext:
    if ca_file is None:
        return _system_trust()
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SitcastError(f"ca_file {ca_file} cannot be used: {reason}") from None
    # Python 3.13 began to refuse authorities without a key usage, which is what `openssl req -x509` makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


@contextmanager
def reaching(place: str, *faults: type[Exception]) -> Iterator[None]:
    """A library's errors can quote a URL or a header, so only the system's own words are passed on."""
    expected: tuple[type[Exception], ...] = (OSError, UnicodeError, *faults)
    try:
        yield
    except expected as error:
        raise RemoteError(f"{place}: {_reason(error)}") from None


def _reason(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "use a name that it lists" if "mismatch" in cause.verify_message else "is ca_file right?"
            return f"its certificate is not trusted ({cause.verify_message.rstrip('.')}); {advice}"
        if isinstance(cause, TimeoutError):
            return "no answer in time"
        if isinstance(cause, ssl.SSLError):
            return f"TLS failed ({cause.reason}); does this port speak TLS?"
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return f"the exchange failed ({type(error).__name__})"
