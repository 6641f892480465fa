"""What a user comes to do."""

import csv
import re
import tomllib

import pytest
from dashboard.served import ATTACKER, END, MARKUP, VICTIM, attack, history
from dashboard.test_intrusions import STORY
from made_sites import as_eve, at, office


def numbers(page, cells):
    return [float(text.replace(",", "")) for text in page.locator(cells).all_inner_texts()]


def traces(page, chart="#risk-chart"):
    page.locator(f"{chart} .main-svg").first.wait_for()
    return page.locator(chart).evaluate("chart => chart.data.map(trace => trace.name)")


def copied(page, expect, card):
    page.locator(card).get_by_role("button", name="Copy").click()
    expect(page.locator("#said")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def exported(page, name):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value


def test_now_answers_how_bad_how_unusual_and_what_next(page, expect, site):
    page.goto(site.url)
    expect(page.locator(".answers .answer").nth(0)).to_have_text(re.compile("high|severe"))
    expect(page.locator(".answers .answer").nth(1)).to_have_text("Yes, very")
    expect(page.locator(".chances th")).to_have_text(["Level", "Next 24 hours", "Next 7 days"])
    expect(page.locator(".chances tbody tr")).to_have_text([re.compile(r"\d%"), *[re.compile("Already reached")] * 3])
    expect(page.locator("#open-warnings")).to_contain_text(VICTIM)
    expect(page.locator("#sensors")).to_contain_text("Watching")
    expect(page.locator(".clock")).to_contain_text("(Europe/Berlin)")
    expect(page.locator(".week h3")).to_have_count(7)
    page.get_by_role("link", name="Next 7 days").click()
    page.wait_for_function(
        "() => document.querySelector('.chart').data?.find(t => t.name == 'Forecast').x.length == 168"
    )


def test_several_sites_are_ranked(page, expect, own_site):
    calm = as_eve(each for each in office(10) if each["time"] < at(END))
    config = "\n".join(f'[[source]]\npath = "logs/{name}.json"\nsite = "{name}"' for name in ("berlin", "zagreb"))
    page.goto(own_site({"berlin.json": calm, "zagreb.json": history()}, config).url)
    expect(page.locator(".sites strong")).to_have_text(["zagreb", "berlin"])
    page.get_by_role("link", name="zagreb").click()
    page.get_by_role("link", name="Look into it").click()
    expect(page.locator("#decide")).to_be_visible()
    expect(page.locator("#site-menu summary")).to_have_text("zagreb")
    page.locator("#site-menu summary").click()
    page.get_by_role("link", name="berlin").click()
    expect(page).to_have_url(re.compile(r"/warnings\?site=berlin$"))


def test_the_drill_down_adds_up_at_each_step_and_ends_in_a_filter(page, expect, site):
    page.goto(f"{site.url}/why")
    expect(page.locator("#unusual tbody tr").first).to_contain_text(re.compile(f"{VICTIM}.*far above", re.S))
    for name in (VICTIM, "tcp/80", "web shell", ATTACKER):
        risks = numbers(page, "#parts tbody td:nth-last-child(2)")
        assert sum(risks) == pytest.approx(numbers(page, "#parts tfoot td:nth-last-child(2)")[0], abs=len(risks))
        page.locator("#parts tbody a").first.click()
        expect(page.locator("h1")).to_have_text(name)
        assert numbers(page, "#parts tfoot td:nth-last-child(2)") == risks[:1]
        assert ("Expected (80%)" in traces(page)) == (name != ATTACKER)
    page.get_by_text("KQL", exact=True).click()
    assert f'source.ip:"{ATTACKER}"' in copied(page, expect, "#filters")
    page.reload()
    expect(page.locator("[data-tool=KQL]")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("web shell")


def drag(page, chart, start, end):
    traces(page, chart)
    box = page.locator(f"{chart} .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()


def test_history_marks_gaps_and_events_and_a_zoom_chooses_the_time(page, expect, site):
    page.goto(f"{site.url}/why")
    expect(page.locator("#risk-chart")).to_contain_text("No sensor")
    expect(page.locator("#risk-chart")).to_contain_text("Pen test")
    drag(page, "#risk-chart", 0.1, 0.2)
    expect(page).to_have_url(re.compile(r"start=2026-03-0\dT.*&end=2026-03-0\dT"))
    expect(page.locator("#beside")).not_to_contain_text("web shell")
    traces(page)
    page.locator("#risk-chart .nsewdrag").dblclick(force=True)
    expect(page.locator("#beside")).to_contain_text("web shell")


def test_the_heat_map_and_the_search_lead_to_a_host(page, expect, site):
    page.goto(f"{site.url}/why")
    traces(page, "#heat-map")
    page.locator("#heat-map .nsewdrag").hover(position={"x": 40, "y": 5}, force=True)
    expect(page.locator("#heat-map .hovertext")).to_contain_text(VICTIM)
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("h1")).to_have_text(VICTIM)
    page.get_by_role("link", name="Network").click()
    expect(page.locator("h1")).to_have_text("Network")
    page.keyboard.type("/0.0.3\n")
    expect(page).to_have_url(f"{site.url}/why?host=10.0.0.3&last=all")


def test_a_warning_is_explained_and_acknowledged(page, expect, own_site):
    site = own_site({"eve.json": history()})
    (warning,) = page.request.get(f"{site.url}/api/v1/warnings?open=true").json()
    page.goto(warning["url"] or f"{site.url}/warnings/{warning['id']}")
    expect(page.locator("#causes")).to_contain_text(re.compile(f"web shell.*{ATTACKER}", re.S))
    expect(page.locator("#measures li").first).to_be_visible()
    expect(page.locator("#steps")).to_contain_text("Opened")
    page.get_by_label("Your name").fill(MARKUP)
    page.get_by_label("Note").fill("Isolated the host")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#steps")).to_contain_text(f"{MARKUP} acknowledged it Wed 11 Mar 2026, 15:59 Isolated the host")
    expect(page.locator(".badge")).to_have_count(0)
    page.get_by_label("Your name").fill("Ana")
    page.get_by_role("button", name="Add the note").click()
    expect(page.locator(".form-fault")).to_contain_text("Note: it must be filled in")
    page.faults[:] = [fault for fault in page.faults if "400" not in fault]
    for button, standing in (("False alarm", "Closed False alarm"), ("Reopen", "Open"), ("Acknowledge", "✓ Ana")):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#standing")).to_contain_text(standing)
    expect(page.locator("#steps")).to_contain_text(re.compile("Isolated the host.*false alarm.*reopened it", re.S))
    page.goto(f"{site.url}/warnings?show=acknowledged")
    expect(page.locator("#list tbody tr")).to_have_count(1)
    assert traces(page, "#timeline-chart")


def test_an_intrusion_is_read_followed_to_its_alerts_and_confirmed(page, expect, own_site):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(own_site({"eve.json": as_eve(STORY)}).url)
    expect(page.locator("main .answer").first).to_have_text("Probably yes")
    page.locator("#break-in").get_by_role("link", name=VICTIM).click()
    expect(page.locator("#story h3")).to_have_text(["Initial access", "Command and control"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="4 records").click()
    expect(page.locator("#alerts tbody tr")).to_have_text([re.compile("CnC Checkin.*rule 1:2.*outbound", re.S)] * 4)
    page.go_back()
    page.get_by_label("Your name").fill("Kim")
    page.get_by_role("button", name="Confirmed").click()
    expect(page.locator("#standing")).to_contain_text("Confirmed")
    page.locator("#involved").get_by_role("link", name=VICTIM).click()
    expect(page.locator("main")).to_contain_text("This host is compromised")


def test_a_mute_is_previewed_and_its_lines_work_in_the_config(page, expect, own_site):
    site = own_site({"eve.json": history()})
    page.goto(site.url)
    page.get_by_role("link", name="Look into it").click()
    page.get_by_role("link", name="Preview a mute").click()
    expect(page.get_by_role("status")).to_contain_text("Replaying")
    expect(page.locator("#preview")).to_contain_text("would hide 48 high or critical alerts", timeout=120_000)
    expect(page.locator("#mute-pages")).to_contain_text("1 fewer")
    promised = page.locator("#mute-risk .answer").inner_text().split()[-1]
    lines = copied(page, expect, "#lines")
    assert tomllib.loads(lines)["mute"][0]["signature"] == "1:7"
    with (site.folder / "sitcast.toml").open("a") as config:
        config.write(lines)
    for _ in range(2):
        site.service.reconfigure()
    site.step()
    page.goto(f"{site.url}/why?last=all")
    expect(page.locator("#parts tfoot")).to_contain_text(promised)


def test_a_mute_is_previewed_afresh_applied_found_again_and_undone(page, expect, own_site):
    site = own_site({"eve.json": history()})
    page.goto(f"{site.url}/tuning")
    page.get_by_role("link", name="Mute a rule").click()
    page.get_by_label("Source", exact=True).fill(ATTACKER)
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("would hide 36 high", timeout=120_000)
    page.get_by_label("Reason").fill("Our own scanner")
    site.add(as_eve(attack(END - 1, 1, sid=8)))
    expect(page.locator("#arrived")).to_contain_text("12 of them high or critical")
    expect(page.get_by_label("Reason")).to_have_value("Our own scanner")
    page.get_by_role("link", name="Preview again").click()
    expect(page.locator("#preview")).to_contain_text("would hide 48 high", timeout=120_000)
    page.get_by_label("Reason").fill("Our own scanner")
    page.get_by_label("Your name").fill("Kim")
    page.get_by_role("button", name="Apply the mute").click()
    expect(page.locator(".rules")).to_contain_text(re.compile("Our own scanner.*Until Fri 10 Apr.*Made by Kim", re.S))
    assert tomllib.loads(exported(page, "as TOML").path().read_text())["mute"][0]["source"] == ATTACKER
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".rules")).to_contain_text("Undone by Kim")
    assert site.service.config.settings.mute == ()


def test_a_known_event_is_previewed_and_applied(page, expect, own_site):
    site = own_site({"eve.json": history()})
    page.goto(f"{site.url}/event?host={VICTIM}")
    page.faults.clear()  # it has no times yet
    page.get_by_label("Start").fill("2026-03-11T12:00")
    page.get_by_label("End", exact=True).fill("2026-03-11T18:00")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#mute-pages")).to_contain_text("1 fewer", timeout=120_000)
    page.get_by_label("Reason").fill("Red team")
    page.get_by_label("Your name").fill("Kim")
    page.get_by_role("button", name="Apply the known event").click()
    expect(page.locator(".rules")).to_contain_text("Red team")
    site.step()
    page.goto(f"{site.url}/why?host={VICTIM}")
    expect(page.locator("#risk-chart")).to_contain_text("Red team")


def test_a_zoom_and_a_row_keep_the_range_the_measure_and_the_place(page, expect, site):
    page.goto(f"{site.url}/why?last=7d&measure=alerts")
    drag(page, "#risk-chart", 0.95, 0.99)
    page.locator("#risk-chart .nsewdrag").dblclick(force=True)
    expect(page.locator("#fault")).to_have_count(0)
    page.reload()
    drag(page, "#risk-chart", 0.1, 0.2)
    expect(page).to_have_url(re.compile("start="))
    traces(page)
    page.locator("#risk-chart .nsewdrag").dblclick(force=True)
    expect(page).to_have_url(f"{site.url}/why?last=7d&measure=alerts")
    traces(page)
    page.evaluate("scrollTo(0, 200)")
    page.locator("#parts tbody a").first.click()
    expect(page.locator("h1")).to_have_text(VICTIM)
    expect(page.locator(".choice [aria-current]")).to_have_text(["7d", "Alerts"])
    page.go_back()
    expect(page.locator("h1")).to_have_text("Network")
    assert page.evaluate("scrollY") == 200


def test_trust_shows_the_record_at_once_and_the_leaderboard_when_it_is_ready(page, expect, site):
    page.goto(f"{site.url}/trust")
    expect(page.locator("#record")).to_contain_text(re.compile(r"earned belief.*simple rule.*expected range\d+%", re.S))
    assert "Expected (80%)" in traces(page)
    expect(page.locator("#days tbody tr").first).to_be_visible()
    board = page.locator("#leaderboard tbody")
    expect(board).to_contain_text("ga-elman", timeout=300_000)
    expect(board).to_contain_text("cmaes-svr")
    expect(board).not_to_contain_text("failed")
    with exported(page, "Leaderboard as CSV").path().open() as file:
        assert {"auto", "seasonal-naive", "ga-elman"} < {row["model"] for row in csv.DictReader(file)}


def test_a_view_exports_csv(page, site):
    page.goto(f"{site.url}/why?host={VICTIM}&service=tcp/80")
    with exported(page, "Risk by signature as CSV").path().open() as file:
        assert [row["signature"] for row in csv.DictReader(file)] == ["web shell", "policy"]


def test_markup_stays_text_on_the_dashboard_and_in_the_report(page, expect, marked_site, tmp_path):
    def shows_as_text(*names):
        for name in names:
            expect(page.locator("main")).to_contain_text(f"{name} {MARKUP}")
        page.wait_for_function("() => [...document.querySelectorAll('.chart')].every(chart => chart.opened)")
        expect(page.locator("main img, main script, main [*|href='//x']")).to_have_count(0)

    page.goto(f"{marked_site.url}/trust")
    shows_as_text("sensor")
    page.goto(f"{marked_site.url}/why")
    shows_as_text("host", "sig", "Login by")
    expect(page.locator("#heat-map")).to_contain_text("host <img src=x")
    page.locator("#parts").get_by_role("link", name="host <img").click()
    expect(page.locator("h1")).to_have_text(f"host {MARKUP}")
    page.locator("#beside a").first.click()
    expect(page.locator("h1")).to_have_text(f"Login by {MARKUP}")
    page.goto(f"{marked_site.url}/warnings")
    page.locator("#list a", has_text="host <img").click()
    shows_as_text("host", "Login by")
    exported(page, "Offline report").save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    shows_as_text("host", "sig", "Login by", "sensor")
