import numpy as np
from playwright.sync_api import expect

from streamminer.mining.snapshot import Measures, WindowSummary
from streamminer.model.query import Query
from streamminer.web.report import REPORT_ITEMSETS, write_report
from tests.answers.samples import snapshot_of
from tests.web.samples import HOSTILE_NAMES


def show(page, tmp_path, snapshot, **options):
    path = tmp_path / "report.html"
    with path.open("wb") as file:
        write_report(snapshot, file, **options)
    page.goto(path.as_uri())
    return path


def test_a_report_stands_alone_and_keeps_names_as_text(page, tmp_path):
    rows = [({"gold": 1234567}, 9), (dict.fromkeys(HOSTILE_NAMES, 100), 2), ({"7": 5, "b": -1}, 2)]
    snapshot = snapshot_of(rows, decimals=2, labels={"7": "Teapot"})
    title = "</title><script>window.hacked=1</script>"
    path = show(page, tmp_path, snapshot, title=title)
    expect(page.locator(".utility")).to_have_text(["8.00", "0.04"])
    page.locator(".row").first.click()
    expect(page.locator("#drawer td bdi")).to_have_text(sorted(HOSTILE_NAMES))
    page.get_by_label("Close").click()
    page.get_by_role("button", name="Everything").click()
    expect(page.locator(".utility").first).to_have_text("12,345.67")
    page.get_by_role("searchbox").fill("teapot")
    expect(page.locator(".chips")).to_have_text(["Teapot125%b-25%"])
    assert page.title().startswith(title)
    assert page.evaluate("window.hacked") is None
    assert page.requested == [path.as_uri()]


def test_an_enormous_lift_stays_short(page, tmp_path):
    measures = Measures(np.array([0.5, 0.5]), np.array([1e200, np.inf]))
    rows = [({"a": 2, "b": 2}, 2), ({"a": 1, "c": 1}, 2)]
    show(page, tmp_path, snapshot_of(rows, measures=measures))
    expect(page.locator(".support")).to_have_text(["2 baskets · lift >1M", "2 baskets"])


def test_a_report_says_what_it_leaves_out(page, tmp_path):
    singles = [({f"item {at}": 5000 - at}, 1) for at in range(REPORT_ITEMSETS + 1)]
    bundles = snapshot_of([({"tea": 1, "cake": 2}, 2)])
    show(page, tmp_path, snapshot_of(singles, complete=False), bundles=bundles)
    expect(page.locator(".utility")).to_have_text(["3"])
    page.get_by_role("button", name="Everything").click()
    expect(page.get_by_text("holds the best 1,000 of 1,001")).to_be_visible()
    expect(page.get_by_text("Incomplete snapshot")).to_be_visible()

    unanswered = {"query": Query(min_utility="1%"), "min_units": None, "complete": False}
    show(page, tmp_path, snapshot_of([], window=WindowSummary(1, -5), **unanswered))
    expect(page.get_by_text("total, which is not positive")).to_be_visible()

    show(page, tmp_path, snapshot_of([], best_units=46, absent_items=("<b>Tea",)))
    expect(page.get_by_text("No transaction holds “<b>Tea”.")).to_be_visible()
    expect(page.get_by_text("The best utility was 46.")).to_be_visible()
