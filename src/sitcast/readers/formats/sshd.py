"""OpenSSH's messages, as steps of a connection. `logins` counts the attempts in them.

The wordings are those of auth.c, auth-pam.c and packet.c. The client chooses the user name, which may hold anything,
so the address is always taken from the end of the line.
"""

import polars as pl

from sitcast.core.alerts import END, SEVERITY
from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, divide, label

_MESSAGE = pl.col("message")
_OPENING = (
    r"^(?:Failed [^ ]+ for (?:(?:invalid|illegal) user )?|Accepted (?:[^ ]+ for )?|(?:Invalid|Illegal) user |User "
    r"|error: (?:PAM: Authentication failure|PAM: User not known[a-z ]*|maximum authentication attempts exceeded) for "
    r"(?:(?:invalid|illegal) user )?"
    r"|(?:Connection (?:closed|reset) by|Disconnected from|Disconnecting) (?:authenticating|invalid) user )"
)
_STEPS = {
    "^Failed none": "probe",
    "^Failed keyboard-interactive": "prompt",
    "^Failed publickey": "key",
    "^Failed": "try",
    "^error: PAM": "pam",
    "^error: maximum": "limit",
    "^(?:Invalid|Illegal|User)": "start",
    "^Accepted": "accepted",
    "^(?:Connection|Disconnect)": "close",
}
# What may follow the address. A key's fingerprint holds no spaces; a certificate's description does, and has no port.
_ENDING = (
    r" [^ ]+ port [0-9]+(?: ssh2?)?(?:: [^ ]+ [^ ]+|: Too many authentication failures)?(?: \[preauth\])?$"
    r"| from [^ ]+(?: not allowed because [A-Za-z' ]+)?$"
)


def read(messages: pl.DataFrame) -> Read:
    messages = messages.with_columns(opening=_MESSAGE.str.extract(_OPENING, 0), format=label("sshd"))
    steps, others = divide(messages, pl.col("opening").is_not_null())
    steps = steps.with_columns(ending=_MESSAGE.str.extract(_ENDING, 0))
    if steps["ending"].has_nulls():
        last_port = pl.when(pl.col("ending").is_null()).then(_MESSAGE).str.extract(r"^.*( [^ ]+ port [0-9]+)[ :]")
        steps = steps.with_columns(pl.col("ending").fill_null(last_port))
    ending = pl.col("ending")
    steps = steps.with_columns(
        *per_value(steps["opening"], _openings),
        origin=ending.str.strip_prefix(" from").str.slice(1).str.split_exact(" ", 2),
    )
    origin = pl.col("origin").struct
    steps = steps.with_columns(
        source=origin.field("field_0"),
        source_port=origin.field("field_2").str.strip_suffix(":"),
        user=_user(),
    )
    # "User child is on pid 7" and the like are no refusals.
    idle, steps = divide(steps, (pl.col("opening") == "User ") & ending.is_null())
    records = steps.with_columns(
        problem=pl.when(ending.is_null()).then(label("the sshd message is cut short before its address")),
        host="sensor",
        target="sensor",
        protocol=label("tcp"),
        service=label("ssh"),
        severity=pl.lit("low", SEVERITY),
        server=pl.lit("target", END),
        victim=pl.lit("target", END),
    )
    return [records], pl.concat([others, idle.select(others.columns)])


def _user() -> pl.Expr:
    """What stands between the opening and the address."""
    start = pl.col("opening").str.len_bytes()
    length = (_MESSAGE.str.len_bytes().cast(pl.Int64) - start - pl.col("ending").str.len_bytes()).clip(0)
    name = _MESSAGE.cast(pl.Binary).bin.slice(start, length).cast(pl.String, strict=False)
    return name.str.strip_suffix(" from").str.head(fields.LONGEST_USER)


def _openings(distinct: pl.DataFrame) -> pl.DataFrame:
    opening = pl.col("value")
    unknown = opening.str.contains("(?i)(?:invalid|illegal) user|^User ")
    accepted = opening.str.starts_with("Accepted")
    return distinct.select(
        step=pl.coalesce(pl.when(opening.str.contains(start)).then(label(step)) for start, step in _STEPS.items()),
        signature=pl.when(opening.str.contains("^Accepted (?:password|keyboard-interactive|none)"))
        .then(label("SSH login with a password"))
        .when(accepted)
        .then(label("SSH login with a key"))
        .when(unknown)
        .then(label("SSH login as an invalid user"))
        .otherwise(label("SSH login failed")),
        context=accepted,
        category=pl.when(accepted).then(label("Login")).otherwise(label(fields.FAILED_LOGIN)),
    )
