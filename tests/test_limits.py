"""Input far past a limit is refused within a cap on memory and processor time."""

import gzip
import resource
import subprocess
import sys

import pytest

MEMORY_BYTES, PROCESSOR_SECONDS = 1_500_000_000, 60


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))


@pytest.mark.parametrize(
    ("command", "name", "unit", "message"),
    [
        ("profile -m llama-3 -i", "one-word.txt.gz", b"a", "over 25 MB with no place"),
        ("profile -m llama-3 -i", "one-line.jsonl.gz", b"a ", "a line of over 50,000,000"),
        ("profile -m llama-3 -i", "array.json.gz", b"[ ", "over the limit of 100 MB"),
        ("train -o out.json -i", "text.txt.gz", b"a\n", "over the limit of 200 MB"),
    ],
)
def test_a_small_file_that_unpacks_to_gigabytes(command, name, unit, message, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(unit * 10_000_000) * 400)
    found = subprocess.run(
        [sys.executable, "-m", "tokviz", *command.split(), name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=capped,
    )
    assert found.returncode == 2 and message in found.stderr
