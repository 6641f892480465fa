"""The weekly mail, against a real SMTP server."""

import threading
from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
from live.stepped import Stepped
from notify.receivers import eventually, smtp
from report.breached import QUICK, VICTIM, break_in, first_page, trickle

from sitcast.app.config.settings import Settings
from sitcast.app.live.deliver import OutboxSender
from sitcast.app.live.reports import WeeklyReports
from sitcast.store.service import outbox

MONDAY, WEEK = 7 * 24, 7 * 24


def channel(port, name="managers", more=""):
    place = f'type = "email"\nhost = "127.0.0.1"\nport = {port}\nsecurity = "none"\nfrom = "sitcast@example.org"\n'
    return f'[[notify]]\n{place}name = "{name}"\nto = "{name}@example.org"\nwarnings = false\n{more}\n'


@pytest.fixture
def box():
    with smtp() as box:
        yield box


@contextmanager
def running(folder, config, follow=True):
    live = Stepped(folder, MONDAY - 24, config, follow)
    try:
        yield live
    finally:
        live.service.stop()


def backlog(live):
    with live.service.state.transaction() as db:
        return outbox.backlog(db).values()


def mail(live, hour, done=lambda each: not each.waiting):
    """One round of the service at that hour, and of its sender."""
    live.step(hour)
    WeeklyReports(live.service).queue_due()
    stop = threading.Event()
    outbound = OutboxSender(live.service.state.connect, lambda: live.service.config.settings)
    sender = threading.Thread(target=outbound.run, args=[stop])
    sender.start()
    try:
        eventually(lambda: all(map(done, backlog(live))))
    finally:
        stop.set()
        sender.join()


def opened(box):
    return [message_from_bytes(each.raw, policy=policy.default) for each in box.got]


def test_one_mail_a_week_across_restarts_and_outages(tmp_path, box):
    weekly = 'weekly_report = "Monday 08:00"'
    with running(tmp_path, QUICK + channel(box.port, more=weekly)) as live:
        live.write(trickle(MONDAY - 72, MONDAY - 24))
        mail(live, MONDAY - 24)
        live.write([*trickle(MONDAY - 24, MONDAY + 8), *break_in(MONDAY + 7)])
        mail(live, MONDAY + 7.99)
        assert box.got == []

        mail(live, MONDAY + 8.01)
        live.restart()
        mail(live, MONDAY + 8.02)
        (first,) = opened(box)
        assert first["Subject"] == f"sitcast Security report. Has anyone got in? Probably yes: {VICTIM}"
        assert all("0 of 1 warning taken up" in first.get_body(kind).get_content() for kind in (["plain"], ["html"]))
        page = next(first.iter_attachments()).get_content()
        assert f"Probably yes: {VICTIM}" in first_page(page) and "<script" not in page

        # It is down for two Mondays, and then finds no mail server.
        late = MONDAY + 2 * WEEK + 30
        live.write(trickle(MONDAY + 8, late))
        with smtp() as other:
            pass
        live.config.write_text(QUICK + channel(other.port, more=weekly))
        live.restart(late)
        mail(live, late, done=lambda each: each.error)
        live.config.write_text(QUICK + channel(box.port, more=weekly))
        live.restart()
        mail(live, late + 0.1)
        _, second = opened(box)
        assert "Mon 9 Mar 2026, 08:00 to Tue 24 Mar 2026" in second.get_body(["plain"]).get_content()


def test_each_site_has_its_own_mail_clock_and_recipients(tmp_path, box):
    config = QUICK + '[site.globex]\ntz = "America/Chicago"\n'
    config += "".join(channel(box.port, site, f'sites = "{site}"\nweekly_report = true') for site in ("acme", "globex"))
    with running(tmp_path, config + channel(box.port, "provider", 'weekly_report = "mon"'), follow=False) as live:
        live.post(trickle(MONDAY - 48, MONDAY - 24), "acme")
        live.post([*trickle(MONDAY - 48, MONDAY - 24), *break_in(MONDAY - 25, "10.9.9.9")], "globex")
        mail(live, MONDAY - 24)
        mail(live, MONDAY + 8.1)
        assert sorted(each.to[0] for each in box.got) == ["acme@example.org", "provider@example.org"]
        for part in (part for each in opened(box) for part in each.walk() if not part.is_multipart()):
            assert "globex" not in part.get_content() and "10.9.9.9" not in part.get_content()
        box.got.clear()
        mail(live, MONDAY + 13.1)
        got = {sent.to[0]: each["Subject"] for sent, each in zip(box.got, opened(box), strict=True)}
        assert got["globex@example.org"] == got["provider@example.org"] and "10.9.9.9" in got["globex@example.org"]
        assert len(box.got) == 2


def test_a_site_without_data_gets_a_mail_that_says_so(tmp_path, box):
    with running(tmp_path, QUICK + channel(box.port, more="weekly_report = true")) as live:
        mail(live, MONDAY - 24)
        mail(live, MONDAY + 9)
        assert [each["Subject"].split("? ")[1] for each in opened(box)] == ["Cannot tell: no data"]


@pytest.mark.parametrize("written", ["weekly", "Monday 25:00", "08:00", 1, False])
def test_a_wrong_time_is_refused(written):
    email = {"type": "email", "host": "mail", "from": "a@b.c", "to": "d@e.f", "warnings": False}
    with pytest.raises(ValueError, match=r"Monday 08:00|would send nothing"):
        Settings.model_validate({"notify": [email | {"weekly_report": written}]})
