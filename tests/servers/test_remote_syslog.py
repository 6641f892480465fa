"""A firewall's syslog reaches the service through a real rsyslog with the shipped config."""

import socket
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from live.stepped import Stepped
from notify.receivers import eventually, free_port
from servers.running import installed, running

import sitcast

BLOCK = "5,,,1000000103,igb0,match,block,in,4,0x0,,240,1,0,none,6,tcp,44,203.0.113.5,10.0.0.7,40001,{},0,S,1,,1024,,"


def test_a_firewalls_blocks_arrive_with_the_right_time_whatever_its_zone(tmp_path, request):
    def listening():
        with suppress(OSError), socket.create_connection(address):
            return True

    live, address, now = Stepped(tmp_path), ("127.0.0.1", free_port()), datetime.now(UTC).replace(microsecond=0)
    shipped = (request.config.rootpath / "deploy/rsyslog-remote.conf").read_text()
    config = shipped.replace('port="514"', f'address="127.0.0.1" port="{address[1]}"')
    (tmp_path / "conf").write_text(config.replace("/var/log/remote", str(live.logs)))
    modules = next(installed("debian/usr/lib").glob("*/rsyslog/imtcp.so")).parent
    command = [installed("debian/usr/sbin/rsyslogd"), "-n", "-iNONE", "-f", tmp_path / "conf", "-M", modules]
    clock, log = now - timedelta(hours=5), live.logs / "127.0.0.1.log"
    with running(command, tmp_path, listening), socket.socket(type=socket.SOCK_DGRAM) as udp:
        # pfSense leaves its name out of the classic layout.
        udp.sendto(f"<134>{clock:%b %e %T} filterlog[7]: {BLOCK.format(22)}".encode(), address)
        udp.sendto(f"<134>{clock:%b %e %T} fw1 filterlog[7]: {BLOCK.format(23)}".encode(), address)
        with socket.create_connection(address) as tcp:
            tcp.sendall(f"<134>1 {now.isoformat()} fw1 filterlog 7 - - {BLOCK.format(445)}\n".encode())
        eventually(lambda: log.exists() and log.read_text().count("\n") == 3)
    live.wall = now + timedelta(minutes=1)
    live.step()
    live.service.stop()
    found = sitcast.inspect(store=live.store)
    assert (found["hosts"], found["rejected"], found["first"], found["last"]) == (
        {"10.0.0.7": 3},
        0,
        *[now.isoformat()] * 2,
    )
    assert set(found["sensors"]) == {"127.0.0.1", "fw1"}
