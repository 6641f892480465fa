import pytest
from made_sites import alert, assessed, series

from sitcast.core.inventory import Asset

OUT, HOME, OTHER_HOME = "8.8.8.8", "10.0.0.7", "10.0.0.8"
BUSY_HOME = [alert(target="10.0.0.1", count=1, signature="background")] * 3


def packet(source, source_port, target, target_port, **fields):
    return alert(source=source, source_port=source_port, target=target, target_port=target_port, **fields)


@pytest.mark.parametrize(
    ("one", "host", "service"),
    [
        (packet(OUT, 51000, HOME, 443), HOME, "tcp/443"),
        (packet(HOME, 80, OUT, 51000), HOME, "tcp/80"),
        (packet(HOME, 51000, OUT, 53, protocol="udp"), HOME, "outbound"),
        (packet(OUT, 443, HOME, 51000), HOME, "outbound"),
        (packet(OUT, 6667, HOME, 1034), HOME, "outbound"),
        (packet(OUT, 3312, HOME, 12345), HOME, "tcp/12345"),
        (packet(OUT, 51000, HOME, 52000), HOME, "other"),
        (packet(OUT, 80, HOME, 8081, server="target"), HOME, "tcp/8081"),
        (packet(OUT, None, HOME, None, protocol="icmp"), HOME, "icmp"),
        (packet(OTHER_HOME, 51000, HOME, 22), HOME, "tcp/22"),
        (packet(HOME, 51000, OTHER_HOME, 22, victim="source"), HOME, "outbound"),
        (packet(HOME, 5353, "224.0.0.251", 5353, protocol="udp"), HOME, "outbound"),
        (packet("2001:db8::1", 51000, "fd00::7", 22), "fd00::7", "tcp/22"),
        (packet(OUT, 51000, None, None, host="web1", service="ssh"), "web1", "ssh"),
        (packet(OUT, None, "web1", None), "web1", "other"),
        (packet(HOME, 51000, "evil.example", 443), HOME, "outbound"),
        (packet(OUT, 51000, "9.9.9.9", 22), "(unassigned)", "tcp/22"),
    ],
)
def test_an_alert_is_charged_to_the_home_end(one, host, service):
    cells = assessed([one, *BUSY_HOME]).cells
    assert cells.filter(signature="probe").select("host", "service").rows() == [(host, service)]


@pytest.mark.parametrize("home", [(), ("172.16.0.0/12",)])
def test_a_home_network_that_matches_nothing_is_inferred(home):
    inbound = [packet(f"{n}.1.1.1", 51000, f"198.51.100.{n % 3 + 1}", 80) for n in range(20, 30)]
    chatty = [packet("198.51.100.1", 51000, OUT, 53)] * 50
    site = assessed([*inbound, *chatty, packet("192.168.0.1", 9, "198.51.100.1", 80)], home=home)
    assert site.home.inferred == ("198.51.100.0/24",)
    assert set(site.cells["host"]) == {"198.51.100.1", "198.51.100.2", "198.51.100.3"}


def test_a_given_home_network_that_matches_anything_stands():
    site = assessed([packet(OUT, 51000, "9.9.9.9", 22)] * 5 + [alert()], home=("10.0.0.0/8",))
    assert not site.home.inferred
    assert series(site, "(unassigned)", measure="alerts") == [5]


def test_the_inventory_makes_a_name_and_its_addresses_one_host():
    assets = (Asset(("198.51.100.4/32", "10.0.0.4"), "Web1.example.org", importance=2),)
    alerts = [alert(target="198.51.100.4"), alert(target="10.0.0.4"), alert(target=None, host="web1")]
    site = assessed(alerts, assets=assets)
    assert series(site, "Web1.example.org", measure="alerts") == [3]
    assert site.cells["weight"].unique().to_list() == [200]


def test_many_inferred_subnets_of_one_site_become_its_range():
    site = assessed([packet(f"{n}.1.1.1", 51000, f"198.18.{n}.7", 80) for n in range(20, 50)])
    assert site.home.inferred == ("198.18.0.0/16",)
