"""Puts a service on a port."""

import logging
import shlex
import signal
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address

import uvicorn

from sitcast.app.live import memory
from sitcast.app.live.service import Service
from sitcast.app.live.settings import ServerSettings
from sitcast.core.errors import SitcastError
from sitcast.web.app import create_app

log = logging.getLogger(__name__)
MEMORY_CHECKS = 3600.0  # seconds apart


def run(service: Service, ready: Callable[[str], object], may_restart: bool = False) -> bool:
    """Starts the service, and serves it where its settings say until Ctrl-C or SIGTERM, or until it wants a restart."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = service.config.settings.server
    with suppress(KeyboardInterrupt), serving(service, settings.host, settings.port) as url:
        service.start()
        ready(url)
        if file := service.config.token_file:
            log.info("Sign in with the token that this shows: cat %s", shlex.quote(str(file)))
        if not service.is_following:
            log.info("No log is followed. Give a path or a [[source]], or post lines to /api/v1/ingest.")
        _wait_until_outgrown(service, may_restart)
        log.info("Restarting, to free the memory of addresses that the retention has deleted.")
        return True
    return False


def _wait_until_outgrown(service: Service, may_restart: bool) -> None:
    time.sleep(MEMORY_CHECKS)  # by then the stored history is loaded
    at_start = memory.dictionary_size()
    while True:
        time.sleep(MEMORY_CHECKS)
        forgets = may_restart and service.config.settings.store.retention
        if forgets and memory.is_outgrown(memory.dictionary_size(), at_start):
            return


@contextmanager
def serving(service: Service, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serves from a thread, by default on a free loopback port, and gives the URL. It does not start the service."""
    settings = service.config.settings.server
    config = uvicorn.Config(
        create_app(service, host),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,  # longer than shippers keep an idle connection, so that they are the ones to close it
        timeout_graceful_shutdown=10,
        ssl_context_factory=(lambda *_: _tls(settings)) if settings.tls_cert else None,
    )
    config.load()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        name = socket.gethostname() if ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
        service.url = f"{'https' if settings.tls_cert else 'http'}://{name}:{port}"
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        try:
            yield service.url
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SitcastError(f"cannot listen on {host} port {port}: {str(error.strerror).split(' (')[0]}") from None
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tls(settings: ServerSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(str(settings.tls_cert), settings.tls_key, password="")
    except OSError as error:
        reason = "they are not a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else None
        raise SitcastError(f"tls_cert and tls_key cannot be used: {reason or error.strerror}") from None
    return context
