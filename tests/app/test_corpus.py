import io
import json

import openpyxl
from playwright.sync_api import expect

import tokviz
from tests.app.steps import (
    cell,
    choose,
    choose_in,
    commit,
    editor,
    exported,
    file_card,
    go_to,
    mode,
    picked,
    press,
    settle,
    upload,
)
from tests.support import load, shared


def add(page, *files):
    settle(page)
    upload(page.get_by_test_id("stMain"), *files)
    expect(page.get_by_text(min(name for name, _ in files)).first).to_be_visible()
    settle(page)


def test_a_corpus_gives_inspect_measured_scores_until_it_is_forgotten(visit):
    page = visit("corpus?m=gpt2&m=t5")
    add(page, ("a.csv", b"title;body\nx;the the the dog\n"))
    expect(page.get_by_text("'title', 'body'")).to_be_visible()
    expect(cell(page, "the the the dog")).to_be_attached()
    choose(page, "Column with the text", "body")
    page.keyboard.press("Escape")
    page.get_by_text("More measures").click()
    page.get_by_role("button", name="Inspect with this corpus's scores").click()
    editor(page).fill(" the dog cat")
    expect(page.locator(".token .meta span")).to_have_text(["100%", "0%", "unseen"])
    expect(page.locator(".legend")).to_contain_text("measured log-probability")
    go_to(page, "Corpus")
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("An example:")).to_be_visible()
    add(page, ("b.txt", b"another corpus"))
    go_to(page, "Inspect")
    expect(page.locator(".legend")).to_contain_text("merge order")


def test_files_add_up_across_pages_and_a_lossy_count_never_wins(visit):
    page = visit("corpus?m=t5&m=gpt2")
    add(page, ("a.txt", "ภาษาไทยไม่มีช่องว่าง".encode()))
    expect(page.get_by_text("t5 is lossy here")).to_be_visible()
    expect(page.get_by_test_id("answer")).to_contain_text("Not ranked: t5, which loses text")
    go_to(page, "Inspect")
    go_to(page, "Corpus")
    add(page, ("b.jsonl", b'{"text": "One"}\n{"text": "Two"}'))
    expect(page.get_by_test_id("answer")).to_contain_text("in 3 document")
    page.reload()
    expect(page.get_by_test_id("answer")).to_contain_text("in 3 document")


def test_a_datasets_longest_row_opens_in_model_input(visit):
    rows = [{"prompt": "Hi", "completion": said} for said in ("Yes", "A much longer reply")]
    page = visit("corpus?m=llama-3&m=gpt2")
    add(page, ("a.jsonl", "\n".join(map(json.dumps, rows)).encode()))
    expect(page.get_by_test_id("answer").last).to_contain_text("Under llama-3, a limit of 64")
    page.get_by_role("button", name="Open in Model input").click()
    expect(page.get_by_test_id("token").filter(has_text="longer")).to_have_count(1)
    page.get_by_role("button", name="Back to your text").click()
    expect(page.get_by_role("combobox", name="Tokenizer")).to_have_value("The request's model")
    expect(page.get_by_text("learned from")).to_have_count(0)


def test_a_click_on_a_language_opens_it_in_compare(visit):
    page = visit("corpus?m=gpt2&m=t5")
    page.get_by_role("radio", name="Languages").click()
    expect(page.get_by_text("FLORES-200")).to_be_visible()
    add(page, *((path.name, path.read_bytes()) for path in shared("texts/udhr").iterdir()))
    cells = page.locator(".mark-rect.role-mark path")
    expect(cells).to_have_count(41 * 2)
    settle(page)
    page.locator('.mark-text.role-mark text:text-is("1.00×")').first.click()
    english = shared("texts/udhr/eng.txt").read_text("utf-8")
    expect(page.get_by_test_id("token-count").first).to_have_text(
        f"{load('gpt2').count(english):,}"
    )


def expect_texts(page, *texts):
    (row,) = exported(page)
    assert (row["documents"], row["tokens"]) == (len(texts), sum(map(load("gpt2").count, texts)))


def test_each_file_has_its_own_encoding_and_column_until_it_is_forgotten(visit):
    page, long = visit("corpus?m=gpt2"), "a déjà vu, and a café in Zürich"
    table = f'text,description\nshort,"{long}"\n'
    add(page, ("excel.csv", table.encode("cp1252")), ("plain.txt", long.encode()))
    expect(page.get_by_text("choose it in that file's Encoding box")).to_be_visible()
    choose_in(file_card(page, "excel.csv"), "Encoding", "cp1252")
    expect_texts(page, "short", long)
    file_card(page, "excel.csv").get_by_role("combobox", name="Column").press("Backspace")
    expect(page.get_by_text("Choose a column of excel.csv")).to_be_visible()
    choose_in(file_card(page, "excel.csv"), "Column", "description")
    expect(
        page.get_by_text("Uploaded: excel.csv (cp1252; description), plain.txt.")
    ).to_be_visible()
    expect_texts(page, long, long)
    press(page, "Forget")
    add(page, ("excel.csv", table.replace("short", "é").encode()))
    expect_texts(page, "é")


