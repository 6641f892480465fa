"""Tests in Chromium. They run only when asked for: `pytest tests/browser`."""

import os
import shutil
from contextlib import ExitStack
from importlib.util import find_spec

import pytest
from dashboard.served import history, marked_up, served

from sitcast.web.server import serving


@pytest.fixture(scope="session")
def chromium():
    if not (find_spec("playwright") and shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Playwright, and chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as opened,
    ):
        yield opened


@pytest.fixture
def expect(chromium):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(chromium):
    """Fails its test on any error in the console, any dialog, or any request that leaves the service."""
    faults = []

    def requested(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            faults.append(request.url)

    permissions = ["clipboard-read", "clipboard-write"]
    with chromium.new_context(viewport={"width": 1280, "height": 800}, permissions=permissions) as context:
        page = context.new_page()
        page.faults = faults
        page.on("request", requested)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        yield page
    assert faults == []


def _open(stack, folder, *arguments):
    site = stack.enter_context(served(folder, *arguments))
    site.url = stack.enter_context(serving(site.service))
    return site


@pytest.fixture
def own_site(tmp_path):
    """Opens a site that the test may change."""
    with ExitStack() as stack:
        yield lambda *arguments: _open(stack, tmp_path, *arguments)


@pytest.fixture(scope="session")
def site(chromium, tmp_path_factory):
    event = '[[event]]\nname = "Pen test"\nstart = 2026-03-10T09:00:00\nend = 2026-03-10T12:00:00'
    with ExitStack() as stack:
        yield _open(
            stack, tmp_path_factory.mktemp("site"), {"eve.json": history()}, f'[[source]]\npath = "logs"\n{event}'
        )


@pytest.fixture(scope="session")
def marked_site(chromium, tmp_path_factory):
    with ExitStack() as stack:
        yield _open(stack, tmp_path_factory.mktemp("marked"), {"eve.json": history()} | marked_up())
