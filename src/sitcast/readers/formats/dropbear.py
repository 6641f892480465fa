"""The dropbear SSH server's messages, as the steps that `sshd` gives, from its svr-auth*.c and svr-session.c.

Dropbear logs only the names of accounts that exist, so no text in these messages is the client's.
"""

import polars as pl

from sitcast.readers import fields
from sitcast.readers.formats import sshd
from sitcast.readers.records import Read, divide, label

_MESSAGE = pl.col("message")
_UNKNOWN_USER = "[Ll]ogin attempt for nonexistent user"
_WITH_KEY = "[Pp]ubkey auth succeeded for '"
_STEPS = {
    "connect": "[Cc]hild connection from ",
    "try": f"[Bb]ad (?:PAM )?password attempt for '|{_UNKNOWN_USER}",
    "key": "[Pp]ubkey auth bad signature for '",
    "accepted": f"(?:(?:PAM p|P|p)assword auth succeeded for '|Auth succeeded with blank password for '|{_WITH_KEY})",
    "close": r"[Ee]xit before auth(?: from <[^ ]+>:)? \(user '",
}
MARK = f"^(?:{'|'.join(_STEPS.values())})"
_CLIENT = r" from <?\[?(?<source>[0-9a-fA-F:.]+)(?:%[^ :\]]+)?\]?:(?<source_port>[0-9]+)(?:>|$)"


def read(messages: pl.DataFrame) -> Read:
    messages = messages.with_columns(format=label("dropbear"))
    partial = _MESSAGE.str.ends_with("extra auth required")
    steps, others = divide(messages, _MESSAGE.str.contains(MARK) & ~partial)
    steps = steps.with_columns(
        _MESSAGE.str.extract_groups(_CLIENT).struct.unnest(),
        step=pl.coalesce(pl.when(_MESSAGE.str.contains(f"^(?:{start})")).then(label(s)) for s, start in _STEPS.items()),
        user=_MESSAGE.str.extract("'([^']*)'").str.head(fields.LONGEST_USER),
    )
    kind = sshd.login_kind(
        accepted=pl.col("step") == "accepted",
        with_password=~_MESSAGE.str.contains(f"^{_WITH_KEY}"),
        unknown_user=_MESSAGE.str.contains(f"^{_UNKNOWN_USER}"),
    )
    # Some versions give no address for an unknown user, or at the exit.
    cut = pl.col("source").is_null() & (pl.col("step") != "close") & ~_MESSAGE.str.contains(f"^{_UNKNOWN_USER}$")
    problem = pl.when(cut).then(label("the dropbear message is cut short before its address"))
    return [steps.with_columns(problem=problem, **kind, **sshd.LOGIN_FIELDS)], others
