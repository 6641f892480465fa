"""`sitcast demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sitcast.cli.log_options import Json, Page, Port
from sitcast.cli.output import note
from sitcast.cli.report import show_findings
from sitcast.core.errors import SitcastError
from sitcast.core.phrases import count


def demo(
    folder: Annotated[Path, Option(metavar="DIR", help="Where the log and the report go.")] = Path("sitcast-demo"),
    output: Page = None,
    as_json: Json = False,
    days: Annotated[int, Option(metavar="N", help="The length of the log.")] = 42,
    hosts: Annotated[int, Option(metavar="N", help="The size of the site.")] = 40,
    rate: Annotated[float, Option(metavar="N", help="Multiplies the everyday alerts.")] = 1.0,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives another log.")] = 0,
    serve: Annotated[
        bool, Option("--serve", help="Show the site live on the dashboard, in place of a report.")
    ] = False,
    port: Port = None,
) -> None:
    """Simulate a site's logs, then report on them or serve them.

    Example: sitcast demo --serve
    """
    from sitcast.app.demo import demo

    if serve and (output or as_json):
        raise SitcastError("--serve writes no report; the dashboard's Export menu has one")
    if port is not None and not serve:
        raise SitcastError("--port is for the dashboard; give --serve too")
    simulating = f"Simulating {count(days, 'day')} at a site of {count(hosts, 'host')}"
    if serve:
        note(f"{simulating}, up to now.")
        _serve(port, days, hosts, rate, seed)
    else:
        output = output or folder / "report.html"
        note(f"{simulating} into {folder / 'eve.json'}.")
        show_findings(demo(folder, output, days=days, hosts=hosts, rate=rate, seed=seed), output, as_json)


def _serve(port: int | None, days: int, hosts: int, rate: float, seed: int) -> None:
    from sitcast.app.demo import live_site
    from sitcast.web import serve

    with live_site(days, hosts, rate, seed) as config:
        hint = "A second attack begins within a minute."
        store = config.with_name("store")
        serve(config=config, store=store, port=port, ready=lambda url: note(f"Open {url}. Stop with Ctrl-C.", hint))
