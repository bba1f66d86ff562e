"""The fixtures keep a context between tests, and nothing of a visitor may stay in it."""

import pytest

from tests.app.steps import editor, expect_tokens
from tokviz.app.state.samples import SAMPLES


@pytest.mark.parametrize("name", ["one", "another"])
def test_a_visitor_finds_nothing_of_the_last(visit, name):
    page = visit()
    expect_tokens(page, "gemini-1.5", SAMPLES["Prose"])
    assert page.evaluate("[localStorage.name, document.cookie.match('name=')]") == [None, None]
    page.evaluate("name => { localStorage.name = name; document.cookie = `name=${name}` }", name)
    editor(page).fill(name)
