"""Batches from shippers. They drop a batch on most 4xx replies and resend it on 5xx."""

from asyncio import get_running_loop
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Request
from pydantic import BaseModel, Field

from sitcast.app.config.settings import Year
from sitcast.app.config.sites import site_zone
from sitcast.app.live import batches
from sitcast.app.live.service import Service
from sitcast.core.endpoints import Name
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.core.settings import Zone
from sitcast.web.api import schemas
from sitcast.web.api.asked import TheService

router = APIRouter(tags=["ingest"])
# Apart from the threads that answer reads, and few, since each holds a batch unpacked.
_workers = ThreadPoolExecutor(2, "ingest")
_BODY = {"schema": {"type": "string", "format": "binary"}}
_KINDS = ("application/x-ndjson", "application/json", "text/plain")


class Sender(BaseModel):
    site: str | None = Field(None, description="One that the config or the store knows.")
    sensor: Name | None = Field(None, description="Replaces the name that the records give.")
    stream: Name | None = Field(None, description="Keeps one shipper's lines apart from another's.")
    tz: Zone | None = Field(None, description="For times written without one. Default: the site's.")
    year: Year | None = Field(None, description="For times written without one. Default: inferred.")


@router.post(
    "/ingest",
    response_model=schemas.Stored,
    openapi_extra={"requestBody": {"required": True, "content": dict.fromkeys(_KINDS, _BODY)}},
)
async def ingest(
    request: Request,
    service: TheService,
    sender: Annotated[Sender, Query()],
    content_encoding: Annotated[str, Header(description="gzip, zstd or deflate.")] = "identity",
    idempotency_key: Annotated[str, Header(max_length=256, description="Tells equal batches apart.")] = "",
) -> Any:
    """Stores log lines, NDJSON or a JSON array, and only then answers. A batch that is sent again adds nothing."""
    encoding = content_encoding.strip().lower() or "identity"
    if encoding not in batches.ENCODINGS:
        raise HTTPException(415, "compress with gzip, zstd or deflate, or not at all")
    if "msgpack" in request.headers.get("content-type", ""):
        raise HTTPException(415, "MessagePack is not read; in Fluent Bit, set format to json_lines")
    source, largest = _source(service, sender), service.config.settings.server.max_batch_mb << 20
    async with request.app.state.uploads.body(request, largest) as chunks:
        arguments = service, source, chunks, encoding, idempotency_key
        return await get_running_loop().run_in_executor(_workers, _store, *arguments)


def _source(service: Service, sender: Sender) -> Source:
    settings, site = service.config.settings, sender.site or service.default_site
    sources = [each.site for each in settings.source] + [each.site for each in settings.opensearch]
    if site not in (service.default_site, *settings.site, *sources):
        if service.snapshot is None:
            raise HTTPException(503, "the logs are still being loaded", {"Retry-After": "2"})
        if site not in service.views:
            raise HTTPException(400, f"there is no site {site!r}; add it to the config as [site.NAME]")
    zone = sender.tz or site_zone(settings, site)
    stream = ":".join(["http", sender.sensor or "", sender.stream or ""]).rstrip(":")
    return Source(stream, zone, sender.year or settings.year, site=site, sensor=sender.sensor)


def _store(service: Service, source: Source, chunks: list[bytes], encoding: str, key: str) -> dict[str, Any]:
    megabytes = service.config.settings.server.max_batch_mb
    content = batches.unpacked(b"".join(chunks), encoding, megabytes << 20)
    if len(content) > megabytes << 20:
        raise HTTPException(413, f"a batch may hold {megabytes} MB unpacked; see max_batch_mb under [server]")
    try:
        return vars(service.accept(batches.log_lines(content), source, batches.identity(content, key)))
    except SitcastError as error:
        # The fault's text names the store's folder, which is not a shipper's to read.
        raise HTTPException(503, "the store cannot be written now; send it again", {"Retry-After": "5"}) from error
