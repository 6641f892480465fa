"""Who will be back, and the list for a firewall."""

from fastapi import Response

from sitcast.app.attackers import findings
from sitcast.app.live.settings import LIST_PATH
from sitcast.blocklist.forecast import DEFAULT_SIZE
from sitcast.core.errors import SitcastError
from sitcast.core.grid import parse_duration
from sitcast.render import block_lists
from sitcast.web.dashboard.visit import Visited, pages

SIZES, HORIZONS = (10, 50, 100, 500), ("6h", "24h", "3d", "7d")
LARGEST = 1000

router = pages()


@router.get("/attackers")
def attackers(visit: Visited) -> Response:
    written, horizon = visit.query.get("size", str(DEFAULT_SIZE)), visit.query.get("horizon", "24h")
    if not (written.isdecimal() and len(written) < 9 and 1 <= (size := int(written)) <= LARGEST):
        raise SitcastError(f"size is a whole number from 1 to {LARGEST:,}; the API and the command give longer lists")
    kept = visit.service.attackers(visit.view.situation.site.site.name, parse_duration(horizon))
    forecast = kept.forecast
    match visit.query.get("format"):
        case "csv":
            return visit.csv("attackers", forecast.listed(size))
        case "text":
            return visit.download("attackers.txt", block_lists.as_text(forecast.entries(size)), "text/plain")
        case "nft":
            script = block_lists.as_nftables(forecast.entries(size), forecast.horizon)
            return visit.download("attackers.nft", script, "text/plain")
    server = visit.service.config.settings.server
    base = server.public_url or str(visit.request.base_url).rstrip("/")
    if not server.is_open:
        base = base.replace("://", "://firewall:LIST_TOKEN@", 1)
    return visit.page(
        "attackers.html",
        found=findings(forecast, size),
        addresses=forecast.addresses(size),
        notes=kept.notes,
        horizon=horizon,
        seconds=forecast.horizon.total_seconds(),
        expired=forecast.expires < visit.service.clock(),
        sizes=SIZES,
        horizons=HORIZONS,
        list_url=base + visit.url(LIST_PATH, site=visit.site_name, size=size, horizon=horizon),
        needs_token=not server.is_open and server.list_token is None,
    )
