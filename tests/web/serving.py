from contextlib import contextmanager

import httpx
from live.stepped import Stepped

from sitcast.web.server import serving


@contextmanager
def served(folder, **options):
    """A stepped service with a `client` for its server."""
    live = Stepped(folder, **options)
    with live.service, serving(live.service) as url, httpx.Client(base_url=url, trust_env=False) as live.client:
        yield live
