"""The app behind nginx, with the manual's configuration, which forwards only a prefix."""

import re
import shutil
import sys
from contextlib import contextmanager

import pytest
import requests
from playwright.sync_api import expect

from benchmarks import harness
from tests.app import steps
from tests.support import ROOT

MANUAL = (ROOT / "docs/hosting.md").read_text("utf-8")
LOCATION = re.search("(?s)```nginx\n(.*?)```", MANUAL)[1]
FRAME = re.search("<iframe.*</iframe>", MANUAL)[0]
# harness.running adds the port as one more argument.
START = """
port=${1#--port=}
sed "s/PORT/$port/" site.conf > nginx.conf
exec "$0" -p . -e stderr -c nginx.conf
"""


@contextmanager
def proxied(location, folder):
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if nginx is None:
        pytest.skip("needs nginx")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "site.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {''.join(f'{kind}_temp_path {kind};' for kind in kinds)}\n"
        f"server {{ listen 127.0.0.1:PORT; location / {{ return 404; }}\n{location} }} }}"
    )
    with harness.running(["sh", "-c", START, nginx], "--port", folder) as proxy:
        yield proxy.url


@pytest.fixture
def proxy(app, tmp_path):
    with proxied(LOCATION.replace("http://127.0.0.1:8501", app.url), tmp_path) as url:
        yield url


def test_a_visit_under_a_prefix(visit, proxy):
    assert requests.post(f"{proxy}/tokviz-api/view").status_code == 404
    page = visit("tokens?m=gpt2", proxy)
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    steps.editor(page).fill("under a prefix")
    steps.expect_tokens(page, "gpt2", "under a prefix")
    link = steps.copied(page, "Copy link")
    assert link.startswith(f"{proxy}/tokens/?m=gpt2#text=")

    steps.go_to(page, "Compare")
    page.reload()
    expect(steps.editor(page)).to_have_value("under a prefix")
    assert page.url == f"{proxy}/tokens/compare"
    steps.go_to(page, "Inspect")
    page.reload()
    steps.mode(page, "File")
    text = "more than nginx takes unless it is told to " * 30_000
    steps.upload(page, ("a.txt", text.encode()))
    steps.expect_tokens(page, "gpt2", text)
    steps.mode(page, "Text")
    assert [row["text"] for row in steps.exported(page)] == ["under", " a", " prefix"]
    assert f"{proxy.replace('http', 'ws')}/tokens/tokviz-api/socket" in sockets
    steps.expect_tokens(visit(link), "gpt2", "under a prefix")


def test_a_stranger_in_another_sites_frame_with_the_prefix_left_on(visit, app, tmp_path):
    command = [sys.executable, "-m", "tokviz", "serve", "--no-browser"]
    command += ["--allow-host=127.0.0.1", "--allow-host=tokens.test"]
    prefix = {"STREAMLIT_SERVER_BASE_URL_PATH": "tokens"}
    with harness.running(command, "--port", environment=prefix) as public:
        location = LOCATION.replace("http://127.0.0.1:8501/", public.url)
        with proxied(location, tmp_path) as proxy:
            page = visit("_stcore/health")  # Any page of another origin.
            page.set_content(FRAME.replace("https://tokens.example.org", proxy))
            frame = page.frame_locator("iframe")
            steps.editor(frame).fill("in a frame")
            steps.expect_tokens(frame, "gemini-1.5", "in a frame")
            frame.get_by_role("button", name="Copy link").click()
            steps.eventually(lambda: expect_copied(page, f"{proxy}/tokens/?m=gemini-1.5#text=in"))
            expect(frame.get_by_role("link", name="Check")).to_be_visible()
            expect(frame.get_by_role("link", name="Train")).to_have_count(0)
            steps.editor(frame).fill("a " * 100_001)
            expect(frame.get_by_text("The text is over the limit of 0.2 MB.")).to_be_visible()
            steps.editor(frame).fill("short again")
            steps.expect_tokens(frame, "gemini-1.5", "short again")


def expect_copied(page, start):
    assert page.evaluate("navigator.clipboard.readText()").startswith(start)
