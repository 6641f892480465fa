import pytest

from sitcast import SitcastError
from sitcast.core.inventory import Asset
from sitcast.readers.tables.inventory import read_inventory

CLEAN = "address,name,importance,services\n10.0.0.7,web,high,tcp/443=critical 22\n10.0.1.0/24,,0.5,\n"
ASSETS = [Asset(("10.0.0.7",), "web", 2, {"tcp/443": 4, "tcp/22": None}), Asset(("10.0.1.0/24",), None, 0.5)]
SCAN = """<?xml version="1.0"?><!DOCTYPE nmaprun>
<nmaprun><hosthint><status state="up"/><address addr="10.0.0.99" addrtype="ipv4"/></hosthint>
<host><status state="up"/><address addr="00:11:22:33:44:55" addrtype="mac"/><address addr="10.0.0.7" addrtype="ipv4"/>
<hostnames><hostname name="web"/></hostnames><ports><port protocol="tcp" portid="443"><state state="open"/></port>
<port protocol="udp" portid="53"><state state="open|filtered"/></port></ports></host>
<host><status state="down"/><address addr="10.0.0.8" addrtype="ipv4"/></host>
<host><status state="up"/><address addr="2001:DB8:0::1" addrtype="ipv6"/></host>
</nmaprun>
"""
SCANNED = [Asset(("10.0.0.7",), "web", services={"tcp/443": None}), Asset(("2001:db8::1",))]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "hosts").write_text(text, encoding="utf-8")
        return read_inventory(tmp_path / "hosts")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Our hosts\n\nIP Address;Host Name;Criticality;Open Ports;Owner\n"
        "10.0.0.7 ;web;HIGH;443/tcp (critical), SSH;Al\n;;;;\n10.0.1.*;-;0,5\nTotal;2\n",
        'host\tname\tweight\tports\n10.0.0.7/24\tweb\t2\t"https: 4; 22 (ssh)"\n10.0.1.0 - 10.0.1.255\t\tLow\t\n',
        "ip,name,importance,port,service importance\n"
        "10.0.0.7,web,high,443,critical\n10.0.0.7,web,,22,\n10.0.1.0/255.255.255.0,,low,,\n",
        "IP-Adresse;Hostname;Kritikalität;Ports\n010.000.000.007;web;hoch;443=4 22\n10.0.1.0/24;;niedrig;\n",
        "Name,Management IP,Subnet Mask,Gateway,Asset Criticality Rating,Ports\n"
        "web,10.0.0.7,255.255.255.0,10.0.0.1,2 - High,443=4 22\n,10.0.1.0,24,,4 - not critical,\n",
        "hostname,fqdn,Start IP,End IP,importance,ports\n,web,10.0.0.7,,high,443=4 22\n,,10.0.1.0,10.0.1.255,low,\n",
        '[{"name":"web","ip":["10.0.0.7"],"weight":2,"ports":["443=4",22]},{"ip":["10.0.1.0/24"],"weight":0.5}]',
        "ip,subnet,name,importance,services\n10.0.0.7,10.0.0.0/24,web,high,443=4|22\n,10.0.1.0/24,,low,\n",
    ],
)  # fmt: skip
def test_tables_as_people_type_them(read, text):
    assert read(text) == ASSETS


def test_addresses_names_and_sites(read):
    text = 'ip,name,site\n"10.0.0.7, 2001:DB8:0::7",web,hq\n10.0.0.4-9,,HQ\n,laptop,hq\n'
    assert read(text) == [
        Asset(("10.0.0.7", "2001:db8::7"), "web", site="hq"),
        Asset(("10.0.0.4/30", "10.0.0.8/31"), site="hq"),
        Asset((), "laptop", site="hq"),
    ]


def test_a_bare_list_of_addresses(read):
    assert read("10.0.0.7\n10.0.0.8\n") == [Asset(("10.0.0.7",)), Asset(("10.0.0.8",))]


def test_a_host_without_a_fixed_address(read):
    assert read("name,ip,site\npc,DHCP,NA\n") == [Asset((), "pc", site="NA")]


def test_a_vulnerability_scans_findings_are_no_host_names(read):
    text = "Plugin ID,Host,Protocol,Port,Name\n1,10.0.0.7,udp,53,DNS Server\n2,10.0.0.7,tcp,0,OS\n"
    assert read(text) == [Asset(("10.0.0.7",), services={"udp/53": None})]


def test_services(read):
    (asset,) = read('ip;services\n10.0.0.7;"80,443,dns,udp/5060-5061=1,5"\n')
    assert asset.services == {"tcp/80": None, "tcp/443": None, "udp/53": None, "udp/5060": 1.5, "udp/5061": 1.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("10.0.0.7", "10.0.0.300"), "line 2: '10.0.0.300' is not an address"),
        (CLEAN.replace("high", "huge"), "line 2: the importance 'huge'"),
        *((CLEAN.replace("0.5", bad), "line 3: the importance") for bad in ("-1", "inf")),
        (CLEAN.replace("443", "70000"), "line 2: 'tcp/70000=critical' is not a service"),
        (CLEAN + "10.0.0.7,web,low,\n", "line 4: an earlier row"),
        (CLEAN + ",,low,\n", "line 4: the row has neither"),
        ("ip,priority\n10.0.0.7,1\n", "highest or the lowest"),
        ("name,where\nweb,10.0.0.7\n", "'where' holds addresses"),
        ("ip,name\n10.0.0.7,b\ufffdro\n", "line 2: .* not UTF-8"),
        ("10.0.0.7,web,high\n", "no header"),
        ("<html></html>", "not nmap"),
        (SCAN.replace("<!DOCTYPE nmaprun>", '<!DOCTYPE a [<!ENTITY b "c">]>'), "entities"),
        (SCAN.replace("</hostnames>", "</host>"), "line 4: the XML is damaged"),
    ],
)
def test_messages_name_the_place_and_the_cause(read, text, message):
    with pytest.raises(SitcastError, match=f"hosts.*{message}"):
        read(text)


def test_nmap_gives_hosts_that_are_up_and_ports_that_are_open(read):
    assert read(SCAN) == read(SCAN + SCAN) == SCANNED


def test_an_interrupted_scan_gives_its_finished_hosts(read):
    assert read(SCAN[: SCAN.index("2001")]) == SCANNED[:1]


def test_a_shared_reverse_name_does_not_make_one_host(read):
    assert {asset.name for asset in read(SCAN + SCAN.replace("10.0.0.7", "10.0.0.6"))} == {None}


def test_a_real_scan(shared):
    assets = read_inventory(shared / "logs/nmap_xml/libnmap_fullscan.xml")
    assert (len(assets), sum(len(asset.services) for asset in assets)) == (2, 9)
