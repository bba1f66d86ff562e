"""The wheel and the git URL, each in a new environment. Slow, so pytest runs it only by name."""

import subprocess
import sys

import pytest

from benchmarks import harness
from tests.app.steps import expect_tokens
from tokviz.app.state.samples import SAMPLES


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_counts_and_serves(source, tmp_path):
    requirement = f"git+{harness.ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, harness.ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", requirement)
    assert list(tmp_path.glob("venv/lib/*/site-packages/tokviz/py.typed"))
    command = tmp_path / "venv/bin/tokviz"
    assert run(command, "count", "-m", "llama-3", "Hello world", cwd=tmp_path) == "2\n"

    with (
        harness.running([command, "serve", "--no-browser"], "--port", tmp_path) as app,
        harness.chromium() as browser,
    ):
        page = browser.new_page()
        page.goto(f"{app.url}/?m=llama-3")
        expect_tokens(page, "llama-3", SAMPLES["Prose"])
        bar = page.get_by_test_id("token-bar").first
        assert bar.evaluate("node => getComputedStyle(node).backgroundColor") == "rgb(59, 79, 216)"
        assert page.request.get(app.url, headers={"Host": "example.test"}).status == 403
