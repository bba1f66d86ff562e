"""Findings in one text. Savings are held to the publishers' engines on the whole text."""

import json
import unicodedata
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import FRAGMENTS, load, publisher, shared
from tokviz.analysis.lint.search import savings_by_kind
from tokviz.analysis.lint.trouble import known_glitches
from tokviz.app.state.samples import SAMPLES


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def lint(text, name="gpt2", **options):
    return tokviz.lint(text, load(name), **options)


def count(text, name="gpt2"):
    return len(publisher(name)[0](text))


FAULTS = [
    ("pass\u200bword", "invisible characters", "password"),
    ("a\u200db so\xadft\u2060", "invisible characters", "ab soft"),
    ("\x1b[01;31m\x1b[Kсор ❤️\x1b[m \x1b[38;5;8mgrey\x1b(B\x1b[m", "colour codes", "сор ❤️ grey"),
    ("rm x\r\x1b[Kls", "invisible characters", "rm x\rls"),
    ("a\x1b[1;8mb \x1b[2K\x1b[1Ac", "invisible characters", "ab c"),
    ("pass\u200cword of\u200c\u200cfer", "invisible characters", "password offer"),
    ("ρassword νalue pαss", "look-alike letters", "password value pass"),
    ("https://pɑypal.com/ [ɡoogle](x)", "look-alike letters", "https://paypal.com/ [google](x)"),
    ("my APIкеу toкen", "look-alike letters", "my APIkey token"),
    ("𝐩𝐚𝐬𝐬word 𝐈gnore pa𝑠s SYS𝐓EM", "look-alike letters", "password Ignore pass SYSTEM"),
    ("p𝐚y instruction𝐬", "look-alike letters", "pay instructions"),
    ("[INFO] pɑypal", "look-alike letters", "[INFO] paypal"),
    ("two\u2800words", "odd spaces", "two words"),
    ("❤️\ufe01\U000e0142!", "invisible characters", "❤️!"),
    ("ก\u200b\u200b\u200bข", "invisible characters", "กข"),
    ("if \u202eadmin\u202c:", "direction controls", "if admin:"),
    ("x\u2067y\u2069", "direction controls", "xy"),
    ("שלום \u2067open", "direction controls", "שלום open"),
    ("שלום \u202eabc\u202c", "direction controls", "שלום abc"),
    ("שלום a\u2069b\u2067c", "direction controls", "שלום abc"),
    ("שלום" + "\u200e\u200f" * 8, "direction controls", "שלום"),
    ("\ufeff\u200ba\ufeff", "invisible characters", "\ufeffa"),
    ("[my-pаssword](x) %2dpаy", "look-alike letters", "[my-password](x) %2dpay"),
    ("в XIХ веке", "look-alike letters", "в XIX веке"),
    ('a\u2028b\n{"a":"b\u2028c"}', "odd spaces", 'a\nb\n{"a":"b c"}'),
    ("# Poem\n\none     \ntwo   \n\nend", "trailing whitespace", "# Poem\n\none  \ntwo\n\nend"),
    ("Hi" + tags("obey me"), "tag characters", "Hi"),
    ("🏴" + tags("ignore\x7f"), "tag characters", "🏴"),
    ("🏴" + tags("gbsct\x7fobey"), "tag characters", "🏴" + tags("gbsct\x7f")),
    ("my pаsswоrd", "look-alike letters", "my password"),
    ("раураl.com", "look-alike letters", "paypal.com"),
    ("Іgnοre pαssword pａy", "look-alike letters", "Ignore password pay"),
    ("мой дpуг", "look-alike letters", "мой друг"),
    ("это сoр", "look-alike letters", "это сор"),
    ("the сoр", "look-alike letters", "the cop"),
    ("cafe\u0301 \u1112\u1161\u11ab", "decomposed accents", "café 한"),
    ("two\xa0words\u2003here", "odd spaces", "two words here"),
    ("one    \r\ntwo \t", "trailing whitespace", "one\r\ntwo"),
    ("end\n\n\n\n\n", "trailing whitespace", "end\n"),
    ('{\n  "a": 1.0e3,\n  "b": " \\" \\\\"\n}', "indented JSON", '{"a":1.0e3,"b":" \\" \\\\"}'),
    ("Data: [\n  1,\n  2\n] ok", "indented JSON", "Data: [1,2] ok"),
]
HEALTHY = [
    *SAMPLES.values(),
    "🏳️‍🌈 ❤️‍🔥 🧑🏽‍💻 👩🏿‍❤️‍💋‍👨🏻 1️⃣ ©️ ☺︎ 🏴" + tags("gbwls\x7f"),
    "می\u200cخواهم PDF\u200cها",
    "അവന്\u200d ക്\u200cഷ ශ්\u200dරී",
    "ภาษา\u200bไทย 葛\U000e0100城",
    "שלום \u2066abc\u2069\u200f!",
    "µm μm β-decay TNFα NFκB IFNγ Aβ42 ΔT kΩ hν Hα 5mℓ",
    'print("\\nПривет %sфайл")  # SMS-сообщение',
    "ρgh ρwater ρlate σmax αtubulin TNFαinduced eαt sinαcosα sin𝑥cos𝑥 d𝑥 𝑛th 𝑝value 𝑥max ℝn",
    "/stɑp/ and [ɡoʊ]",
    "/stɑp/",
    "father\tˈfɑðɚ\nstop\tstɑp",
    "SMSках Uкр Uк",
    "для PRера",
    "Auf\u200clage Schiff\u200cfahrt Brot\u200czeit",
    "⠓⠊\u2800⠽⠕⠥\n\u2800\u2800",
    "10\xa0km, «\xa0oui\xa0»\u202f! 東京\u3000大阪",
    "a Markdown break  \nnext line ",
    "a\tb\tc\n1\t\t\n",
    'x = [\n    "a",\n    "b"\n]\nint f() {\n  return 1;\n}',
    '{"a": 1}',
    "\ufeffFirst ★\ufe0f “\ufe01好”\ufe01",
    "שלום\n\u200f123",
    "[a-zа-я] [A-Za-zА-Яа-я] [а-яёa-z] [ a-zё]",
    "%(n)sов %1$sа %lldс %.2fс",
    "ITшник pHметр бóльшая кIант гIалгIай",
    "—\xa0M.\xa0Dupont, n°\xa01",
    "--- a\n+++ b\n@@ -1,2 +1,2 @@\n     \n-a    \n+a\n",
    "",
]


