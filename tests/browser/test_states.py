"""How the pages behave: updates, trouble, themes, the keyboard, phones and signing in."""

import re

from browser.test_tasks import drag
from dashboard.served import ATTACKER, END, VICTIM, attack, history, served
from made_sites import alert, as_eve
from notify.receivers import free_port, web
from servers.proxy import nginx, public_url

from sitcast.web.server import serving

TOKEN = "a-token-of-some-length"
OTHER_VIEWS = "mute", "event", "tuning", "trust", "alerts", "search?q=1", f"why?source={ATTACKER}"
X_RANGE = "chart => String(chart.layout.xaxis.range)"


def test_an_update_keeps_zoom_scroll_focus_and_a_half_typed_note(page, expect, own_site):
    site = own_site({"eve.json": history()})
    page.goto(site.url)
    page.get_by_role("link", name="Look into it").click()
    expect(page.locator("#causes")).to_be_visible()
    drag(page, "#risk-chart", 0.5, 0.7)
    page.get_by_label("Note").fill("Half a thou")
    page.evaluate("scrollTo(0, 40)")
    chart = page.locator("#risk-chart")
    zoom, points = chart.evaluate(X_RANGE), chart.evaluate("chart => chart.data.find(t => t.name == 'Risk').x.length")
    site.hour += 2
    site.add(as_eve(attack(END, 2)))
    page.wait_for_function(
        f"() => document.querySelector('.chart').data.find(t => t.name == 'Risk').x.length > {points}"
    )
    page.keyboard.type("ght")
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    assert (chart.evaluate(X_RANGE), page.evaluate("scrollY")) == (zoom, 40)


def test_an_empty_store_says_so_and_fills_by_itself(page, expect, own_site):
    site = own_site({"eve.json": ""})
    page.goto(site.url)
    expect(page.locator("h1")).to_have_text("No alerts yet")
    (site.folder / "logs" / "eve.json").write_text(as_eve([alert(END - 0.5)]))
    site.service.follow()
    expect(page.get_by_role("status")).to_contain_text("reading the history")
    site.service.assess()
    expect(page.locator("#open-warnings")).to_contain_text("history is still too short")
    expect(page.locator(".answers .answer").nth(2)).to_have_text("No forecast")
    expect(page.locator("#risk-chart .main-svg").first).to_be_visible()


def test_a_lost_connection_is_told_and_loses_no_note(page, expect, tmp_path):
    with served(tmp_path, {"eve.json": history()}) as site:
        with serving(site.service) as url:
            page.goto(url)
            page.get_by_role("link", name="Look into it").click()
            page.get_by_label("Your name").fill("Kim")
            page.get_by_label("Note").fill("On it")
        expect(page.locator("#connection")).to_contain_text("Connection lost")
        expect(page.locator(".live")).to_be_hidden()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator(".form-fault")).to_contain_text("Not saved")
        with serving(site.service, port=int(url.rpartition(":")[2])):
            expect(page.locator("#connection")).to_be_hidden()
            expect(page.locator(".form-fault")).to_contain_text("Not saved")
            page.reload()
            expect(page.get_by_label("Note")).to_have_value("On it")
            page.get_by_role("button", name="Acknowledge").click()
            expect(page.locator("#steps")).to_contain_text("On it")
            expect(page.get_by_label("Note")).to_have_value("")
            page.close()
    page.faults[:] = [fault for fault in page.faults if "ERR_CONNECTION" not in fault]


