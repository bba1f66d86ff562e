from playwright.sync_api import expect


def test_compare(visit):
    page = visit("compare?m=gemini-1.5&m=gpt2&m=t5&m=lama-3")
    page.get_by_test_id("editor").fill("Tokenization costs 1234567 euros in München")
    expect(page.get_by_test_id("token-count")).to_have_text(["14", "11", "11"])
    expect(page.get_by_text("Did you mean 'llama-3'?")).to_be_visible()
    page.get_by_test_id("token").first.hover()
    expect(page.locator(".linked .text")).to_have_text(["Token", "Token", "·To", "ken"])
    page.get_by_role("button", name="Previous").click()
    expect(page.locator(".current")).to_contain_text("München")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".current")).to_contain_text("Token")
