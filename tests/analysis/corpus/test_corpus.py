import gzip
import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import OTHER_SHAPES, cut_everywhere, load, shared, texts
from tokviz import limits
from tokviz.analysis.corpus.figures import renyi_efficiency
from tokviz.core.tokenizer import count_words

DOCUMENTS = ["Hello, world", 'Two\r\nlines; "quoted"', "Grüße"]
ROWS = '1,"Hello, world"\n2,"Two\r\nlines; ""quoted"""\n3,Grüße\n'
SEMICOLONS = 'id;text\r\n1;Hello, world\r\n2;"Two\r\nlines; ""quoted"""\r\n3;Grüße\r\n'
JSON_LINES = "".join(json.dumps({"id": 1, "text": text}) + "\r\n" for text in DOCUMENTS)


def everything(profile):
    return profile.summary(context=5), profile.split_words(50), profile.tally.by_id.tolist()


@pytest.mark.parametrize(
    "name", ["gemini-1.5", "mistral-v3", "o200k_base", "qwen-3", "bert", "t5", *OTHER_SHAPES]
)
@given(documents=st.lists(texts, min_size=2, max_size=6), part=st.sampled_from([12, 4000]))
def test_a_profile_counts_what_the_tokenizer_gives_and_parts_add_up(name, documents, part):
    tokenizer = load(name)
    encoded = [tokenizer.encode(document).tolist() for document in documents]
    with cut_everywhere(16, part):
        whole = tokviz.profile(documents, tokenizer)
        added = tokviz.profile(documents[:1], tokenizer) + tokviz.profile(documents[1:], tokenizer)
    counts = whole.tally.by_id
    assert {i: counts[i] for i in np.flatnonzero(counts)} == Counter(
        i for ids in encoded for i in ids
    )
    assert whole.tally.lengths == Counter(map(len, encoded))
    assert whole.tally.totals["words"] == sum(map(count_words, documents))
    assert whole.tally.totals["bytes"] == len("".join(documents).encode())
    assert everything(added) == everything(whole)


def test_processes_give_the_same_profile():
    lines = shared("texts/prose.txt").read_text("utf-8").split("\n\n")
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as executor:
        remote = tokviz.profile(lines, load("gpt2"), executor=executor)
    assert everything(remote) == everything(tokviz.profile(lines, load("gpt2")))


def test_figures():
    profile = tokviz.profile(["ganesshkumar, the dog.", "the 片"], load("gpt2"))
    summary = profile.summary(context=5, price=2.0)
    assert (summary["documents"], summary["tokens"], summary["length_max"]) == (2, 13, 9)
    assert summary["split_word_share"] == 2 / 5
    assert summary["byte_fallback_rate"] == 3 / 13
    assert (summary["over_context"], summary["cost"]) == (0.5, 13 * 2.0 / 1e6)
    assert profile.split_words(1) == [
        {"word": "ganesshkumar", "count": 1, "pieces": 5, "tokens_saved": 4}
    ]
    assert profile.scores.raw[1169] == pytest.approx(np.log(1 / 13))
    assert np.isnan(profile.scores.normalized[31373])
    assert profile.over_represented(1)[0]["count"] > 0 == profile.under_represented(1)[0]["count"]
    assert tokviz.profile(["片仮名です"], load("gpt2")).summary()["unspaced_script"]


