import json

from click.testing import CliRunner

import tokviz
from tests.cli import test_prompts
from tests.cli.test_commands import run
from tokviz.cli import tokviz as command_line


def test_a_folder_with_skipped_rows_and_chosen_rivals(tmp_path):
    rows = [json.dumps({"text": f"सभी को अधिकार है {number}"}) for number in range(30)]
    (source := tmp_path / "rows.jsonl").write_text("\n".join([*rows, "{"]))
    arguments = ["train", "-i", source, "-o", f"{tmp_path}/mine/", "-m", "llama-3"]
    assert "--skip-bad-rows" in run(*arguments, status=2)[1]
    assert not (tmp_path / "mine").exists()
    out, remarks = run(*arguments, "--skip-bad-rows", "--format", "json")
    assert [row["tokenizer"] for row in json.loads(out)] == ["mine", "llama-3"]
    assert "line 31" in remarks and "too little variety to fill 8,000" in remarks
    assert run("count", "-m", tmp_path / "mine", " अधिकार")[0] == "1\n"
    assert "--force" in run(*arguments, "--skip-bad-rows", status=2)[1]


def invoke(*arguments):
    return test_prompts.invoke(command_line, *arguments)[0]


def test_extending_pruning_and_what_extending_would_save(tmp_path):
    (text := tmp_path / "text.txt").write_text("Würde und Rechte, für alle gleich\n" * 40, "utf-8")
    tokviz.train(text, "bpe", 260).save(base := f"{tmp_path}/base/")
    start = ["train", "-i", text, "--from"]
    out = invoke(*start, base, "--add", "10", "-o", more := tmp_path / "more", "--format", "json")
    assert json.loads(out)["added"] == 10 and (more / "old_ids.json").exists()
    profiled = invoke("profile", "-i", text, "-m", base, "--extend", "10", "--format", "json")
    saved = {row["added"]: row["saved"] for row in json.loads(out)["rows"]}
    assert json.loads(profiled)[0]["saved_by_extending"] == saved[10] > 0
    assert "Kept 265 of" in invoke(*start, more, "--keep", "265", "-o", less := tmp_path / "less")
    assert "different splits" in invoke("diff", more, less, "--ignore-ids")
    for wrong, message in (
        (["--from", base], "either --add"),
        (["--from", base, "--add", "1", "--keep", "1"], "either --add"),
        (["--from", base, "--add", "1", "--vocab-size", "9"], "--vocab-size is for a new"),
        (["--from", base, "--add", "1", "--force"], "never changed"),
        (["--add", "1"], "Name it with --from"),
    ):
        found = CliRunner().invoke(command_line, ["train", "-i", str(text), "-o", base, *wrong])
        assert found.exit_code and message in f"{found.output}{found.exception}"


def test_a_name_that_belies_the_file_is_noted(tmp_path):
    (text := tmp_path / "text.txt").write_text("Würde und Rechte, für alle gleich\n" * 10, "utf-8")
    for name, is_noted in (("sp.json", True), ("sp.model", False), ("folder.json/", False)):
        arguments = ["train", "-i", text, "--algorithm", "sentencepiece", "--vocab-size", 300]
        _, notes = test_prompts.invoke(command_line, *arguments, "-o", f"{tmp_path}/{name}")
        assert ("will hold a SentencePiece .model" in notes) == is_noted
