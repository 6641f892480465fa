from contextlib import contextmanager

import httpx
from live.stepped import Stepped

from sitcast.web.server import serving


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def served(folder, **options):
    """A stepped service, with a `client` that has its token and a `stranger` that has none."""
    live = Stepped(folder, **options)
    token = live.service.config.tokens().get("token", "none")
    with (
        live.service,
        serving(live.service) as url,
        httpx.Client(base_url=url, trust_env=False, headers=bearer(token)) as live.client,
        httpx.Client(base_url=url, trust_env=False) as live.stranger,
    ):
        yield live
