"""Servers on loopback that keep what they are sent."""

import json
import socket
import socketserver
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

SECRET = "s3cr3t-Value"


def eventually(condition, seconds=20, every=0.01):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@cache
def authority():
    return trustme.CA()


def ca_file(folder):
    authority().cert_pem.write_to_path(folder / "ca.pem")
    return str(folder / "ca.pem")


def certified(name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority().issue_cert(name).configure_cert(context)
    return context


@contextmanager
def serving(handler, tls=None, port=0, kind=socketserver.ThreadingTCPServer):
    class Server(kind):
        daemon_threads = allow_reuse_address = True

    with Server(("127.0.0.1", port), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def web(answer=None, tls=None, port=0):
    """`answer(request)` gives a status, headers and a body. `got` has the requests that were answered with 200."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

        def do_POST(self):
            raw = self.rfile.read(int(self.headers["Content-Length"]))
            request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, raw=raw)
            request.body, request.time = json.loads(raw), time.time()
            site.tried.append(request)
            status, headers, body = (site.answer and site.answer(request)) or (200, {}, b"ok")
            if status == 200:
                site.got.append(request)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_POST

        def log_message(self, *_):
            pass

    site = SimpleNamespace(got=[], tried=[], answer=answer)
    with serving(Handler, tls, port) as site.port:
        site.url = f"http{'s' if tls else ''}://127.0.0.1:{site.port}"
        yield site


@contextmanager
def smtp(tls=None, implicit=False, refuse=None):
    """With STARTTLS it wants the password SECRET. `refuse` has replies by recipient."""

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address not in (refuse or {}):
                envelope.rcpt_tos.append(address)
            return (refuse or {}).get(address, "250 OK")

        async def handle_DATA(self, server, session, envelope):
            box.got.append(SimpleNamespace(raw=envelope.content, to=envelope.rcpt_tos))
            return "250 OK"

    def check(server, session, envelope, mechanism, login):
        right = login.password == SECRET.encode()
        return AuthResult(success=right, handled=False, message=None if right else f"535 Not {login.password.decode()}")

    box = SimpleNamespace(got=[], port=free_port())
    starttls = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": check}
    options = {} if tls is None else {"ssl_context": tls} if implicit else starttls
    server = Controller(Handler(), "127.0.0.1", box.port, server_hostname="mail.test", ready_timeout=30, **options)
    server.start()
    try:
        yield box
    finally:
        server.stop()


@contextmanager
def syslog(tls=None, udp=False):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                box.got.append(SimpleNamespace(raw=self.request[0] if udp else self.request.makefile("rb").read()))

    box = SimpleNamespace(got=[])
    with serving(Handler, tls, kind=socketserver.UDPServer if udp else socketserver.ThreadingTCPServer) as box.port:
        yield box
