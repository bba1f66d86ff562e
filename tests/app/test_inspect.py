import json

from playwright.sync_api import expect

from benchmarks import harness
from tests.app.steps import (
    choose,
    downloaded,
    drawn_ids,
    expect_tokens,
    go_to,
    settle,
    upload,
    upload_tokenizer,
)
from tests.support import file_of, load, shared
from tokviz.app.state.samples import SAMPLES

GEMINI = "gemini-1.5"


def test_it_opens_on_geminis_tokens_with_bars(visit):
    page = visit()
    expect_tokens(page, GEMINI, SAMPLES["Prose"])
    page.get_by_test_id("editor").fill("the.\n")
    expect_tokens(page, GEMINI, "the.\n")
    widths = page.get_by_test_id("token-bar").evaluate_all(
        "all => all.map(bar => [bar.style.width, bar.parentNode.offsetWidth])"
    )
    assert widths == [["99.72%", 48], ["8.1%", 48]]
    page.get_by_role("button", name="Log rank").click()
    expect(page.get_by_test_id("token").first).to_contain_text("47%")


def test_fast_typing_and_composition_lose_nothing_even_when_answers_are_late(visit):
    page = visit()
    editor = page.get_by_test_id("editor")
    editor.fill("[]")
    page.evaluate("""() => {
        const real = window.fetch
        window.fetch = async (...request) => {
            const answer = await real(...request)
            await new Promise((done) => setTimeout(done, 200 * Math.random()))
            return answer
        }
    }""")
    editor.press("ArrowLeft")
    page.keyboard.type("typing quickly in the middle ", delay=8)
    session = page.context.new_cdp_session(page)
    for stage in ("に", "にほ", "にほん"):
        session.send(
            "Input.imeSetComposition",
            {"text": stage, "selectionStart": len(stage), "selectionEnd": len(stage)},
        )
        page.wait_for_timeout(120)
    session.send("Input.insertText", {"text": "日本"})
    text = "[typing quickly in the middle 日本]"
    page.wait_for_timeout(600)
    expect_tokens(page, GEMINI, text)
    assert editor.evaluate("e => [e.value, e.selectionStart]") == [text, len(text) - 1]


def test_the_keyboard_alone_reaches_details_and_explanation(visit):
    page = visit()
    page.get_by_test_id("editor").fill("a Quantumization a")
    expect_tokens(page, GEMINI, "a Quantumization a")
    for _ in range(20):
        if page.locator(".token:focus").count() == 0:
            page.keyboard.press("Tab")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    for expected in (
        "2465",
        "69 7a 61",
        "9:16",
        "How it was merged",
        "#1,992",
        "Variants",
        "Post-processor",
    ):
        expect(page.locator(".panel")).to_contain_text(expected)


def test_views_and_linked_tokens(visit):
    page = visit()
    page.get_by_test_id("editor").fill(" the zebra the")
    expect_tokens(page, GEMINI, " the zebra the")
    the, zebra, _ = drawn_ids(page)
    page.get_by_test_id("token").first.hover()
    expect(page.locator(".linked")).to_have_count(2)
    page.get_by_role("button", name="Flow").click()
    expect(page.locator(".flow")).to_have_text("·the·zebra·the")
    page.get_by_role("button", name="Table").click()
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.get_by_test_id("token").first).to_have_attribute("data-id", str(zebra))
    assert drawn_ids(page) == [zebra, the, the]
    go_to(page, "Compare")
    go_to(page, "Inspect")
    expect(page.get_by_test_id("token")).to_have_count(3)
    assert drawn_ids(page) == [zebra, the, the]


def test_a_typed_special_token_offers_the_switch(visit):
    page = visit()
    page.get_by_test_id("editor").fill("<bos>hi")
    expect_tokens(page, GEMINI, "<bos>hi")
    page.get_by_role("button", name="Read it as a special token").click()
    expect_tokens(page, GEMINI, "<bos>hi", parse_special=True)


def test_ids_files_and_a_budget(visit):
    page = visit()
    page.get_by_test_id("editor").fill("typed here")
    page.get_by_role("radio", name="IDs").click()
    expect(page.get_by_label("Paste IDs")).to_be_editable()
    page.get_by_test_id("editor").fill("tensor([[651, 4320]])")
    expect(page.get_by_text("Decoded: The quick")).to_be_visible()
    page.get_by_test_id("editor").fill("651 x")
    expect(page.get_by_text("'x' is not an ID")).to_be_visible()
    expect(page.get_by_role("button", name="Export")).to_be_disabled()
    page.get_by_role("radio", name="File").click()
    upload(page.locator(".st-key-file-input"), ("a.txt", "é\r\nb".encode("utf-16")))
    expect_tokens(page, GEMINI, "é\r\nb")
    page.get_by_role("radio", name="Text").click()
    expect(page.get_by_test_id("editor")).to_have_value("typed here")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Mark a budget").fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("token").last).to_contain_text("over budget")


