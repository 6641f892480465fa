"""What su, sudo, login and the account tools report. These records are context, not alerts.

The wordings are those of sudo, Linux-PAM, util-linux and shadow-utils.
"""

import polars as pl

from sitcast.readers.records import Read, divide, label

PROGRAMS = r"^(?:.*/)?(?:sudo|su|login|useradd|usermod|userdel|gpasswd|passwd|chpasswd)(?:\(pam_unix\))?$"
_MESSAGE = pl.col("message")
_NAME = r"[^ '(),:;]{1,64}"
_ADMINISTRATORS = "(?:sudo|wheel|root|admin|docker)"
_SESSION = r"^(?:pam_unix\([a-z-]+:session\): )?session opened for user "
# For each program: the signature, and a pattern whose group is the user who acted or whose account changed.
# The first that matches stands.
_EVENTS = {
    "sudo": (
        ("sudo refused", rf"^ *({_NAME}) : (?:user NOT in sudoers|command not allowed|[0-9]+ incorrect password)"),
        ("sudo to root", rf"^ *({_NAME}) : (?:[A-Z]+=[^;]* ; )*?USER=root ; "),
        ("sudo to another user", rf"^ *({_NAME}) : (?:[A-Z]+=[^;]* ; )*?USER="),
    ),
    "su": (
        ("su to root", rf"^(?:Successful su for root by|\(to root\)) ({_NAME})"),
        ("su to another user", rf"^(?:Successful su for {_NAME} by|\(to {_NAME}\)) ({_NAME})"),
        ("su to root", rf"{_SESSION}root(?:\(uid=0\))? by ({_NAME}|\(uid=[0-9]+\))"),
        ("su to another user", rf"{_SESSION}[^ ]+ by ({_NAME}|\(uid=[0-9]+\))"),
    ),
    "login": (("Console login", rf"{_SESSION}({_NAME})"),),
    "useradd|usermod|userdel|gpasswd": (
        ("Account created with user id 0", rf"^new user: name=({_NAME}), (?:UID|uid)=0,"),
        ("Account created", rf"^new user: name=({_NAME}),"),
        ("Account made an administrator", rf"^add '({_NAME})' to group '{_ADMINISTRATORS}'"),
        ("Account made an administrator", rf"^user ({_NAME}) added by {_NAME} to group {_ADMINISTRATORS}$"),
        ("Account deleted", rf"^delete user [`']({_NAME})'"),
    ),
    "passwd|chpasswd": (("Password changed", rf"^(?:pam_unix\([a-z]+:chauthtok\): )?password changed for ({_NAME})"),),
}


def read(messages: pl.DataFrame) -> Read:
    program = pl.col("program").cast(pl.String).str.to_lowercase()
    users = [
        (signature, pl.when(program.str.contains(rf"(?:^|/)(?:{names})\b")).then(_MESSAGE).str.extract(pattern))
        for names, events in _EVENTS.items()
        for signature, pattern in events
    ]
    messages = messages.with_columns(user.alias(f"user_{number}") for number, (_, user) in enumerate(users))
    found = [(signature, pl.col(f"user_{number}")) for number, (signature, _) in enumerate(users)]
    messages = messages.with_columns(
        signature=pl.coalesce(pl.when(user.is_not_null()).then(label(signature)) for signature, user in found),
        # PAM gives only a number where the caller has no terminal.
        user=pl.coalesce(user for _, user in found).replace("(uid=0)", "root").str.strip_chars("()"),
    )
    events, others = divide(messages, pl.col("signature").is_not_null())
    return [events.drop("session").with_columns(context=True, host="sensor", target="sensor")], others
