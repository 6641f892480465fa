"""For Prometheus and for health checks. Labels name sites, parts and channels, and only a few hosts and sensors."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from typing import Any, get_args

from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView
from sitcast.app.live.status import status
from sitcast.app.views.drivers import drivers, host_marks
from sitcast.app.views.trust import silent_sensors
from sitcast.core.grid import format_duration, micros
from sitcast.core.text import printable
from sitcast.core.warning import Kind
from sitcast.risk.levels import LEVELS
from sitcast.web.api import schemas
from sitcast.web.api.asked import TheService

MOST_HOSTS, MOST_SENSORS, LONGEST_LABEL = 10, 100, 120
_HELP = {
    "risk": "The network's risk in the last finished bucket, or the unfinished one once it has passed that.",
    "level": "The risk's level: 0 calm, 1 normal, 2 elevated, 3 high, 4 severe.",
    "level_threshold": "The risk at which a level begins.",
    "risk_expected": "What was forecast for that bucket.",
    "risk_forecast": "The risk forecast for the bucket that ends within the horizon.",
    "level_chance": "The chance of reaching a level within the horizon.",
    "host_risk": "The risk of the riskiest hosts in that bucket.",
    "warming_up": "1 while the history is too short to tell a surge from the usual.",
    "assessed_until_timestamp_seconds": "How far the site has been assessed.",
    "future_minutes": "Minutes with records that are dated in the future.",
    "sensor_silent": "1 while a sensor has been silent for longer than is usual.",
    "sensor_last_record_timestamp_seconds": "The minute of a sensor's latest record.",
    "open_warnings": "Warnings that have not resolved.",
    "open_pages": "Those of them that have paged.",
    "intrusions": "Open intrusions: suspected, or confirmed by a person.",
    "stored_alerts": "Alerts in the store.",
    "rejected_records": "Records that could not be read.",
    "part_up": "0 while a source or another part of the service is failing.",
    "part_behind": "1 while a source has more waiting.",
    "part_last_success_timestamp_seconds": "When a part last worked.",
    "notifications_waiting": "Messages in the outbox.",
    "notifications_oldest_timestamp_seconds": "When the longest-waiting message was queued.",
    "notifications_delivered_total": "Messages delivered.",
    "notifications_failures_total": "Attempts to deliver that failed.",
}
Sample = tuple[str, dict[str, str], float | None]  # None: unknown, and so left out

router = APIRouter(tags=["monitoring"])


@router.get("/healthz", response_model=schemas.Alive)
@router.head("/healthz", include_in_schema=False)
def healthz(service: TheService) -> Any:
    """Needs no token. It is 200 whenever the server answers: a restart would not bring a source back."""
    return {"status": status(service)["status"]}


@router.get("/api/v1/health", response_model=schemas.Status)
def health(service: TheService) -> Any:
    """Each source, each channel, and the service's own parts."""
    return status(service)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: TheService) -> Response:
    """In Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(_Collector(service))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4; charset=utf-8")


class _Collector:
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        samples = list(_of_service(self._service))
        for site, view in self._service.views.items():
            samples += [(name, {"site": site} | labels, value) for name, labels, value in _of_site(view)]
        for name, meaning in _HELP.items():
            family = (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(f"sitcast_{name}", meaning)
            # Names from logs may be of any length, and two that are cut to the same must not be listed twice.
            values = {
                tuple((key, printable(text)[:LONGEST_LABEL]) for key, text in labels.items()): value
                for own, labels, value in reversed(samples)
                if own == name and value is not None
            }
            for labels, value in sorted(values.items()):
                family.add_sample(f"sitcast_{name}", dict(labels), float(value))
            yield family


def _of_service(service: Service) -> Iterator[Sample]:
    found = status(service)
    yield "stored_alerts", {}, found["alerts"]
    yield "rejected_records", {}, found["rejected"]
    for part in found["parts"]:
        labels, worked = {"part": part["name"]}, part["last_success"]
        yield "part_up", labels, part["error"] is None
        yield "part_behind", labels, part["behind"]
        yield "part_last_success_timestamp_seconds", labels, worked and worked.timestamp()
    for channel in found["channels"]:
        labels, oldest = {"channel": channel["name"]}, channel["oldest"]
        yield "notifications_waiting", labels, channel["waiting"]
        yield "notifications_oldest_timestamp_seconds", labels, oldest and oldest.timestamp()
        yield "notifications_delivered_total", labels, channel["delivered"]
        yield "notifications_failures_total", labels, channel["failures"]
    still_open = service.warnings(is_open=True)
    for site in service.views:
        marks = Counter(host_marks([each for each in still_open if each["site"] == site]).values())
        for state in ("suspected", "confirmed"):
            yield "intrusions", {"site": site, "state": state}, marks[state]
    for name, chosen in (("open_warnings", still_open), ("open_pages", [each for each in still_open if each["paged"]])):
        counts = Counter((each["site"], each["kind"], each["level"]) for each in chosen)
        for key in {*counts, *product(service.views, get_args(Kind), LEVELS)}:
            yield name, dict(zip(("site", "kind", "level"), key, strict=True)), counts.get(key, 0)


def _of_site(view: SiteView) -> Iterator[Sample]:
    site, now = view.situation.site, view.now
    yield "warming_up", {}, view.situation.warming_up
    yield "assessed_until_timestamp_seconds", {}, micros(site.now) // 10**6
    yield "future_minutes", {}, view.minutes_ahead
    silent = silent_sensors(site)
    sensors = sorted(site.coverage.spans.items(), key=lambda pair: (pair[0] not in silent, pair[1][0], pair[0]))
    for sensor, (_, last) in sensors[:MOST_SENSORS]:
        yield "sensor_silent", {"sensor": sensor}, sensor in silent
        yield "sensor_last_record_timestamp_seconds", {"sensor": sensor}, last / 1e6
    if not view.live:  # what old logs ended on is not the risk now
        return
    for level, threshold in now["levels"].items():
        yield "level_threshold", {"level": level}, threshold
    for line, quantile in (("low", "0.1"), ("median", "0.5"), ("high", "0.9")):
        yield "risk_expected", {"quantile": quantile}, now["expected"]["risk"][line]
    if now["risk"] is not None:
        yield "risk", {}, now["risk"]
        yield "level", {}, LEVELS.index(now["level"])
        bucket = site.length - 1 - now["finished"]
        for row in drivers(site, "host", bucket, bucket + 1, MOST_HOSTS)["rows"]:
            yield "host_risk", {"host": row["host"]}, row["risk"]
    if outlook := view.outlook:
        for line, values in outlook["risk"].items():
            for ahead in (1, max(len(values) // 4, 1), len(values)):
                horizon = format_duration(ahead * site.grid.step)
                yield "risk_forecast", {"horizon": horizon, "quantile": line.removeprefix("q")}, values[ahead - 1]
        for chances in outlook["chances"]:
            horizon = format_duration(timedelta(seconds=chances["seconds"]))
            for level in LEVELS[1:]:
                yield "level_chance", {"horizon": horizon, "level": level}, chances[level]
