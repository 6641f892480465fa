"""Makes the README's screenshots from the demo: python -m benchmarks.dashboard_images [--folder docs/images]"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

import sitcast
from benchmarks.dashboard import chromium, served


def photograph(browser: Browser, url: str, down_to: str, scheme: str, file: Path) -> None:
    with browser.new_context(viewport={"width": 1280, "height": 1200}, color_scheme=scheme) as context:
        page = context.new_page()
        page.goto(url)
        page.wait_for_function("() => [...document.querySelectorAll('.chart')].every((chart) => chart.opened)")
        last = page.locator(down_to).first.bounding_box()
        page.screenshot(path=file, clip={"x": 0, "y": 0, "width": 1280, "height": last["y"] + last["height"] + 13})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as browser:
        sitcast.demo(scratch, seed=options.seed)
        photograph(
            browser, Path(scratch, "report.html").as_uri(), "main > .columns", "light", options.folder / "report.png"
        )
        with served("demo", "--serve", "--seed", options.seed) as url:
            photograph(browser, url, "#week", "dark", options.folder / "dashboard.png")


if __name__ == "__main__":
    main()
