"""Tables as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import load
from tokviz import limits
from tokviz.readers.tables import delimited

DOCUMENTS = ["Hello, world", 'Two\r\nlines; "quoted"', "Grüße"]
ROWS = '1,"Hello, world"\n2,"Two\r\nlines; ""quoted"""\n3,Grüße\n'
SEMICOLONS = 'id;text\r\n1;Hello, world\r\n2;"Two\r\nlines; ""quoted"""\r\n3;Grüße\r\n'
JSON_LINES = "".join(json.dumps({"id": 1, "text": text}) + "\r\n" for text in DOCUMENTS)


RECORDS = [{"id": 1, "text": text} for text in DOCUMENTS]


def read(sources, **options):
    return list(tokviz.Corpus(sources, **options).texts())


def as_json(value):
    return json.dumps(value, indent=2).encode()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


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
        ("a.tsv", SEMICOLONS.encode(), None),
        ("a.csv.gz", gzip.compress(SEMICOLONS.encode()), None),
        ("a.jsonl", f"{JSON_LINES}\n".encode("utf-8-sig"), None),
        ("a.json", json.dumps([{"text": text} for text in DOCUMENTS], indent=2).encode(), None),
        ("a.csv", f"id, text\n{ROWS}".replace("1,", "1, ").replace("3,", "3, ").encode(), None),
        ("a.csv", f"Export,2026\nid,text\n{ROWS}".encode(), "text"),
        ("a.csv", 'Export\ntext\nHello, world\n"Two\r\nlines; ""quoted"""\nGrüße'.encode(), None),
        ("a.csv", 'review\nHello, world\n"Two\r\nlines; ""quoted"""\nGrüße'.encode(), None),
        ("a.jsonl.zst", pa.compress(JSON_LINES.encode(), "zstd", asbytes=True), None),
        ("a.jsonl.bz2", bz2.compress(JSON_LINES.encode()), None),
        ("a.csv.xz", lzma.compress(SEMICOLONS.encode()), None),
        ("a.json", as_json({"tickets": RECORDS, "next": "page 2"}), None),
        ("a.json", as_json({"data": {"rows": RECORDS}, "users": [{"name": "x"}]}), None),
        ("a.json", as_json({"tickets": [{"a": "x", "b": t} for t in DOCUMENTS]}), "tickets.b"),
        ("a.json", as_json({f"id{n}": row for n, row in enumerate(RECORDS)}), None),
        ("a.json", pd.DataFrame(RECORDS).to_json().encode(), None),
        ("a.json", as_json({"text": DOCUMENTS, "n": [1, 2, 3]}), None),
        ("a.json", as_json(DOCUMENTS), None),
        ("a.json", as_json({"tickets": DOCUMENTS, "count": 3}), None),
        ("a.jsonl", b"\n".join(map(as_json, RECORDS)), None),
        ("a.json", as_json([{"id": "x", "meta": {"body": t}} for t in DOCUMENTS]), "meta.body"),
        ("a.json", as_json([{"n": 1, "parts": [{"body": t}]} for t in DOCUMENTS]), None),
        ("a.parquet", pd.DataFrame({"b": [t.encode() for t in DOCUMENTS]}).to_parquet(), None),
        ("a.parquet", pd.DataFrame({"m": [{"b": t} for t in DOCUMENTS]}).to_parquet(), "m.b"),
        (
            "a.xlsx",
            workbook(Rows=[["n", "body"], *([1, t.replace("\r", "_x000D_")] for t in DOCUMENTS)]),
            None,
        ),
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
        ("a.csv", b"title,body\nA,B\n", "'title', 'body'.*column="),
        ("a.csv", b"type,body\ntext,Hello\n", "'type', 'body'.*column='body'"),
        ("a.csv", b"Export\nid,body\n1,B\n2,C\n", "title row.*'id', 'body'"),
        ("a.csv", b'id,text\n1,"a\nb"\n2,b,c\n', "line 4, has 3 fields"),
        ("a.csv", b'id,text\n1,a\n2,"b\n3,c\n', "line 3, has a broken quote"),
        ("a.csv", "text\nGrüße".encode("cp1252"), "a.csv is not UTF-8.*encoding="),
        ("a.csv", b"", "empty"),
        ("a.tsv", b"Export\t\nid\tbody\n1\tB\n2\tC\n", "title row.*'id', 'body'"),
        ("a.tsv", b"```\nid\tbody\n1\tB\n2\tC\n```\n", "line 2, has 2 fields"),
        ("a.csv", b"1,first review\n2,second review\n", "doesn't start with a header"),
        ("a.csv", b"text,text\na,b\n", "two columns called"),
        ("a.jsonl", b'{"id": "x1"}\n{"id": "x2", "text": "hi"}', "line 1, has no text"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2, is not one JSON"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text": 7}', "line 3, has no text"),
        ("a.txt.gz", gzip.compress(b"hello" * 99)[:-9], "not a whole gzip"),
        ("a.parquet", b"PAR1", "not a whole Parquet"),
        ("a.xlsx", b"PK\x03\x04\xff\xfe", "not a whole Excel workbook"),
        ("a.pdf", b"%PDF\xff\xfe", "save it as text or CSV"),
        ("a.txt.zst", pa.compress(b"hello" * 99, "zstd", asbytes=True)[:-5], "not a whole zstd"),
        ("a.json", b'{"tickets": [{"text": "a"}', "not valid JSON"),
        ("a.csv", b"Is it on?\nWho is there?\nWhy not now?\n", "doesn't start with a header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(name, data, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        read({name: data})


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


@pytest.mark.parametrize("judged", [5_000_000, 10])
@pytest.mark.parametrize("row", [5, 1050])
@pytest.mark.parametrize(
    "odd", [{0: '"It was late.', 100: 'We went home."'}, {50: '"Hello," she said.'}, {0: '"Open'}]
)
def test_stray_quotes_in_a_tsv_file_wherever_they_are(odd, row, judged, monkeypatch):
    monkeypatch.setattr(delimited, "_JUDGED_CHARACTERS", judged)
    texts = [odd.get(n - row, f"Sentence {n}.") for n in range(1200)]
    data = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert read({"a.tsv": data.encode()}) == texts


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
@given(
    texts=st.lists(st.text('ab ,;\t"\n', min_size=1).map("x{}".format), min_size=1),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes(name, separator, texts, quoting):
    rows = [("id", "text"), *enumerate(texts)]
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert read({name: file.getvalue().encode()}) == texts


def test_one_column_with_speech_in_it():
    assert read({"a.csv": b'text\n"Hi," she said\nBye\n'}) == ['"Hi," she said', "Bye"]
    assert read({"a.csv": b'text\n"Yes, sir"\n"Hi," she said\n'}) == ["Yes, sir", '"Hi," she said']


def test_a_broken_quote_can_be_skipped_without_the_rows_after_it():
    data = b'id,text\n1,a\n2,"b\n3,c\n4,"d"\n'
    assert read({"a.csv": data}, skip_bad_rows=True) == ["a", "c", "d"]


def test_a_forms_questions_are_a_header():
    data = b"Timestamp,Description,Was this helpful?\n1/2/2026 9:00 AM,It broke.,Yes\n"
    assert read({"a.csv": data}, column="Was this helpful?") == ["Yes"]
    with pytest.raises(tokviz.TokvizError, match=r"Which column.*column='Description'"):
        read({"a.csv": data})
    assert read({"a.csv": b"What went wrong today?\nIt broke.\n"}) == ["It broke."]


def test_every_sheet_with_the_column_is_read():
    sheets = {"About": [["Made in May"]], "A": [["text"], ["a"], [7]], "B": [["text"], ["b"]]}
    corpus = tokviz.Corpus({"a.xlsx": workbook(**sheets)})
    assert list(corpus.texts()) == ["a", "7", "b"]
    assert "sheet 'About'" in corpus.notes[0]


def test_several_columns():
    one, two = b"title,description\nA,B\n", b'{"id": "x", "text": "C"}'
    assert read({"a.csv": one}, column=["title", "description"]) == ["A\nB"]
    files = {"a.csv": one, "b.jsonl": two}
    for column in (["description", "text"], "description", {"a.csv": "description"}):
        assert read(files, column=column) == ["B", "C"]
    with pytest.raises(tokviz.TokvizError, match="No file has a column 'txet'"):
        read(files, column=["description", "txet"])
    with pytest.raises(tokviz.TokvizError, match="no text column 'txet'"):
        read({"a.csv": one}, column=["description", "txet"])


def test_half_characters_and_missing_values_are_noted():
    corpus = tokviz.Corpus({"a.jsonl": b'{"text": null}\n{"text": "a\\ud83d"}\n'})
    assert list(corpus.placed_texts()) == [("a.jsonl, line 2", "a\ufffd")]
    missing, half = corpus.notes
    assert "missing" in missing and "a.jsonl, line 1" in missing
    assert "U+FFFD" in half and "a.jsonl, line 2" in half


def test_each_file_can_have_its_own_encoding_and_sheet():
    book = openpyxl.Workbook()
    for sheet, text in ((book.active, "first"), (book.create_sheet("Other"), "second")):
        sheet.append(["text"])
        sheet.append([text])
    book.save(data := io.BytesIO())
    files = {"a.txt": "é".encode("cp1252"), "b.txt": "é".encode(), "c.xlsx": data.getvalue()}
    corpus = tokviz.Corpus(files, encoding={"a.txt": "cp1252"}, sheet={"c.xlsx": "Other"})
    assert list(corpus.texts()) == ["é", "é", "second"]
    with pytest.raises(tokviz.TokvizError, match=r"no sheet 'Third'\. It has: 'Sheet', 'Other'"):
        list(tokviz.Corpus(files, sheet="Third").texts())


def test_a_decoding_error_names_the_encoding_and_suggests_another():
    with pytest.raises(tokviz.TokvizError, match=r"is not CP1252 text.*shift_jis"):
        list(tokviz.Corpus({"a.txt": b"a\x81"}, encoding="cp1252").texts())


@pytest.mark.parametrize("wrapped", [False, True])
def test_rows_by_id_with_an_optional_field(wrapped):
    rows = {"a1": {"text": "One", "tags": ["x", "y", "z"]}, "a2": {"text": "Two"}}
    assert read({"a.json": as_json({"rows": rows} if wrapped else rows)}) == ["One", "Two"]


BODIES = [{"body": "One"}, {"body": "Two"}]
LABELS = {str(number): {"name": "Label"} for number in range(3)}


@pytest.mark.parametrize(
    "document",
    [
        {"meta": {"name": "a", "version": "b"}, "data": {"name": "c", "rows": BODIES}},
        {"labels": LABELS, "data": BODIES},
        {"a1": {"body": "One", "tags": [{"n": 1}]}, "a2": {"body": "Two"}},
    ],
)
def test_sections_and_labels_are_not_taken_for_rows_by_id(document):
    assert read({"a.json": as_json(document)}) == ["One", "Two"]


@pytest.mark.parametrize("header", ["ข้อความรีวิว", "カスタマーレビューテキスト"])
def test_a_long_word_without_spaces_is_a_header(header):
    assert read({"a.csv": f"{header}\nFine\n".encode()}) == ["Fine"]


@pytest.mark.parametrize(
    ("name", "data", "expected", "note"),
    [
        ("a.jsonl", '{"text": "a"}\n\ufeff{"text": "b"}', ["a", "b"], "^$"),
        ("a.csv", "id,text\n1,a\n\ufeffid,text\n2,b\n", ["a", "b"], "repeat the header.*line 3"),
        ("a.csv", "n,body\n1,a\nn,body\n2,b\n", ["a", "b"], "repeat the header"),
        ("a.csv", 'id,text\n1,"Hi\n2,ok\n3,a 5"\n', ['"Hi', "ok", 'a 5"'], "kept as text.*line 2"),
        ("a.csv", 'text,label\n"Hi,1\nok,0\na 5",1\n', ["Hi,1\nok,0\na 5"], "stray quote.*line 2"),
        ("a.jsonl", '{"text": NaN}\n{"text": "a", "n": NaN}', ["a"], "missing value.*line 1"),
        ("a.csv", "Text,Label\nFine,good\nPoor,bad\n", ["Fine", "Poor"], "^$"),
    ],
)
def test_untidy_rows(name, data, expected, note):
    corpus = tokviz.Corpus({name: data.encode()})
    assert list(corpus.texts()) == expected and re.search(note, " ".join(corpus.notes))


@pytest.mark.parametrize(
    "data",
    [
        "这家酒店的房间非常干净\n早餐不太好吃\n",
        "很好，满意\n一般\n",
        "正面,很干净\n负面,太吵了\n正面,不错\n",
    ],
)
def test_a_first_row_in_chinese_is_not_taken_for_a_header(data):
    with pytest.raises(tokviz.TokvizError, match="doesn't start with a header"):
        read({"a.csv": data.encode()})
    assert (
        read({"a.csv": f"评论\n{data}".replace(",", "").encode()}) == data.replace(",", "").split()
    )
