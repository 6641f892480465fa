"""The service behind a real nginx, reached by the links in its messages."""

import email
import email.policy
import re

import httpx
from live.stepped import NOW, attack, everyday
from made_sites import alert, as_eve
from notify.receivers import eventually, free_port, smtp, web
from servers.proxy import nginx, public_url
from web.serving import served

CONFIG = """
tz = "UTC"
warnings.model = "recent-quantiles"
server.public_url = "{public}"
[[notify]]
type = "alertmanager"
url = "{alertmanager}"
[[notify]]
type = "email"
host = "127.0.0.1"
port = {smtp}
security = "none"
from = "sitcast@example.org"
to = "kim@example.org"
"""


def test_the_links_in_mail_and_alertmanager_lead_through_signing_in_to_a_verdict(alertmanager, tmp_path):
    port = free_port()
    with web() as hook, smtp() as box:
        manager = alertmanager(hook.url)
        config = CONFIG.format(public=public_url(port), alertmanager=manager, smtp=box.port)
        with served(tmp_path, config=config) as live, nginx(tmp_path / "nginx", port, live.service.url) as browser:

            def firing():
                return httpx.get(f"{manager}/api/v2/alerts", trust_env=False).json()

            live.write(everyday())
            live.step()
            live.write([*everyday(NOW, NOW + 0.2), *attack(NOW + 0.01)])
            live.step(NOW + 0.2)
            live.service.start()
            mail = email.message_from_bytes(eventually(lambda: box.got)[0].raw, policy=email.policy.default)
            link = re.search(r"https://\S+", mail.get_body(["plain"]).get_content())[0]
            assert link == eventually(firing)[0]["generatorURL"] and link.startswith(public_url(port))

            form = browser.get(link)
            assert form.url.path == "/sign-in"
            browser.headers["Origin"] = public_url(port)
            token = (live.store / "token").read_text().strip()
            page = browser.post("/sign-in", data={"token": token, "next": form.url.params["next"]})
            assert page.url == link and "10.0.0.2" in page.text
            assert "Secure" in page.history[0].headers["set-cookie"]

            verdict = {"name": "Kim", "do": "false alarm"}
            assert browser.post(link, data=verdict, headers={"Origin": "https://evil.example"}).status_code == 403
            assert "called it a false alarm" in browser.post(link, data=verdict).text
            eventually(lambda: firing() == [])

            batch = as_eve([alert(NOW, count=5000)])
            assert len(batch) > 1 << 20 and browser.post("/api/v1/ingest", content=batch).status_code == 200
