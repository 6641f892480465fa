"""Tells a break-in from a host's ordinary logins, and an intruder's use of privilege from an administrator's."""

import re
from collections import defaultdict
from dataclasses import dataclass

from sitcast.classify import kinds
from sitcast.core import phrases
from sitcast.core.grid import DAY, HOUR, MICROSECOND, WEEK
from sitcast.intrusion.signs import SLOT, Sign

# Anyone mistypes a password a few times. A guesser tries more often, tries other names, or is quicker than a hand.
FEW_FAILURES, MANY_FAILURES, MANY_NAMES, QUICK = 5, 10, 2, 20_000_000
FLOOD_OF_FAILURES = 50  # in ten minutes, from a source that has logged in before
STRANGERS, STRANGERS_WITHIN = 5, 2 * WEEK // MICROSECOND
MANY_SESSIONS = 5  # at a first visit, as a scanner opens them
_HOUR, _WORKING_DAY, _SESSION = (span // MICROSECOND for span in (HOUR, 12 * HOUR, WEEK))
_WEB_ACCOUNT = re.compile(r"www-data|www|wwwrun|apache2?|httpd?|nginx|tomcat[0-9]*|jboss|nobody|uid=(?:33|48)")


@dataclass
class _Visitor:
    """One outside network's password logins to one account."""

    first: Sign
    last: int

    @property
    def came_back(self) -> bool:
        return self.last - self.first.time > _HOUR


class LoginHistory:
    """One host's. Each method takes the next sign, and gives it back with the outcome that it has here."""

    def __init__(self) -> None:
        self._first: int | None = None
        self._last: dict[str | None, int] = {}  # by user; None for anyone
        self._su_is_habit = False  # whether su has followed a login at once
        self._visitors: dict[str, dict[str, _Visitor]] = defaultdict(dict)
        self._intruders: set[str | None] = set()
        self._intruder_login: Sign | None = None  # the latest
        self.reasons: dict[Sign, str] = {}  # why a sign is a success

    def login(self, sign: Sign) -> list[Sign]:
        """A success comes with the earlier signs that show it."""
        self._first = self._first or sign.time
        if sign.peer in self._intruders:
            found = [sign._replace(kind="another login by the intruder", outcome="success")]
        else:
            found = self._guessed(sign) or self._strangers(sign)
        if found:
            self._intruders |= {each.peer for each in found if each.peer}
            self._intruder_login = sign
            return found
        if _follows_wrong_passwords(sign) and not sign.usual:
            return [sign._replace(kind=kinds.GUESSED_LOGIN.name, outcome="weak sign")]
        self._last[None] = self._last[sign.user] = sign.time
        # Until the host's own people have been seen, everyone is a stranger.
        is_stranger = self._is_settled(sign) and not sign.usual and sign.direction == "inbound"
        return [sign._replace(kind="a login from a new address", outcome="hint")] if is_stranger else []

    def privilege(self, sign: Sign) -> list[Sign]:
        """Su, sudo and account changes are ordinary work if a login accounts for them."""
        is_su = sign.kind == kinds.SU.name
        actor = None if sign.kind == kinds.ACCOUNT_CHANGE.name else sign.user  # that names the changed account
        if (login := self._intruder_login) and sign.time - login.time <= _WORKING_DAY and actor in (None, login.user):
            return [sign._replace(outcome="weak sign")]
        if sign.usual:
            return []
        if actor and _WEB_ACCOUNT.fullmatch(actor):
            if is_su:
                return [self._success(sign, f"The web server's account, {sign.user}, became another user.")]
            return [sign._replace(outcome="weak sign")]
        if actor:
            own_session = actor == "root" or sign.time - self._last.get(actor, 0) <= _SESSION
            return [] if own_session else [sign]
        # The log does not say who acted, so only the time since anyone logged in is left to judge by.
        idle = sign.time - self._last.get(None, 0)
        if not is_su:
            return [sign] if idle > (_HOUR if sign.kind == kinds.SUDO.name else _WORKING_DAY) else []
        # A login at about the same time explains less where the host's people have never used su.
        unheard_of = self._is_settled(sign) and not self._su_is_habit
        self._su_is_habit |= idle <= SLOT
        if idle > (SLOT if unheard_of else _HOUR):
            return [sign._replace(kind="a change of user with no recent login", outcome="weak sign")]
        return [sign] if unheard_of or idle > SLOT else []

    def _is_settled(self, sign: Sign) -> bool:
        return self._first is not None and sign.time - self._first >= DAY // MICROSECOND

    def _guessed(self, sign: Sign) -> list[Sign]:
        reported = sign.kind == kinds.GUESSED_LOGIN.name and sign.outcome == "success"
        if sign.usual:
            guessed = _follows_wrong_passwords(sign) and sign.last_failures >= FLOOD_OF_FAILURES
        elif sign.failures >= FEW_FAILURES:
            quick = _follows_wrong_passwords(sign) and sign.time - sign.failing_since <= QUICK
            guessed = sign.failures >= MANY_FAILURES or sign.other_users >= MANY_NAMES or quick
        else:  # the failures are not in these logs
            guessed = reported
        if not guessed:
            return []
        who, account = sign.peer or "Someone", f" as {sign.user}" if sign.user else ""
        tries = phrases.count(sign.failures, "failed login") if sign.failures >= FEW_FAILURES else "failed logins"
        login = self._success(sign._replace(kind=kinds.GUESSED_LOGIN.name), f"{who} logged in{account} after {tries}.")
        if not sign.failures:
            return [login]
        failures = sign._replace(time=sign.failing_since, last=sign.time, alerts=sign.failures, user=None, rule=None)
        name, stage = kinds.GUESSING.name, kinds.GUESSING.stage
        return [failures._replace(kind=name, stage=stage, outcome="attempt", signature="Failed logins"), login]

    def _strangers(self, sign: Sign) -> list[Sign]:
        """A weak password lets in one scanner after another. People come back, and scanners do not."""
        by_password = sign.kind in (kinds.PASSWORD_LOGIN.name, kinds.GUESSED_LOGIN.name)
        if not (by_password and sign.direction == "inbound" and sign.user and sign.peer):
            return []
        visitors, network = self._visitors[sign.user], _network(sign.peer)
        if network in visitors:
            visitors[network].last = sign.time
            return []
        visitors[network] = _Visitor(sign, sign.time)
        for name in [name for name, each in visitors.items() if sign.time - each.last > STRANGERS_WITHIN]:
            del visitors[name]
        once = [each.first for each in visitors.values() if not each.came_back]
        scanners = sum(each.alerts >= MANY_SESSIONS and each.time // SLOT < sign.time // SLOT for each in once)
        if len(once) + scanners - 2 * (len(visitors) - len(once)) < STRANGERS:
            return []
        kind = "password logins by strangers"
        reason = f"{len(once)} unrelated outside networks logged in as {sign.user} with a password, and none came back."
        untold = (each for each in once[:-1] if each.peer not in self._intruders)
        earlier = [each._replace(kind=kind, outcome="weak sign") for each in untold]
        return [*earlier, self._success(sign._replace(kind=kind), reason)]

    def _success(self, sign: Sign, reason: str) -> Sign:
        sign = sign._replace(outcome="success")
        self.reasons[sign] = reason
        return sign


def _follows_wrong_passwords(sign: Sign) -> bool:
    """In sshd's own log the failures may be refused keys, so its reader decides. A host agent's rules skip those."""
    return sign.kind == kinds.GUESSED_LOGIN.name or (sign.rule is not None and sign.failures >= FEW_FAILURES)


def _network(address: str) -> str:
    """Its /16, or its /32 in IPv6: about one provider's addresses."""
    return ".".join(re.split("[.:]", address)[:2])
