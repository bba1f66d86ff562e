"""Encodings, folders and pipes."""

import bz2
import gzip
import json
import lzma
import os

import pyarrow as pa
import pytest

import tokviz
from tokviz.readers.storage import plain_texts

TEXT = "Grüße aus Köln\n"
ROWS = b'{"text": "a"}\n{"text": "b"}\n'


def read(sources, **options):
    return list(tokviz.Corpus(sources, **options).texts())


def write(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)


@pytest.mark.parametrize("encoding", ["utf-32", "utf-32-be", "utf-16-le", "utf-16-be"])
def test_a_named_encoding_is_obeyed_and_none_is_guessed(encoding):
    assert read({"a.txt": TEXT.encode(encoding)}, encoding=encoding) == [TEXT]
    with pytest.raises(tokviz.TokvizError, match=r"NULs.*encoding="):
        read({"a.txt": "Hello".encode(encoding)})


def test_nuls_are_text_in_a_named_encoding():
    assert read({"a.txt": b"a\0b"}, encoding="utf-8") == ["a\0b"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json.gz", gzip.compress(ROWS)),
        ("a.json", ROWS),
        ("a.json", json.dumps({"rows": [{"text": "a"}, {"text": "b"}]}).encode()),
    ],
    ids=["compressed", "lines", "wrapped"],
)
def test_json_shards_in_a_folder(name, data, tmp_path):
    write(tmp_path, {name: data, f"b{name}": data})
    assert read(tmp_path) == ["a", "b", "a", "b"]


def test_settings_in_a_folder_of_code_are_text(tmp_path):
    write(tmp_path, {"package.json": b'{"name": "x"}'})
    corpus = tokviz.Corpus(tmp_path)
    assert list(corpus.texts()) == ['{"name": "x"}'] and "package.json" in corpus.notes[0]


def test_a_file_that_is_not_text_is_named_and_left_out_whole(tmp_path):
    odd = {"a.pdf": b"%PDF-1.4", "b.csv": b"text\n\xfc", "c.txt": b"a " * 400_000 + b"\xfc"}
    write(tmp_path, odd | {"d.txt": b"kept"})
    corpus, remarks = tokviz.Corpus(tmp_path), []
    assert list(corpus.texts()) == ["kept"]
    assert ["".join(text) for _, text in plain_texts([tmp_path], None, remarks.append)] == ["kept"]
    for notes in (corpus.notes, remarks):
        assert all(name in note for name, note in zip(odd, notes[:3], strict=True))


@pytest.mark.parametrize(
    ("data", "column", "expected"),
    [
        (ROWS, None, ["a", "b"]),
        (b"n,body\n1,a\n2,b\n", "body", ["a", "b"]),
        (b"[1] A footnote", None, ["[1] A footnote"]),
        (b"BZh9 is text", None, ["BZh9 is text"]),
        (gzip.compress(ROWS), None, ["a", "b"]),
        (bz2.compress(ROWS), None, ["a", "b"]),
        (lzma.compress(ROWS), None, ["a", "b"]),
        (pa.compress(ROWS, "zstd", asbytes=True), None, ["a", "b"]),
    ],
    ids=["lines", "csv", "text", "like bz2", "gzip", "bz2", "xz", "zstd"],
)
def test_a_pipe(data, column, expected):
    source, sink = os.pipe()
    os.write(sink, data)
    os.close(sink)
    corpus = tokviz.Corpus(f"/dev/fd/{source}", column=column)
    assert list(corpus.texts()) == expected
    with pytest.raises(tokviz.TokvizError, match="only once"):
        list(corpus.texts())
    os.close(source)
