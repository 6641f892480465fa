"""A weather forecast for network security: alert logs in; risk, forecasts and warnings out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sitcast.core.errors import SitcastError, SitcastWarning

if TYPE_CHECKING:
    from sitcast.app.assess import assess
    from sitcast.app.attackers import attackers
    from sitcast.app.backtest import backtest
    from sitcast.app.backup import backup
    from sitcast.app.demo import demo
    from sitcast.app.forecast import forecast
    from sitcast.app.ingest import ingest
    from sitcast.app.inspect import inspect
    from sitcast.app.notify_test import notify_test
    from sitcast.app.replay import replay
    from sitcast.app.report import report
    from sitcast.web import serve

__all__ = [
    "SitcastError",
    "SitcastWarning",
    "assess",
    "attackers",
    "backtest",
    "backup",
    "demo",
    "forecast",
    "ingest",
    "inspect",
    "notify_test",
    "replay",
    "report",
    "serve",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `sitcast --help` pays for no numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'sitcast' has no attribute {name!r}")
    return getattr(import_module("sitcast.web" if name == "serve" else f"sitcast.app.{name}"), name)
