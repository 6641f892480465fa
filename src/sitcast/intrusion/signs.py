"""Picks out the alerts and context records that may be evidence, and gathers their repeats.

A *sign* stands for the alike records of one host within ten minutes. It is judged at its first record, so that no
later one can change what was known by then.
"""

from typing import NamedTuple

import polars as pl

from sitcast.classify import kinds
from sitcast.classify.kinds import Kind
from sitcast.classify.rules import MEANING, RULE, classify
from sitcast.core.grid import DAY, MICROSECOND, MINUTE, from_micros
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.assessment import Assessment, prepare
from sitcast.risk.assets import host_names
from sitcast.risk.cells import ROWS_AT_ONCE
from sitcast.risk.charge import DIRECTION, UNASSIGNED

SLOT = 10 * MINUTE // MICROSECOND
ENTRIES = (kinds.EXPLOIT, kinds.ODD_REQUEST)
LOGINS = (kinds.LOGIN, kinds.KEY_LOGIN, kinds.PASSWORD_LOGIN, kinds.GUESSED_LOGIN)
_GUESSING_MEMORY = DAY // MICROSECOND
_TIME, _OUTCOME = pl.col("time"), pl.col("outcome")


class Sign(NamedTuple):
    """Times are microseconds since 1970."""

    time: int
    last: int
    host: str
    kind: str
    stage: str | None
    outcome: str
    signature: str
    rule: str | None
    direction: str
    peer: str | None
    user: str | None
    alerts: int  # or context records
    # For a login: its source's failures at the site in the day before.
    failures: int = 0
    failing_since: int = 0
    other_users: int = 0  # how many other names those were for
    last_failures: int = 0  # for this name, in the last ten minutes
    usual: bool = False  # for this host, or for the site


_TEXTS = ("host", "signature", "rule", "peer", "user")
_GUESSES = ("failures", "failing_since", "other_users", "last_failures")
SIGN_SCHEMA = pl.Schema(
    dict.fromkeys(Sign._fields[:-1], pl.Int64())
    | dict.fromkeys(_TEXTS, pl.Categorical())
    | {name: MEANING[name] for name in ("kind", "stage", "outcome")}
    | {"direction": DIRECTION}
)
REPEAT_SCHEMA = pl.Schema({name: dtype for name, dtype in SIGN_SCHEMA.items() if name not in _GUESSES})


def is_kind(*wanted: Kind) -> pl.Expr:
    return among(pl.col("kind"), pl.Series([kind.name for kind in wanted]))