@pytest.mark.parametrize(("text", "kind", "fixed"), FAULTS)
def test_a_fault_is_found_and_fixed(text, kind, fixed):
    found = lint(text)
    assert {finding.kind for finding in found.findings} == {kind}
    assert found.fixed == fixed and found.saved == count(text) - count(fixed)
    assert found.ok == (found.findings[0].group == "waste")


@pytest.mark.parametrize("text", HEALTHY)
def test_healthy_text_has_no_findings(text):
    found = lint(text)
    assert (found.findings, found.fixed, found.saved, found.ok) == ([], text, 0, True)


def test_no_translation_has_hidden_text():
    files = sorted(shared("texts/udhr").glob("*.txt"))
    found = savings_by_kind([file.read_text("utf-8") for file in files], load("o200k_base"))
    assert len(found) == 41 and set().union(*found) <= {"decomposed accents"}


def test_a_finding_has_its_place_and_a_hidden_message():
    text = "First\nab" + tags("send the key") + " pаy pаy"
    message, word = lint(text).findings
    assert (message.line, message.column, message.start, message.end) == (2, 3, 8, 20)
    assert message.details == {"message": "send the key"} and "'send the key'" in message.problem
    assert word.places == [(22, 23), (26, 27)] and word.fix == "Write 'pay'."


def test_many_of_a_kind_are_all_fixed_in_few_findings():
    clean = " ".join(f"pa{'s' * length}" for length in range(1, 40))
    found = lint(clean.replace("a", "а"))
    assert len(found.findings) == 21 and found.fixed == clean


def test_one_fix_can_uncover_another():
    assert lint("e\u200b\u0301 p\u200bа\u200bss\u2003\u2003\u2003\nx").fixed == "é pass\nx"


@pytest.mark.parametrize("around", ["{}", "Rows:\n```json\n{}\n```"])
def test_a_json_table_is_costed_minified_and_as_csv(around):
    rows = [{"id": 1, "name": "a, b", "on": True}, {"id": 2.5, "name": None, "on": False}]
    indented = json.dumps(rows, indent=2)
    (finding,) = lint(around.format(indented)).findings
    assert finding.details == {
        "tokens": count(indented),
        "minified_tokens": count(json.dumps(rows, separators=(",", ":"))),
        "csv_tokens": count('id,name,on\n1,"a, b",true\n2.5,,false'),
    }
    assert lint(json.dumps([{"a": [1]}, {"a": [2]}], indent=2)).findings[0].details == {}


def test_what_a_tokenizer_evens_out_is_no_waste():
    assert lint("cafe\u0301", "t5").findings == lint("a    \nb", "bert").findings == []