def test_renyi_efficiency():
    assert renyi_efficiency([3, 2, 1, 1], 4) == pytest.approx(0.826506, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "data", "column"),
    [
        ("a.csv", f"id,text\n{ROWS}".encode(), None),
        ("a.csv", f"id,body\n{ROWS}".encode("utf-8-sig"), None),
        ("a.csv", f",text\n{ROWS}\n,\n".encode("utf-16"), None),
        ("a.csv", f"My export,\n,\nid,text\n{ROWS}".encode(), None),
        ("a.csv", f"Export of May\n\nid,body\n{ROWS}".encode(), "body"),
        ("a.CSV", SEMICOLONS.encode("utf-8-sig"), None),
        ("a.csv", f"sep=;\r\n{SEMICOLONS}".encode(), None),
        ("a.csv", f"Reviews, May 2026\r\n{SEMICOLONS}".encode(), "text"),
        ("a.csv", 'text\nHello, world\n"Two\r\nlines; ""quoted"""\nGrüße'.encode(), None),
        (
            "a.tsv",
            SEMICOLONS.replace("d;", "d\t")
            .replace("1;", "1\t")
            .replace("2;", "2\t")
            .replace("3;", "3\t")
            .encode(),
            None,
        ),
        ("a.csv.gz", gzip.compress(SEMICOLONS.encode()), None),
        ("a.jsonl", f"{JSON_LINES}\n".encode("utf-8-sig"), None),
        ("a.json", json.dumps([{"text": text} for text in DOCUMENTS], indent=2).encode(), None),
        ("a.csv", f"id, text\n{ROWS}".replace("1,", "1, ").replace("3,", "3, ").encode(), None),
        ("a.csv", f"Export,2026\nid,text\n{ROWS}".encode(), "text"),
        ("a.csv", 'Export\ntext\nHello, world\n"Two\r\nlines; ""quoted"""\nGrüße'.encode(), None),
        ("a.csv", 'review\nHello, world\n"Two\r\nlines; ""quoted"""\nGrüße'.encode(), None),
        ("a.json.gz", gzip.compress(JSON_LINES.encode()), None),
        ("a.parquet", pd.DataFrame({"n": [1, 2, 3], "body": DOCUMENTS}).to_parquet(), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_as_people_save_them(name, data, column, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert list(tokviz.Corpus(tmp_path / name, column=column).texts()) == DOCUMENTS
    assert list(tokviz.Corpus({name: data}, column=column).texts()) == DOCUMENTS


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"title,body\nA,B\n", "--column: 'title', 'body'"),
        ("a.csv", b"type,body\ntext,Hello\n", "--column: 'type', 'body'"),
        ("a.csv", b"Export\nid,body\n1,B\n2,C\n", "title row.*'id', 'body'"),
        ("a.csv", b'id,text\n1,"a\nb"\n2,b,c\n', "line 4, has 3 fields"),
        ("a.csv", b'id,text\n1,a\n2,"b\n3,c\n', "line 3, has a broken quote"),
        ("a.csv", "text\nGrüße".encode("cp1252"), "a.csv is not UTF-8.*--encoding"),
        ("a.csv", b"", "empty"),
        ("a.csv", b"1,first review\n2,second review\n", "doesn't start with a header"),
        ("a.csv", b"text,text\na,b\n", "two columns called"),
        ("a.jsonl", b'{"id": "x1"}\n{"id": "x2", "text": "hi"}', "line 1, has no text"),
        ("a.jsonl", b'{"id": "x1", "messages": []}', "--column: 'id', 'messages'"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2, is not one JSON"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text": null}', "line 3, has no text"),
        ("a.txt.gz", gzip.compress(b"hello" * 99)[:-9], "not a whole gzip"),
        ("a.parquet", b"PAR1", "not a whole Parquet"),
        ("a.xlsx", b"PK\x03\x04\xff\xfe", "save it as text or CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(name, data, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.profile(tokviz.Corpus({name: data}), load("llama-3"))


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.csv", b"id,text,lang\n1,1+1,en\n2,3.4,en\n", ["1+1", "3.4"]),
        ("a.tsv", b'id\ttext\n1\t"Hello there\n2\tok\n3\tbye"\n', ['"Hello there', "ok", 'bye"']),
        ("a.tsv", b'id\ttext\n1\t"Hello" he said\n', ['"Hello" he said']),
    ],
)
def test_text_that_looks_like_something_else(name, data, expected):
    assert list(tokviz.Corpus({name: data}).texts()) == expected


def test_skipped_rows_are_reported():
    corpus = tokviz.Corpus(
        {"a.jsonl": b'{"text": "a"}\nnonsense\n{"text": "b"}'}, skip_bad_rows=True
    )
    assert list(corpus.texts()) == ["a", "b"]
    assert corpus.bad_rows == 1 and "line 2" in corpus.notes[0]


def test_an_upload_cannot_unpack_without_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_UPLOAD_BYTES", 2_000_000)
    with pytest.raises(tokviz.TokvizError, match="unpacked, is over the limit"):
        tokviz.profile(
            tokviz.Corpus({"a.txt.gz": gzip.compress(b"a " * 5_000_000)}), load("llama-3")
        )


def test_petrovs_totals():
    rows = tokviz.languages(shared("texts/flores"), [load("cl100k_base")]).rows
    assert {row["language"]: (row["tokens"], round(row["premium"], 2)) for row in rows} == {
        "eng_Latn": (52_835, 1.0),
        "deu_Latn": (83_450, 1.58),
        "jpn_Jpan": (121_627, 2.30),
        "shn_Mymr": (795_074, 15.05),
    }


def test_unknowns_do_not_look_cheap():
    premiums = tokviz.languages(None, [load("t5")])
    rows = {row["language"]: row for row in premiums.rows}
    assert len(rows) == 30
    assert (
        rows["Chinese"]["premium"] < 1
        and rows["Chinese"]["lossy"]
        and rows["Chinese"]["rank"] is None
    )
    assert rows["English"]["rank"] == 1 and premiums.order()[0] == "English"


def test_a_column_for_each_language():
    corpus = tokviz.Corpus({"a.csv": b"n;fr;de\n1;Bonjour;Guten Tag\n2;Merci;Danke\n"})
    with pytest.raises(tokviz.TokvizError, match=r"--baseline\) from fr, de"):
        tokviz.languages(corpus, [load("gpt2")])
    premiums = tokviz.languages(corpus, [load("gpt2")], baseline="DE")
    assert (premiums.baseline, premiums.texts) == (
        "de",
        {"fr": "Bonjour\nMerci", "de": "Guten Tag\nDanke"},
    )
