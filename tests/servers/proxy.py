"""A real nginx with the shipped config, in front of a service."""

import ssl
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from notify.receivers import authority
from servers.running import installed, running

SHIPPED = Path(__file__).parents[2] / "deploy/nginx.conf"


def public_url(port):
    return f"https://localhost:{port}"


@contextmanager
def nginx(folder, port, upstream):
    """Gives a client that trusts its certificate and follows redirects."""
    folder.mkdir()
    authority().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    authority().configure_trust(trust := ssl.create_default_context())
    server = SHIPPED.read_text().replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8470", upstream)
    for name in ("sitcast.crt", "sitcast.key"):
        server = server.replace(f"/etc/ssl/{name}", str(pem))
    scratch = "".join(f"{use}_temp_path {folder};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"user root; {alone} http {{ access_log off; {scratch}\n{server} }}")
    command = [installed("debian/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
    with httpx.Client(base_url=public_url(port), verify=trust, trust_env=False, follow_redirects=True) as client:

        def answers():
            with suppress(httpx.HTTPError):
                return client.get("/healthz").is_success

        with running(command, folder, answers):
            yield client