def test_text_and_tokenizer_survive_a_change_of_page_and_a_link(visit):
    page, text = visit(), "Link me & 100% #1\n片"
    settle(page)
    choose(page, "Tokenizer", "GPT-2")
    page.get_by_test_id("editor").fill(text)
    go_to(page, "Vocabulary")
    go_to(page, "Inspect")
    expect_tokens(page, "gpt2", text)
    assert "Link" not in page.url

    def copied(label):
        page.get_by_role("button", name=label).click()
        expect(page.get_by_role("button", name=label)).to_have_count(0)
        return page.evaluate("navigator.clipboard.readText()")

    assert json.loads(copied("Copy IDs")) == load("gpt2").encode(text).tolist()
    other = visit(copied("Copy link"))
    expect(other.get_by_test_id("editor")).to_have_value(text)
    expect_tokens(other, "gpt2", text)


def test_exports_and_the_notebook_view(visit, tmp_path):
    page, text = visit(), "</script><img src=x onerror=alert(1)> =1"
    page.get_by_test_id("editor").fill(text)
    expect_tokens(page, GEMINI, text)
    ids = drawn_ids(page)
    page.get_by_role("button", name="Export").click()
    assert [row["id"] for row in json.loads(downloaded(page, "JSON"))] == ids
    assert ",' =," in downloaded(page, "CSV").decode()
    (tmp_path / "page.html").write_bytes(downloaded(page, "HTML"))
    exported = visit((tmp_path / "page.html").as_uri())
    expect_tokens(exported, GEMINI, text)
    exported.get_by_role("button", name="Table").click()
    exported.get_by_role("button", name="ID", exact=True).click()
    expect(exported.get_by_test_id("token").first).to_have_attribute("data-id", str(min(ids)))
    exported.set_content(load("t5").tokenize(text)._repr_html_())
    expect_tokens(exported.frame_locator("iframe"), "t5", text)


def test_five_megabytes_scroll_to_the_end_with_few_nodes(visit):
    text = shared("texts/prose.txt").read_text("utf-8") * 3
    text = text[:5_000_000] + " finale"
    page = visit()
    page.get_by_role("radio", name="File").click()
    upload(page.locator(".st-key-file-input"), ("big.txt", text.encode()))
    expect_tokens(page, GEMINI, text)
    for view in ("Bars", "Flow", "Table"):
        page.get_by_role("button", name=view).click()
        page.wait_for_timeout(300)
        page.locator(".scroller").evaluate("node => node.scrollTop = node.scrollHeight")
        expect(page.get_by_test_id("token").last).to_contain_text("finale")
        expect(page.get_by_test_id("token").last).to_be_in_viewport()
        assert page.get_by_test_id("token").count() < 1500


def test_a_large_paste_can_still_be_edited(visit):
    text = shared("texts/prose.txt").read_text("utf-8")[:400_000]
    page = visit()
    page.get_by_test_id("editor").fill("<>")
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ControlOrMeta+v")
    page.keyboard.type("!?")
    expect_tokens(page, GEMINI, f"<{text}!?>")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("x")
    expect_tokens(page, GEMINI, "x")
    for _ in range(2):
        page.keyboard.press("ControlOrMeta+z")
    expect_tokens(page, GEMINI, f"<{text}!?>")


def test_the_text_outlives_a_restart_of_the_server(visit):
    with harness.running() as first:
        page = visit("", first.url)
        page.get_by_test_id("editor").fill("before")
        expect_tokens(page, GEMINI, "before")
    page.keyboard.type(" and after")
    expect(page.get_by_text("Your text is still here")).to_be_visible()
    with harness.running(port=int(first.url.rpartition(":")[2])):
        expect_tokens(page, GEMINI, "before and after")
        go_to(page, "Compare")
        expect(page.get_by_test_id("editor")).to_have_value("before and after")


def test_each_upload_replaces_the_last(visit):
    page = visit()
    settle(page)
    upload_tokenizer(page, "tokenizer.json", file_of("bert").read_bytes())
    expect_tokens(page, "bert", SAMPLES["Prose"])
    upload(
        page.get_by_test_id("stPopoverBody"), ("other.model", file_of("mistral-v3").read_bytes())
    )
    expect_tokens(page, "mistral-v3", SAMPLES["Prose"])
