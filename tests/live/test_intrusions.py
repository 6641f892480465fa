"""Intrusions in the service."""

import email
import email.policy
import threading

from intrusion.records import CONTROL, VICTIM, called
from intrusion.test_evidence import ROOT, attacked, replied
from live.stepped import CONFIG, NOW, everyday
from notify.receivers import eventually, smtp

import sitcast
from sitcast.app.live.deliver import OutboxSender
from sitcast.store.service import verdicts

START = NOW * 60  # minutes


def started(stepped, **options):
    live = stepped(**options)
    live.write(everyday(NOW - 3))
    live.step()
    return live


def shown(live):
    with live.service.state.transaction() as db:
        return [each for each in verdicts.warnings(db) if each.kind == "intrusion"]


def events(live):
    return [event for event, kind, _ in live.messages() if kind == "intrusion"]


def act(live, action):
    (warning,) = shown(live)
    with live.service.state.transaction() as db:
        verdicts.act(db, warning.id, action, "Ann", "", live.wall)


def test_the_service_a_restarted_one_and_replay_agree(stepped):
    alerts = [attacked(START + 5), called(START + 9, CONTROL), called(START + 70, "ET POLICY Coinminer stratum login")]
    alerts.append(replied(START + 130, ROOT))
    unbroken, broken = started(stepped), started(stepped)
    unbroken.live_through(alerts, NOW, NOW + 3)
    for hour in range(NOW, NOW + 3):
        broken.restart()
        broken.live_through(alerts, hour, hour + 1)
    replayed = sitcast.replay(store=broken.store, config=broken.config)["warnings"]
    (expected,) = (each for each in replayed if each["kind"] == "intrusion")
    keys = "id", "opened", "level", "story", "summary", "updates"
    for live in (unbroken, broken):
        assert [shown(live)[0].model_dump()[key] for key in keys] == [expected[key] for key in keys]
        assert events(live) == ["opened", "updated", "escalated"]


def test_a_login_alone_can_open_one(stepped):
    live = started(stepped)

    def log(*messages):
        with (live.logs / "auth.log").open("a") as file:
            file.writelines(f"{live.wall.isoformat()} web sshd[{n}]: {text}\n" for n, text in enumerate(messages))
        live.step(seconds=4000)

    log(*(f"Failed password for ann from 203.0.113.9 port {4000 + n} ssh2" for n in range(12)))
    log("Accepted password for ann from 203.0.113.9 port 5000 ssh2")  # over an hour later, so it is only context
    assert [(each.where, each.paged, each.story[-1].user) for each in shown(live)] == [("web", True, "ann")]


def test_it_stays_open_until_closed_and_the_same_evidence_leaves_a_false_alarm_closed(stepped):
    live = started(stepped)
    live.live_through([called(START + 9, CONTROL)], NOW, NOW + 1)
    live.step(NOW + 9 * 24)
    assert [(each.where, each.resolved) for each in shown(live)] == [(VICTIM, None)]
    act(live, "false alarm")
    later = NOW + 9 * 24
    live.live_through([called(later * 60 + 5, CONTROL)], later, later + 1)
    assert shown(live)[0].resolved is not None
    live.live_through([called(later * 60 + 65, "ET MALWARE Another CnC Checkin")], later + 1, later + 2)
    assert shown(live)[0].resolved is None
    assert events(live) == ["opened", "resolved", "updated"]


def test_evidence_that_goes_on_reopens_what_was_closed_as_dealt_with(stepped):
    live = started(stepped)
    live.live_through([called(START + 9, CONTROL)], NOW, NOW + 1)
    act(live, "close")
    live.live_through([called(START + 65, CONTROL), called(START + 130, CONTROL)], NOW + 1, NOW + 3)
    assert shown(live)[0].resolved is None
    assert events(live) == ["opened", "resolved", "updated"]


def test_its_opening_update_and_close_arrive_as_one_mail_thread(stepped):
    with smtp() as box:
        mail = f'type = "email"\nhost = "127.0.0.1"\nport = {box.port}\nsecurity = "none"\n'
        mail += 'from = "sitcast@example.org"\nto = ["soc@example.org"]\n'
        live = started(stepped, config=CONFIG.partition('type = "webhook"')[0] + mail)
        sender, stop = OutboxSender(live.service.state.connect, lambda: live.service.config.settings), threading.Event()
        thread = threading.Thread(target=sender.run, args=[stop])
        thread.start()
        try:
            for sent, signature in enumerate([CONTROL, "ET POLICY Coinminer stratum login"]):
                live.live_through([called(START + 60 * sent + 9, signature)], NOW + sent, NOW + sent + 1)
                eventually(lambda sent=sent: len(box.got) > sent)
            act(live, "false alarm")
            eventually(lambda: len(box.got) == 3)
        finally:
            stop.set()
            thread.join()
    opened, updated, closed = (email.message_from_bytes(got.raw, policy=email.policy.default) for got in box.got)
    assert [each["Subject"] for each in (opened, updated, closed)] == [
        f"sitcast [{state}] {VICTIM} is probably compromised" for state in ("high", "high, update", "resolved")
    ]
    assert updated["In-Reply-To"] == closed["In-Reply-To"] == opened["Message-ID"]
    assert "a control channel, peer 198.51.100.7" in opened.get_content()
    assert "Impact: coin mining" in updated.get_content()
    assert "Closed by Ann: false alarm" in closed.get_content()


def test_one_in_old_logs_is_open_too_but_pages_nobody(stepped):
    live = stepped(hour=NOW + 90 * 24)
    live.write([called(START, CONTROL), attacked(START + 20 * 24 * 60)])
    live.step()
    assert [(each.resolved, each.paged) for each in shown(live)] == [(None, False)]
