"""One machine is one host, and a reply belongs to the host that sent it."""

from made_sites import alert, assessed, frames

from sitcast.core.inventory import Asset
from sitcast.risk.settings import Mute


def hosts(site):
    return dict(site.cells.group_by("host").len().iter_rows())


def agent(hours, name, address):
    return alert(hours, host=address, host_name=name, target=name)


def dropped(hours, name, address):
    return alert(hours, host_name=name, target=address)


AGENT = [agent(0, "web", "10.0.0.7"), agent(1, "web", "fe80::1"), alert(2, host="WEB"), alert(3, target="10.0.0.7")]


def test_an_agents_name_and_addresses_are_one_host():
    assert hosts(assessed(AGENT)) == {"10.0.0.7": 4}


def test_the_inventory_and_mutes_reach_a_machine_by_any_of_its_names():
    assert hosts(assessed(AGENT, assets=(Asset(("10.0.0.7",), "shop"),))) == {"shop": 4}
    assert assessed(AGENT, mutes=(Mute(reason="a test", host="web"),)).cells["muted"].all()


def test_a_firewalls_own_addresses_join_its_syslog_name():
    packets = [dropped(0, "web", "203.0.113.80"), dropped(1, "web", "2001:db8::80")]
    assert hosts(assessed([*packets, alert(2, host="web")])) == {"web": 3}
    assert hosts(assessed(packets)) == {"203.0.113.80": 2}


def test_machines_behind_one_address_or_one_router_stay_apart():
    assert hosts(assessed([agent(0, "a", "10.0.0.7"), agent(1, "b", "10.0.0.7")])) == {"a": 1, "b": 1}
    assert len(hosts(assessed([dropped(number, "router", f"10.0.0.{number}") for number in (1, 2, 3)]))) == 3


def test_a_link_that_comes_later_gives_what_reading_at_once_does():
    alerts = [alert(0, host="web"), alert(1, target="10.0.0.7"), agent(2, "web", "10.0.0.7")]
    whole = assessed(alerts)
    grown = assessed(alerts[:2]).extended(frames(alerts[2:])[0], whole.activity, whole.source, whole.now)
    assert hosts(grown) == hosts(whole) == {"10.0.0.7": 3}


def test_a_shells_reply_is_charged_to_its_sender():
    ends = {"source": "10.0.0.1", "source_port": 40000, "target": "10.0.0.2", "target_port": 9999}
    assert hosts(assessed([alert(signature="id check returned root", **ends)])) == {"10.0.0.1": 1}
    assert hosts(assessed([alert(**ends)])) == {"10.0.0.2": 1}
