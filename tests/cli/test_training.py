import json

from tests.cli.test_commands import run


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
