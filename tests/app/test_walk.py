"""A seeded random walk over every page. TOKVIZ_WALK=SEED:STEPS takes another, or a longer one."""

import os
from random import Random

from tests.app.steps import settle
from tests.app.walk import NAMES, Visitor
from tests.app.walk_checks import check, glitch_rows
from tests.support import load


def test_after_each_step_the_page_shows_and_exports_what_was_chosen(visit, site):
    seed, length = map(int, os.environ.get("TOKVIZ_WALK", "1:45").split(":"))
    for name in (*NAMES, "roberta"):
        load(name)
    glitch_rows()
    page = visit("?m=gpt2&m=t5", site.url)
    page.on("dialog", lambda dialog: dialog.accept())
    settle(page)
    visitor = Visitor(page, site, Random(seed))
    for number in range(length):
        print(number, visitor.step())
        check(visitor)
