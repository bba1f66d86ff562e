"""Run the scripts' own unit tests, which need Node."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("*.test.js")), ids=lambda p: p.name
)
def test_script(path):
    if not (shutil.which("node") and (ROOT / "node_modules").is_dir()):
        pytest.skip("needs Node, and `npm install`")
    found = subprocess.run(["node", "--test", path], capture_output=True, text=True)
    assert found.returncode == 0, found.stdout
