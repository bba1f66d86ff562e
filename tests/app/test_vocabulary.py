from playwright.sync_api import expect

import tokviz
from tests.app.steps import cell


def test_vocabulary(visit):
    page = visit("vocabulary?m=gpt2")
    expect(page.locator(".lists .row").first).to_contain_text("·t")
    page.get_by_placeholder("Search all entries").press_sequentially("GoldMagi")
    expect(page.get_by_text("2 entries", exact=True)).to_be_visible()
    expect(cell(page, "·SolidGoldMagikarp")).to_be_attached()
    page.get_by_role("radio", name="Regex").click()
    page.get_by_placeholder("Search all entries").fill("(")
    expect(page.get_by_text("RE2")).to_be_visible()
    page.get_by_role("radio", name="Facts").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(3)
    page.get_by_role("radio", name="Overlap").click()
    expect(page.get_by_test_id("stMetric").first).to_contain_text(
        f"{len(tokviz.overlap('gpt2', 'llama-3').shared):,}"
    )
