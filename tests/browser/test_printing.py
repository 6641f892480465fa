"""The report and the backtest's page, on the first screen and on A4."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from live.stepped import Stepped
from made_sites import as_eve
from report.breached import BREAK_IN, QUICK, VICTIM, break_in, days, trickle

import sitcast

pytestmark = pytest.mark.filterwarnings("ignore::sitcast.SitcastWarning")
FIRST_PAGE = [
    "Has anyone got in?",
    "What was done?",
    "before",
    "What to expect",
    "Was the data complete?",
    "Leading attackers",
]
A4_WIDTH, MARGIN = 595, 35  # points


@pytest.fixture(scope="module")
def report(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    burst = [each | {"count": 40, "severity": "high"} for each in trickle(130, 131, signature="old burst", sid=5)]
    (folder / "eve.json").write_text(as_eve([*days(12), *burst, *break_in()]))
    sitcast.report(folder / "eve.json", folder / "report.html", since="7d", tz="UTC")
    return folder / "report.html"


def printed(page, html, scheme="light"):
    """The PDF's path, and the text of each of its pages."""
    assert shutil.which("pdftotext"), "needs poppler-utils"
    page.emulate_media(color_scheme=scheme)
    page.goto(html.as_uri())
    page.pdf(path=(pdf := html.with_name(f"{html.stem}-{scheme}.pdf")), prefer_css_page_size=True)
    boxes = subprocess.run(["pdftotext", "-bbox", pdf, "-"], capture_output=True, text=True, check=True).stdout
    assert {round(float(width)) for width in re.findall(r'<page width="([\d.]+)"', boxes)} == {A4_WIDTH}
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) <= A4_WIDTH - MARGIN
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True).stdout
    return pdf, [" ".join(each.split()) for each in text.split("\f")]


def pixels(pdf):
    image = subprocess.run(["pdftoppm", "-gray", "-r", "40", pdf], capture_output=True, check=True).stdout
    return np.frombuffer(image, np.uint8).astype(int)


def test_the_first_screen_is_the_managers(page, expect, report):
    page.goto(report.as_uri())
    for card in page.locator("#summary .card").all():
        expect(card).to_be_in_viewport(ratio=1)
    expect(page.locator(".answers")).not_to_be_in_viewport()
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_dark_system_prints_what_a_light_one_does(page, report):
    (light, pages), (dark, _) = (printed(page, report, scheme) for scheme in ("light", "dark"))
    assert np.abs(pixels(light) - pixels(dark)).max() < 16
    assert all(words in pages[0] for words in [*FIRST_PAGE, f"Probably yes: {VICTIM}"])
    assert not re.search(r"\u03c3|\bauto\b|quantile|Normal|The details", pages[0])
    assert pages[1].startswith("The details")
    whole = " ".join(pages)
    assert whole.count("Suggested measures") == page.locator("details.warning").count() > 0
    heat_map = next(each for each in pages if "Risk by host and time" in each)
    assert "Fri 13 Mar" in heat_map and "10.0.0.3" in heat_map


def test_a_bad_week_still_fits_the_first_page(page, tmp_path):
    gone = "".join(f'[[source]]\npath = "missing-{number}/a-long-name/eve.json"\n' for number in range(5))
    live = Stepped(tmp_path, BREAK_IN + 1, f'{QUICK}[[source]]\npath = "logs"\n{gone}', follow=False)
    with live.service:
        victims = [each for number in range(6) for each in break_in(victim=f"10.0.0.{number + 1}")]
        live.write([*trickle(0, BREAK_IN + 1), *victims])
        live.step()
        for warning in live.warnings():
            live.service.act(warning["id"], "confirmed", "Alexandra Example-Smith", "A long note. " * 100)
    sitcast.report(output=tmp_path / "report.html", store=live.store, config=live.config, since="3d")
    _, pages = printed(page, tmp_path / "report.html")
    assert all(words in pages[0] for words in [*FIRST_PAGE, "Yes: 6 hosts", "5 sources of logs cannot be read"])
    assert pages[1].startswith("The details")


def test_the_backtest_names_its_winner_and_fits_the_paper(page, report):
    result = sitcast.backtest(sitcast.assess(report.with_name("eve.json")), models=["naive"], origins=3)
    (html := report.with_name("backtest.html")).write_text(result.to_html(), "utf-8")
    (light, pages), (dark, _) = (printed(page, html, scheme) for scheme in ("light", "dark"))
    assert f"{result.leaderboard['model'][0]} forecasts best" in pages[0] and "CPU s" in pages[0]
    assert np.abs(pixels(light) - pixels(dark)).max() < 16
