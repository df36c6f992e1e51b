"""The dashboard in real Chromium. The `page` fixture fails any test that logs a console error."""

import json
import re
from datetime import timedelta

from msgspec.structs import replace
from playwright.sync_api import expect

from streamminer.connectors.errors import UnavailableError
from streamminer.model.query import Query
from streamminer.web import events
from tests.web.samples import HOSTILE_NAMES, basket

TEA = [basket(tea=3, cake=5)] * 2
SOUP = [basket(soup=7, bread=3)] * 2


def rows(page, card="#standing"):
    return page.locator(f"{card} .row")


def utilities(page, card="#standing"):
    return rows(page, card).locator(".utility")


def test_it_waits_then_follows_the_stream_and_goes_back(start, page):
    running = start(window=6, every=2)
    page.goto(running.url)
    expect(page.get_by_text("Waiting for the first window")).to_be_visible()

    running.send(b"not json")
    expect(page.locator("#banners")).to_contain_text("Every message so far was rejected")
    expect(page.locator("#rejects")).to_contain_text("not valid JSON")

    running.send(*TEA, snapshots=1)
    expect(rows(page)).to_have_text([re.compile(r"cake63%tea38%.*16.*2 baskets")])
    expect(page.locator("#pill")).to_have_text("Live")
    rows(page).first.focus()

    running.send(*SOUP, snapshots=1)
    expect(utilities(page)).to_have_text(["20", "16"])
    expect(rows(page).locator(".mark")).to_have_text(["New", "steady"])
    expect(rows(page).nth(1)).to_be_focused()
    expect(page.locator("#feed .change")).to_have_text([re.compile(r"soup \+ breadEntered")])

    running.send(basket(soup=7, bread=3), basket(gold=99), *[basket(gold=1)] * 2, snapshots=2)
    expect(utilities(page)).to_have_text(["30"])
    expect(page.locator("#feed .change").first).to_contain_text("cake + teaLeft the list, was")
    page.get_by_role("button", name="Everything").click()
    expect(utilities(page)).to_have_text(["101", "30"])
    expect(rows(page).locator(".mark.rising")).to_contain_text("2%")
    page.get_by_role("searchbox").fill("SOU")
    expect(utilities(page)).to_have_text(["30"])

    page.locator("#slider").press("ArrowLeft")
    page.locator("#slider").press("ArrowLeft")
    expect(page.locator("#position")).to_have_text("Snapshot 2 of 4")
    running.send(*TEA, snapshots=1)
    expect(page.locator("#position")).to_have_text("Snapshot 2 of 5")
    expect(utilities(page)).to_have_text(["20"])
    page.get_by_role("button", name="Back to live").click()
    expect(rows(page).locator(".mark.falling")).to_contain_text("67%")
    assert all(url.startswith(running.url) for url in page.requested)


def test_a_query_its_download_and_a_drill_down(start, page):
    running = start(window=100)
    running.send(*TEA, *SOUP, basket(tea=3, cake=50, **{"jam, red": 2}) | {"id": "big-one"})
    page.goto(running.url)
    page.get_by_label("Min utility").fill("lots")
    page.allowed.append("status of 400")
    page.get_by_role("button", name="Run query").click()
    expect(page.locator("#ask-problem")).to_contain_text("must be an amount")

    page.get_by_label("Min utility").fill("10")
    page.get_by_label("With items").fill('"jam, red", tea')
    page.keyboard.press("Enter")
    expect(utilities(page, "#answer")).to_have_text(["55"])
    page.get_by_label("With items").fill("tea")
    page.keyboard.press("Enter")
    expect(utilities(page, "#answer")).to_have_text(["69", "55"])

    def download(name):
        with page.expect_download() as saved:
            page.get_by_role("button", name=name).click()
        return saved.value.path().read_text()

    running.send(*TEA)
    assert [one["utility"] for one in json.loads(download("JSON"))["itemsets"]] == [69, 55]
    assert ",69,3," in download("CSV").splitlines()[1]

    rows(page, "#answer").first.press("Enter")
    drawer = page.get_by_role("dialog", name="cake + tea")
    expect(drawer.locator(".figure").first).to_contain_text("Utility85")
    expect(drawer.get_by_role("img", name="Utility from")).to_be_visible()
    expect(drawer.get_by_role("row", name="big-one")).to_contain_text("53")
    expect(drawer.get_by_role("row", name="jam, red")).to_contain_text("20%")
    page.keyboard.press("Escape")
    expect(rows(page, "#answer").first).to_be_focused()


def test_the_token_and_a_restart(start, page):
    running = start(window=4, every=2, token="s3cret")
    running.send(*TEA, snapshots=1)
    page.allowed += ["status of 401", "ERR_CONNECTION_"]
    page.goto(running.url)
    page.get_by_label("Token").fill("guess")
    page.keyboard.press("Enter")
    expect(page.get_by_text("refused that token")).to_be_visible()
    page.get_by_label("Token").fill("s3cret")
    page.keyboard.press("Enter")
    expect(utilities(page)).to_have_text(["16"])
    page.reload()
    expect(page.locator("#pill")).to_have_text("Live")

    running.stop()
    expect(page.locator("#banners")).to_contain_text("Connection lost")
    with running:
        running.send(*SOUP, snapshots=1)
        expect(utilities(page)).to_have_text(["20", "16"])
        expect(page.locator("#banners")).to_be_empty()
    assert not [url for url in page.requested if "s3cret" in url]