def test_a_link_leads_through_signing_in(page, expect, own_site, monkeypatch):
    monkeypatch.setenv("SITCAST_TOKEN", TOKEN)
    site = own_site({"eve.json": history()})
    page.goto(f"{site.url}/mute?host={VICTIM}")
    for token in ("wrong", TOKEN):
        expect(page.get_by_role("alert")).to_have_count(int(token == TOKEN))
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
    expect(page.locator("#mute-risk")).to_contain_text("lower", timeout=120_000)
    page.context.clear_cookies()
    expect(page.locator("h1")).to_have_text("Sign in")
    page.get_by_label("Access token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Host", exact=True)).to_have_value(VICTIM)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_browser_signs_in_and_acts_behind_nginx(chromium, expect, own_site, monkeypatch, tmp_path):
    monkeypatch.setenv("SITCAST_TOKEN", TOKEN)
    port = free_port()
    site = own_site({"eve.json": history()}, f'server.public_url = "{public_url(port)}"\n[[source]]\npath = "logs"')
    with nginx(tmp_path / "nginx", port, site.url), chromium.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(site.service.warnings()[0]["url"])
        page.get_by_label("Access token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_label("Your name").fill("Kim")
        page.get_by_role("button", name="Confirmed").click()
        expect(page.locator("#steps")).to_contain_text("Kim confirmed it")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")


def test_another_sites_form_cannot_close_a_warning(chromium, own_site, monkeypatch):
    monkeypatch.setenv("SITCAST_TOKEN", TOKEN)
    site = own_site({"eve.json": history()})
    (warning,) = site.service.warnings(is_open=True)
    form = (
        f'<form method="post" action="{warning["url"]}"><input name="name" value="x"><button name="do" value="close">'
    )
    # Another port of the same host gets the cookie, whatever its SameSite.
    with web() as other, chromium.new_context() as context:
        page = context.new_page()
        page.request.post(f"{site.url}/sign-in", form={"token": TOKEN})
        page.route(other.url, lambda route: route.fulfill(body=form, content_type="text/html"))
        page.goto(other.url)
        with page.expect_response(warning["url"]) as reply:
            page.get_by_role("button").click()
    assert reply.value.status == 403
    assert site.service.warnings(is_open=True)[0]["history"] == []


def test_the_focus_follows_a_host_while_another_rises_above_it(page, expect, own_site):
    site = own_site({"eve.json": history()})
    page.goto(site.url)
    hosts = page.locator("#hosts .drivers a")
    hosts.first.focus()
    site.add(as_eve(attack(hours=3, target="10.0.0.9", sid=8) * 9))
    expect(hosts.first).to_have_text("10.0.0.9")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(VICTIM)


def test_the_theme_follows_the_system_until_one_is_chosen(page, expect, site):
    def is_dark(dark):
        expect(page.locator("body")).to_have_css(
            "background-color", "rgb(14, 19, 27)" if dark else "rgb(244, 246, 249)"
        )
        tick = page.locator("#risk-chart .xtick text").first
        expect(tick).to_have_css("fill", "rgb(155, 168, 186)" if dark else "rgb(90, 102, 120)")

    page.goto(site.url)
    is_dark(False)
    page.emulate_media(color_scheme="dark")
    is_dark(True)
    page.get_by_role("button", name="light and dark").click()
    is_dark(False)
    page.reload()
    is_dark(False)


def test_the_keyboard_alone_reaches_a_host_and_its_export(page, expect, site):
    def tab_to(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").strip() == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"{text} cannot be reached")

    page.goto(site.url)
    page.keyboard.type("gy")
    expect(page.locator("h1")).to_have_text("Network")
    tab_to(VICTIM)
    expect(page.locator("h1")).to_have_text(VICTIM)
    tab_to("7d")
    expect(page.locator(".choice [aria-current]").first).to_have_text("7d")
    expect(page.get_by_role("link", name="7d")).to_be_focused()
    page.locator("#export-menu summary").press("Enter")
    expect(page.get_by_role("link", name="Offline report")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Offline report")).to_be_hidden()


def test_every_view_fits_a_phone_and_names_its_levels(page, marked_site):
    page.set_viewport_size({"width": 360, "height": 740})
    warning = page.request.get(f"{marked_site.url}/api/v1/warnings").json()[0]["id"]
    for view in ("sites", "now", "why", f"why?host={VICTIM}", "warnings", f"warnings/{warning}", *OTHER_VIEWS):
        page.goto(f"{marked_site.url}/{view}")
        page.wait_for_function("() => [...document.querySelectorAll('.chart')].every(chart => chart.opened)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
        assert all(re.fullmatch("[A-Za-z]+", text.strip()) for text in page.locator(".level").all_text_contents())


def test_the_demo_is_served_live(page, expect):
    from benchmarks.dashboard import served as served_by_command  # it needs Playwright

    with served_by_command("demo", "--serve", "--days", 21) as url:
        page.goto(url)
        expect(page.locator(".clock")).to_contain_text("Simulated data")
        expect(page.locator("#break-in")).to_contain_text("web-1")
        expect(page.locator("#break-in, #open-warnings").filter(has_text="bastion").first).to_be_visible(
            timeout=120_000
        )
        page.close()
