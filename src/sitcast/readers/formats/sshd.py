"""OpenSSH's messages, as steps of a connection. `logins` counts the attempts in them.

The wordings are those of auth.c, auth-pam.c, packet.c and sshd.c. The client chooses the user name, which may hold
anything, so the address is taken from the end of the line. `_before_details` has the exceptions.
"""

import polars as pl

from sitcast.core.alerts import ACTION, END, SEVERITY
from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, divide, label

_MESSAGE = pl.col("message")
_INVALID_USER = "SSH login as an invalid user"
_OPENING = (
    r"^(?:Failed [^ ]+ for (?:(?:invalid|illegal) user )?|Accepted (?:[^ ]+ for )?|(?:Invalid|Illegal) user |User "
    r"|error: (?:PAM: [Aa]uthentication (?:failure|error)|PAM: User not known[a-z ]*"
    r"|maximum authentication attempts exceeded) for (?:(?:invalid|illegal) user )?"
    r"|(?:Connection (?:closed|reset) by|Disconnected from|Disconnecting) (?:authenticating|invalid) user )"
)
_PENALTY = r"^drop connection #[0-9]+ from \[(?<source>[^\] ]+)\]:(?<source_port>[0-9]+) on [^ ]+ penalty"
_PENALTIES_NOT_LOGGED = r"^PerSourcePenalties logging rate-limited: additional (?<count>[1-9][0-9]{0,5}) connections"
_PENALTIES = r"^(?:drop connection #.* penalty|PerSourcePenalties logging rate-limited: additional [1-9][0-9]{0,5} )"
MARK = (
    r"^(?:(?:Failed|Accepted) [^ ]+ for .* from [^ ]+ port [0-9]+ ssh2"
    r"|(?:Invalid|Illegal) user .* from [^ ]+ port [0-9]+$"
    r"|error: (?:PAM: |maximum authentication attempts).* for .* from |User [^ ]+ from [^ ]+ not allowed because "
    rf"|(?:Connection (?:closed|reset) by|Disconnected from|Disconnecting) (?:authenticating|invalid) user )"
    rf"|{_PENALTIES}"
)
LOGIN_FIELDS = {
    "host": pl.col("sensor"),
    "target": pl.col("sensor"),
    "protocol": label("tcp"),
    "service": label("ssh"),
    "severity": pl.lit("low", SEVERITY),
    "server": pl.lit("target", END),
    "victim": pl.lit("target", END),
}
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
_ENDING = r" [^ ]+ port [0-9]+(?: ssh2?)?(?: \[preauth\])?$| from [^ ]+(?: not allowed because [A-Za-z' ]+)?$"
_WITH_DETAILS = "^(?:Accepted|Disconnecting|Failed (?:publickey|hostbased|gssapi))"
_BEFORE_DETAILS = r" [^ ]+ port [0-9]+(?: ssh2?)?(?:: |(?: \[preauth\])?$)"


def read(messages: pl.DataFrame) -> Read:
    messages = messages.with_columns(opening=_MESSAGE.str.extract(_OPENING, 0), format=label("sshd"))
    steps, others = divide(messages, pl.col("opening").is_not_null())
    penalties, others = divide(others, _MESSAGE.str.contains(_PENALTIES))
    steps = steps.with_columns(*per_value(steps["opening"], _openings), ending=_MESSAGE.str.extract(_ENDING, 0))
    detailed, steps = divide(steps.with_columns(in_doubt=False), pl.col("has_details") | pl.col("ending").is_null())
    if detailed.height:
        steps = pl.concat([steps, _before_details(detailed)])
    ending = pl.col("ending")
    steps = steps.with_columns(origin=ending.str.strip_prefix(" from").str.slice(1).str.split_exact(" ", 2))
    origin = pl.col("origin").struct
    steps = steps.with_columns(
        source=pl.when(~pl.col("in_doubt")).then(origin.field("field_0")),
        source_port=pl.when(~pl.col("in_doubt")).then(origin.field("field_2").str.strip_suffix(":")),
        user=_user(),
    )
    # "User child is on pid 7" and the like are no refusals.
    idle, steps = divide(steps, (pl.col("opening") == "User ") & ending.is_null())
    cut = pl.when(ending.is_null()).then(label("the sshd message is cut short before its address"))
    parts = [steps.with_columns(problem=cut), *([_penalties(penalties)] if penalties.height else [])]
    return [part.with_columns(**LOGIN_FIELDS) for part in parts], pl.concat([others, idle.select(others.columns)])


def _before_details(steps: pl.DataFrame) -> pl.DataFrame:
    """Finds the "ending" where a colon and details follow the address, such as a certificate's id or a service's name.

    The client chooses those too. With several addresses that fit, the first is right if the account exists, since its
    name is then not the client's invention. Otherwise the line names no source.
    """
    several = _MESSAGE.str.count_matches(_BEFORE_DETAILS) > 1
    return steps.with_columns(
        ending=pl.coalesce(_MESSAGE.str.extract(_BEFORE_DETAILS + ".*", 0), "ending"),
        in_doubt=several & (pl.col("signature") == _INVALID_USER),
    )


def _penalties(messages: pl.DataFrame) -> pl.DataFrame:
    """OpenSSH 9.8 and later turns a guesser away before it can try, and then logs only this."""
    unlogged = _MESSAGE.str.extract(_PENALTIES_NOT_LOGGED).cast(pl.UInt32)
    return messages.with_columns(
        _MESSAGE.str.extract_groups(_PENALTY).struct.unnest(),
        alert=True,
        count=unlogged.fill_null(pl.col("count")),
        signature=label("SSH connection dropped for earlier failures"),
        category=label("Ban"),
        action=pl.lit("blocked", ACTION),
    )


def _user() -> pl.Expr:
    """What stands between the opening and the address."""
    start = pl.col("opening").str.len_bytes()
    length = (_MESSAGE.str.len_bytes().cast(pl.Int64) - start - pl.col("ending").str.len_bytes()).clip(0)
    name = _MESSAGE.cast(pl.Binary).bin.slice(start, length).cast(pl.String, strict=False)
    return name.str.strip_suffix(" from").str.head(fields.LONGEST_USER)


def _openings(distinct: pl.DataFrame) -> pl.DataFrame:
    opening = pl.col("value")
    kind = login_kind(
        accepted=opening.str.starts_with("Accepted"),
        with_password=opening.str.contains("^Accepted (?:password|keyboard-interactive|none)"),
        unknown_user=opening.str.contains("(?i)(?:invalid|illegal) user|^User "),
    )
    return distinct.select(
        step=pl.coalesce(pl.when(opening.str.contains(start)).then(label(step)) for start, step in _STEPS.items()),
        has_details=opening.str.contains(_WITH_DETAILS),
        **kind,
    )


def login_kind(*, accepted: pl.Expr, with_password: pl.Expr, unknown_user: pl.Expr) -> dict[str, pl.Expr]:
    """The signature and category of a step, and whether it is kept as context."""
    signature = (
        pl.when(accepted & with_password)
        .then(label("SSH login with a password"))
        .when(accepted)
        .then(label("SSH login with a key"))
        .when(unknown_user)
        .then(label(_INVALID_USER))
        .otherwise(label("SSH login failed"))
    )
    category = pl.when(accepted).then(label("Login")).otherwise(label(fields.FAILED_LOGIN))
    return {"signature": signature, "category": category, "context": accepted}