def repeats_since(site: Assessment, start: int, by_minute_from: int) -> pl.DataFrame:
    """The records that may be evidence, gathered by slot and, from the start of a later slot, by minute."""
    records = pl.concat([site.source, site.context]).filter(from_micros(start) <= _TIME)
    wanted = _OUTCOME.is_in(["success", "weak sign", "hint"]) | is_kind(*ENTRIES, *LOGINS)
    meanings = classify(records, site.site.evidence).filter(wanted)
    if meanings.is_empty():
        return REPEAT_SCHEMA.to_frame()
    records = records.filter(among(pl.col("signature"), meanings["signature"]))
    span = pl.when(by_minute_from <= _TIME).then(MINUTE // MICROSECOND).otherwise(SLOT)
    batches = records.collect_batches(chunk_size=ROWS_AT_ONCE, engine="streaming")
    gathered = (_gathered(_evidence(site, batch.lazy(), meanings).collect(), span) for batch in batches if batch.height)
    return pl.concat([REPEAT_SCHEMA.to_frame(), *gathered])


def signs_of(site: Assessment, repeats: pl.DataFrame) -> pl.DataFrame:
    """SIGN_SCHEMA in order of time, from the repeats of whole slots."""
    if repeats.is_empty():
        return SIGN_SCHEMA.to_frame()
    signs = _with_guesses(site, _gathered(repeats, pl.lit(SLOT)))
    names = host_names(Addresses(signs.filter(direction="internal")["peer"]), site.site).cast(pl.Categorical)
    signs = signs.join(names, left_on="peer", right_on="alias", how="left").with_columns(
        peer=pl.coalesce("name", "peer")
    )
    # Within one time stamp, the way in comes first, and then the strongest sign.
    order = "time", ~is_kind(*ENTRIES, *LOGINS), "outcome", pl.col(*_TEXTS, "kind", "direction").cast(pl.String)
    return signs.select(SIGN_SCHEMA.names()).cast(SIGN_SCHEMA).sort(order)


def _evidence(site: Assessment, records: pl.LazyFrame, meanings: pl.DataFrame) -> pl.LazyFrame:
    """The records whose direction fits their meaning. A probe for a backdoor is no backdoor."""
    source, target, host = pl.col("source"), pl.col("target"), pl.col("host")
    is_end = source.is_not_null() & target.is_not_null() & ((host == source) | (host == target))
    is_packet = pl.when(host.is_null()).then(source.is_not_null() | target.is_not_null()).otherwise(is_end)
    records = records.with_columns(is_packet=is_packet).join(meanings.lazy(), on=RULE, nulls_equal=True)
    sent, client, about, success = pl.col("at_source"), pl.col("client"), pl.col("about"), _OUTCOME == "success"
    fits = (
        pl.when(~pl.col("is_packet"))
        .then(True)
        .when(about == "sender")
        .then(sent)
        .when(about == "receiver")
        .then(~sent & ~(is_kind(*ENTRIES) & client.fill_null(False)))
        .otherwise(client.fill_null(sent) | (success & sent))
    )
    # Malware whose call home is blocked is still running.
    worked = (pl.col("action") != "blocked") | (success & sent)
    # Ports alone say who the client is, and a scanner can choose its own.
    only_received = success & pl.col("is_packet") & ~sent & (about == "client")
    unsure = only_received & (is_kind(kinds.MALWARE) | pl.col("protocol").ne_missing("tcp"))
    # A service may only be echoing a probe, and a scanner imitates malware towards its neighbours.
    unsure |= success & sent & (about == "client") & (pl.col("source_port") < 1024) & ~client
    unsure |= success & is_kind(kinds.MALWARE) & (pl.col("direction") == "internal")
    # A resolver asks for others, so all that it can show is one kind of weak sign.
    is_dns = pl.when(sent).then("target_port").otherwise("source_port") == 53
    is_lookup = is_dns & (is_kind(kinds.MALWARE, kinds.TROJAN) | ((_OUTCOME == "weak sign") & (about == "client")))
    unsure |= is_lookup
    time = _TIME.dt.epoch("us")
    return (
        prepare(records, site.site, site.home)[0]
        .filter(fits, worked, ~pl.col("muted"), host != UNASSIGNED)
        .select(
            *_TEXTS,
            "stage",
            "direction",
            kind=pl.when(is_lookup).then(pl.lit(kinds.MALWARE_LOOKUP.name, MEANING["kind"])).otherwise("kind"),
            outcome=pl.when(unsure.fill_null(False)).then(pl.lit("weak sign", MEANING["outcome"])).otherwise(_OUTCOME),
            time=time,
            last=time,
            alerts=pl.col("count").cast(pl.Int64).clip(1),
        )
    )


def _gathered(rows: pl.DataFrame, span: pl.Expr) -> pl.DataFrame:
    """Attempts and hints come from countless peers, so only the first peer of those is kept."""
    apart = pl.when(~_OUTCOME.is_in(["attempt", "hint"]) | (pl.col("direction") == "internal")).then("peer")
    keys = "host", "signature", "rule", "user", "kind", "stage", "outcome", "direction"
    groups = rows.sort("time", pl.col("peer").cast(pl.String)).group_by(*keys, slot=_TIME // span * span, apart=apart)
    gathered = groups.agg(pl.col("time", "peer").first(), pl.col("last").max(), pl.col("alerts").sum())
    return gathered.select(REPEAT_SCHEMA.names()).cast(REPEAT_SCHEMA)


def _with_guesses(site: Assessment, signs: pl.DataFrame) -> pl.DataFrame:
    """Counts the failures before each source's first password login, and before each that may follow guessing."""
    signs = signs.with_row_index()
    # Inside a Windows domain, a stale password fails over and over without anyone guessing.
    from_outside = is_kind(kinds.LOGIN) & (pl.col("direction") == "inbound")
    logins = signs.filter(is_kind(kinds.PASSWORD_LOGIN, kinds.GUESSED_LOGIN) | from_outside).drop_nulls("peer")
    unchecked = is_kind(kinds.PASSWORD_LOGIN) & pl.col("rule").is_not_null()  # sshd's reader marks guessing itself
    logins = logins.filter(is_kind(kinds.GUESSED_LOGIN) | unchecked | (_TIME.min().over("host", "peer") == _TIME))
    if logins.is_empty():
        return signs.with_columns(**dict.fromkeys(_GUESSES, 0))
    start = from_micros(logins.select(_TIME.min()).item() - _GUESSING_MEMORY)
    alerts = site.source.filter(start <= _TIME, among(pl.col("source"), logins["peer"]))
    failed = classify(alerts, site.site.evidence).filter(is_kind(kinds.FAILED_LOGIN, kinds.DECOY))["signature"]
    # A host agent reports a failed SSH login twice: as sshd logs it, and as PAM does.
    repeated = among(pl.col("signature"), failed.filter(failed.cast(pl.String).str.starts_with("PAM: ")))
    repeated &= pl.col("service").eq_missing("ssh")
    failures = alerts.filter(among(pl.col("signature"), failed), ~repeated).select(
        peer="source", tried="user", at=_TIME.dt.epoch("us"), count=pl.col("count").cast(pl.Int64)
    )
    # Joining by the day too keeps a source that always fails from meeting each of its logins.
    days = pl.concat(logins.with_columns(day=_TIME // _GUESSING_MEMORY - back) for back in (0, 1))
    pairs = failures.with_columns(day=pl.col("at") // _GUESSING_MEMORY).join(days.lazy(), on=["peer", "day"])
    age, same_user = _TIME - pl.col("at"), pl.col("tried") == pl.col("user")
    guesses = (
        pairs.filter(age.is_between(0, _GUESSING_MEMORY))
        .group_by("index")
        .agg(
            failures=pl.col("count").sum(),
            failing_since=pl.col("at").min(),
            other_users=pl.col("tried").filter(~same_user).n_unique(),
            last_failures=pl.col("count").filter(same_user, age <= SLOT).sum(),
        )
    )
    return signs.join(guesses.collect(), on="index", how="left").with_columns(pl.col(_GUESSES).fill_null(0))
