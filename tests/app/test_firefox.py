"""The editor, the tab's memory and the scroller in a second browser."""

import shutil
from urllib.parse import quote

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.sample_texts import prose
from tests.support import load

# The view is in a shadow root.
FIND = """
    const host = document.querySelector(".st-key-live-tokens");
    const root = host && [...host.querySelectorAll("*")].find((n) => n.shadowRoot)?.shadowRoot;
    return root ? [...root.querySelectorAll(arguments[0])] : [];
"""


@pytest.fixture
def firefox():
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as started:
        started.set_window_size(1280, 900)
        yield started


def test_typing_a_reload_and_scrolling(firefox, app):
    def find(selector):
        return firefox.execute_script(FIND, selector)

    def expect_count(text):
        total = f"{load('gpt2').count(text):,}"
        wait.until(lambda _: [n.text for n in find('[data-testid="token-count"]')] == [total])

    wait = WebDriverWait(firefox, 60, ignored_exceptions=[StaleElementReferenceException])
    text = prose()[:40_000]
    firefox.get(f"{app.url}/?m=gpt2#text={quote(text)}")
    expect_count(text)
    find("textarea")[0].click()
    keys = webdriver.ActionChains(firefox).key_down(Keys.CONTROL).send_keys(Keys.END)
    keys.key_up(Keys.CONTROL).send_keys(Keys.ENTER, "the finalex", Keys.BACKSPACE).perform()
    expect_count(text + "\nthe finale")
    firefox.refresh()
    expect_count(text + "\nthe finale")
    firefox.execute_script("arguments[0].scrollTop = 1e9", *find(".scroller"))
    wait.until(lambda _: [node.text for node in find(".token .text")[-1:]] == ["·finale"])
    assert len(find(".token")) < 1500