def test_it_works_under_a_proxys_prefix(start, page):
    running = start(window=2)
    running.send(*TEA, snapshots=1)
    prefix = f"{running.url}miner/"
    page.route(
        f"{prefix}**",
        lambda route: route.continue_(url=route.request.url.replace(prefix, running.url)),
    )
    page.route(re.compile(f"{running.url}(?!miner/)"), lambda route: route.abort())
    page.goto(prefix)
    expect(utilities(page)).to_have_text(["16"])


def test_a_group_instance_opens_on_its_first_key(start, page, monkeypatch):
    running = start(window=2, inputs={"key_by": "key"})
    running.send(*[basket("north", tea=3, cake=5)] * 2, *[basket("south", gold=9)] * 2, snapshots=4)
    status = running.service.status
    monkeypatch.setattr(running.service, "status", lambda: replace(status(), group="tills"))
    page.goto(running.url)
    expect(page.locator("#pick-key option")).to_have_text(["north", "south"])
    expect(utilities(page)).to_have_text(["16"])


def test_a_snapshot_without_bundles_offers_to_find_them(start, page):
    running = start(window=3, queries={None: Query(top=1)})
    running.send(*TEA, basket(gold=99), snapshots=1)
    page.goto(running.url)
    expect(page.get_by_text("No bundles in this snapshot")).to_be_visible()
    page.get_by_role("button", name="Find the best bundles").click()
    expect(utilities(page, "#answer")).to_have_text(["16"])


def test_a_snapshot_of_a_few_large_baskets_offers_what_sells_together(start, page):
    orders = [basket(**{f"{order}-{item}": 9 for item in range(12)}) for order in range(10)]
    running = start(window=26, queries={None: Query(top=10)})
    running.send(*orders * 2, *TEA * 3, snapshots=1)
    page.goto(running.url)
    expect(page.get_by_text("Most of these come from a few large baskets.")).to_be_visible()
    page.get_by_role("button", name="Find those").click()
    expect(utilities(page, "#answer")).to_have_text(["48"])
    expect(page.get_by_label("Min bond")).to_be_visible()
    expect(rows(page, "#answer")).to_be_in_viewport()


def test_hostile_names_stay_text(start, page):
    key, name = HOSTILE_NAMES[:2]
    queries = {"plain": Query(top=1), name: Query()}
    running = start(window=4, every=2, queries=queries, inputs={"key_by": "key"})
    sale = basket(key, **dict.fromkeys(HOSTILE_NAMES, 1))
    sales = [sale | {"id": id} for id in HOSTILE_NAMES[:2]]
    running.send(*[basket(key, tea=1)] * 2, *sales, key.encode(), snapshots=8)
    page.goto(running.url)
    page.locator("#pick-name").select_option(label=name)
    page.locator("#pick-key").select_option(label=key)
    page.get_by_role("searchbox").fill(key)
    expect(page.locator(".chip.sought bdi")).to_have_text(key)
    expect(page.locator("#rejects code")).to_have_text(key)
    page.locator("#feed .change").first.click()
    drawer = page.get_by_role("dialog")
    expect(drawer.locator("table").first.locator("bdi")).to_have_text(sorted(HOSTILE_NAMES))
    expect(drawer).to_contain_text(f"live window of {key}")
    assert page.locator("body img, body script, [onload]").count() == 0
    assert page.evaluate("window.hacked") is None


def test_huge_and_incomplete_snapshots_fit_a_phone(start, page):
    many = Query(top=100_000, kind="all", with_items=("part 0",))
    queries = {"many": many, "wide": Query()}
    running = start(window=4, queries=queries)
    wide = basket(**{f"a very long product name, number {at}" * 3: 1 for at in range(600)})
    deep = basket(**{f"part {at}": 2**at for at in range(18)})
    running.send(wide, wide, deep, deep, snapshots=2)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(running.url)
    expect(page.locator("#standing .tally")).to_contain_text("10 of 100,000 bundles")
    page.get_by_role("button", name="Show more").click()
    expect(rows(page)).to_have_count(25)

    page.locator("#pick-name").select_option("wide")
    expect(rows(page).last).to_contain_text("+596 more")
    page.get_by_text("More options").click()
    page.get_by_label("Min utility").fill("1")
    page.get_by_label("Max results").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("Incomplete snapshot")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    rows(page).last.click()
    page.get_by_role("button", name="Show all 600 items").click()
    expect(page.locator("#drawer table").first.locator("tbody tr")).to_have_count(600)
    assert page.evaluate("drawer.scrollWidth <= drawer.clientWidth")


def test_stale_data_and_delays_look_like_what_they_are(start, page, monkeypatch):
    running = start(window=2)
    running.send(*TEA, snapshots=1)
    page.emulate_media(color_scheme="dark")
    page.goto(running.url)
    expect(page.locator("#pill")).to_have_text("Live")
    expect(page.locator("body")).to_have_css("background-color", "rgb(12, 15, 22)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")

    pulse = events.Pulse
    monkeypatch.setattr(
        events, "Pulse", lambda now, status: pulse(now + timedelta(hours=3), status)
    )
    expect(page.locator("#banners")).to_contain_text("Stale data")
    expect(page.locator("#vitals")).to_contain_text("Snapshot age3 h")

    for _ in range(100):
        running.feed.waiting.put(UnavailableError("the broker is down"))
    expect(page.locator("#banners")).to_contain_text("the broker is down")
    assert running.http.get("/healthz").status_code == 200
    metrics = running.http.get("/metrics").text
    assert "\nstreamminer_delayed 1" in metrics
    assert "\nstreamminer_lag_messages " not in metrics