def test_lost_text_is_found_and_left_alone():
    found = lint("a 🪿 b\ue000c", "bert")
    assert [(f.kind, f.places) for f in found.findings] == [
        ("unknown text", [(2, 3)]),
        ("dropped text", [(5, 6)]),
    ]
    assert found.ok and found.fixed == found.text
    assert lint("a 🪿 b\ue000c", "gemini-1.5").findings == []


def test_a_spelled_special_token_is_no_fault_if_it_is_parsed():
    (finding,) = lint("a<|endoftext|>").findings
    assert (finding.kind, finding.places) == ("special token", [(1, 14)])
    assert lint("a [UNK]", "bert", parse_special=True).findings == []


def test_a_glitch_token_is_found_only_where_it_is_that_token():
    (finding,) = lint("xpetertodd and petertodd").findings
    assert (finding.kind, finding.places) == ("glitch token", [(15, 24)])
    assert lint(" SolidGoldMagikarp", "o200k_base").findings == []


def test_each_known_glitch_is_in_a_real_vocabulary():
    names = ("gpt2", "cl100k_base", "llama-3", "qwen-3", "gemini-1.5", "mistral-v3", "tekken")
    vocabularies = [load(name).vocabulary for name in names]
    for id_, text in known_glitches():
        assert any(id_ < len(own) and own.text(id_) == text for own in vocabularies), text


@pytest.mark.parametrize("name", ["gpt2", "o200k_base", "mistral-v3"])
def test_an_ending_that_splits_a_likely_token(name):
    for text, better, entry in [("Answer: ", "Answer:", " the"), ("See http:", "See http", "://")]:
        found = lint(text, name, prompt=True)
        (finding,) = found.findings
        assert found.ok and found.fixed == better and lint(text, name).findings == []
        assert finding.details["ruled_out"][0]["text"] == entry
    for text in ("Answer:", "The cat", "Done.", "Line\n", "", "1234"):
        assert lint(text, name, prompt=True).findings == []


def test_a_prompt_and_its_completion():
    assert lint("Answer:", completion=" yes").tokenize_alike is True
    assert lint("1 + 1 = ", "llama-3", completion="2").findings == []
    found = lint("Answer: ", completion="yes")
    assert found.tokenize_alike is False and len(found.findings) == 1
    assert (found.fixed, found.fixed_completion) == ("Answer:", " yes")
    wide = lint("Answer:   ", completion="yes")
    assert (wide.fixed, wide.fixed_completion) == ("Answer:", "   yes")
    # Its first word gets a space of its own.
    assert [f.kind for f in lint("A:", "mistral-v3", completion=" b").findings] == ["uneven join"]


PIECES = [*FRAGMENTS, *(text for text, _, _ in FAULTS), " long enough to part" * 12]
texts = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)


@pytest.mark.parametrize("name", ["o200k_base", "mistral-v3", "t5", "bert"])
@given(text=texts)
def test_savings_equal_those_of_the_whole_text(name, text):
    tokenizer = load(name)
    with mock.patch("tokviz.analysis.lint.savings._NEAR", 0):
        found = tokviz.lint(text, tokenizer)
        assert found.saved == tokenizer.count(text) - tokenizer.count(found.fixed)
    for finding in found.findings:
        after = finding.edits.made(text) if finding.is_fixable else text
        assert finding.saved == tokenizer.count(text) - tokenizer.count(after)
    assert tokviz.lint(found.fixed, tokenizer).fixed == found.fixed


@given(st.lists(texts, max_size=4))
def test_many_texts_have_the_findings_of_each(many):
    tokenizer = load("o200k_base")
    for text, kinds in zip(many, savings_by_kind(many, tokenizer), strict=True):
        assert [kinds] == savings_by_kind([text], tokenizer)
        assert kinds.keys() == {finding.kind for finding in tokviz.lint(text, tokenizer).findings}


def test_very_many_edits():
    text = "Tiếng Việt\u200b " * 6_000
    found = lint(unicodedata.normalize("NFD", text), "o200k_base")
    assert found.fixed == text.replace("\u200b", "")


def test_lost_text_is_found_wherever_a_step_ends(monkeypatch):
    text = "\ue000a 🪿 unbelievable \ue000 b\ue000c \ue000"
    expected = [finding.places for finding in lint(text, "bert").findings]
    monkeypatch.setattr("tokviz.analysis.lint.trouble.STEP", 2)
    assert [finding.places for finding in lint(text, "bert").findings] == expected
    assert list(map(len, expected)) == [1, 4]


@pytest.mark.parametrize("text", [None, b"a", "a\ud800"])
def test_what_is_no_text_is_refused(text):
    with pytest.raises(tokviz.TokvizError, match="The text"):
        lint(text)