def test_a_sheet_and_a_column_under_a_title_row_are_chosen_beside_the_preview(visit):
    book = openpyxl.Workbook()
    book.active.title = "Old"
    for row in (["text"], ["an old row"]):
        book.active.append(row)
    sheet = book.create_sheet("New")
    for row in (["Support tickets"], ["topic", "message"], ["a", "My bike broke"], ["b", "Help"]):
        sheet.append(row)
    book.save(data := io.BytesIO())
    page = visit("corpus?m=gpt2")
    add(page, ("book.xlsx", data.getvalue()))
    expect_texts(page, "an old row")
    choose_in(file_card(page, "book.xlsx"), "Sheet", "New")
    expect(cell(page, "My bike broke")).to_be_attached()
    choose_in(file_card(page, "book.xlsx"), "Column", "message")
    expect_texts(page, "My bike broke", "Help")


def test_a_file_that_is_uploaded_again_can_replace_the_first(visit):
    page = visit("corpus?m=gpt2")
    for content in (b"one", b"one", b"one two"):
        add(page, ("a.txt", content))
    expect_texts(page, "one")
    press(page, "Replace")
    expect_texts(page, "one two")
    add(page, ("a.txt", b"three"))
    press(page, "Keep both")
    expect_texts(page, "one two", "three")


def test_the_columns_of_languages_are_chosen(visit):
    page = visit("corpus?m=gpt2")
    mode(page, "Languages")
    add(page, ("a.csv", b"en,de,mine\nGood day,Guten Tag,Gooden dag\n"))
    assert [row["language"] for row in exported(page)] == ["en", "de"]
    choose_in(file_card(page, "a.csv"), "Columns of languages", "mine")
    assert [row["language"] for row in exported(page)] == ["en", "de", "mine"]


def test_a_chat_dataset_opens_under_chat_formats_and_a_cut_row_shows_its_cut(visit):
    rows = [{"prompt": "Hi", "completion": said} for said in ("Yes", "one two three four five six")]
    dataset = ("a.jsonl", "\n".join(map(json.dumps, rows)).encode())
    page = visit("corpus")
    add(page, dataset)
    expect(picked(page).first).to_have_text("Llama 3")
    commit(page, "Context length", "14")
    mode(page, "Cut")
    press(page, "Open in Model input")
    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": rows[1]["completion"]},
    ]
    ids = tokviz.chat(turns, "llama-3", training=True).tokens.ids.tolist()
    expect(page.locator(".token.cut")).to_have_count(len(ids) - 14)
    expect(page.locator(".token.cut").first).to_have_attribute("data-id", str(ids[14]))
    expect(page.get_by_text("That leaves 3 of 7 to learn from")).to_be_visible()

    page = visit("corpus?m=gpt2&m=o200k_base")
    add(page, dataset)
    press(page, "Add Llama 3")
    expect(page.get_by_test_id("answer").last).to_contain_text("Under llama-3")


def test_a_folder_is_read_as_the_library_reads_it(visit, tmp_path):
    files = {".gitignore": "build/\n", "build/a.txt": "no", "b.txt": "one two", ".git/HEAD": "no"}
    for name, text in (files | {"package.json": '{"name": "a", "version": "b"}'}).items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    with (tmp_path / "project/.git/pack").open("wb") as pack:
        pack.truncate(250_000_000)
    page = visit("corpus?m=gpt2")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(tmp_path / "project")
    expect(page.get_by_test_id("answer").first).to_contain_text("in 3 documents")
    settle(page)
    assert exported(page) == [tokviz.profile(tmp_path / "project", "gpt2").summary()]


def test_a_chosen_column_can_make_a_chat_dataset_and_spreads_only_to_files_that_have_it(visit):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]
    row = json.dumps({"text": "flat", "messages": turns}).encode()
    page = visit("corpus")
    add(page, ("a.jsonl", row), ("b.jsonl", row + b"\n"), ("c.txt", b"plain"))
    file_card(page, "a.jsonl").get_by_role("combobox", name="Column").press("Backspace")
    choose_in(file_card(page, "a.jsonl"), "Column", "messages")
    press(page, "Use in every file that has it")
    expect(page.get_by_text("a.jsonl (messages), b.jsonl (messages), c.txt.")).to_be_visible()
    expect(picked(page).first).to_have_text("Llama 3")


def test_a_hosted_model_gets_its_stand_in_whose_scores_open_in_inspect(visit):
    page = visit("corpus?m=mistral-large-latest")
    add(page, ("a.txt", b"the the the dog"))
    expect(page.get_by_text("so this estimate uses tekken")).to_be_visible()
    assert (
        exported(page) == tokviz.profile(["the the the dog"], ["mistral-large-latest"]).summaries()
    )
    page.get_by_text("More measures").click()
    press(page, "Inspect with this corpus's scores")
    expect(page.locator(".legend")).to_contain_text("measured log-probability")


def test_a_row_opens_under_the_model_that_counted_it(visit):
    page = visit("corpus?m=mistral-large-latest")
    add(page, ("a.jsonl", b'{"prompt": "Hi", "completion": "Yes"}'))
    press(page, "Open in Model input")
    expect(page.get_by_role("combobox", name="Tokenizer")).to_have_value("mistral-large-latest")
