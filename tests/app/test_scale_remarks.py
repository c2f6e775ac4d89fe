"""A scale shows its alpha and its opposed items while it is being built."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from latentia.app.screens.scales import scale_remarks
from latentia.messages import say

from fixtures.tabs import as_upload, press

ITEMS = ["a", "b", "c", "<d>"]
SCALE = {"name": "s", "items": ITEMS, "reverse": [], "limits": ["1", "5"]}


@pytest.fixture
def answers():
    """The last item is worded the other way."""
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(300, 1)) * [1, 1, 1, -1] + rng.normal(size=(300, 4))
    table = pd.DataFrame(np.clip(scores.round() + 3, 1, 5), columns=ITEMS)
    return table.assign(age=rng.integers(15, 30, 300))


def remarks(tab, **typed):
    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, scale_remarks(tab, typed)).result()


def alpha_of(answers):
    keyed = answers[ITEMS].assign(**{"<d>": 6 - answers["<d>"]})
    return f"α = {4 / 3 * (1 - keyed.var().sum() / keyed.sum(axis=1).var()):.3f}"


def test_alpha_is_the_reports_and_one_scales_mistake_holds_up_no_other(tab, answers):
    press(tab, "upload", as_upload(answers))
    rules = [{"column": "age", "sign": "<", "value": "18"}]
    keyed = SCALE | {"reverse": ["<d>"]}
    rows = [SCALE | {"name": "", "items": []}, keyed | {"name": "t", "limits": ["", ""]}, keyed]

    empty, unlimited, whole = remarks(tab, scales=[*rows], exclude=rules)
    press(tab, "run", scales=[keyed], exclude=rules, indicators=["s", "age"], k="1", blrt="0")

    assert say("app-scale-tick", "zh") in empty
    assert "最低分和最高分" in unlimited
    assert alpha_of(answers[answers["age"] >= 18]) in whole
    reported = tab.project.conclusion.results.record.description.scales[0].alpha
    assert f"{reported:.3f}"[1:] in whole


def test_the_stop_for_a_forgotten_key_stands_at_its_scale_and_can_be_accepted(tab, answers):
    press(tab, "upload", as_upload(answers))
    press(tab, "go", "analyse", scales=[SCALE])
    assert (tab.project.step, *tab.refusals[0][:2]) == ("prepare", "scales", 0)
    assert "“&lt;d&gt;”与其余条目方向相反" in remarks(tab, scales=[SCALE])[0]

    press(tab, "accept-keys")
    assert say("app-scale-accepted", "zh") in remarks(tab, scales=[SCALE])[0]
    press(tab, "run", indicators=["s", "age"], k="1", blrt="0")
    assert "reverse-keys.accepted" in [one.code for one in tab.project.conclusion.results.findings]

    press(tab, "accept-keys")
    press(tab, "go", "analyse")
    assert tab.project.step == "prepare"


def test_a_key_is_mended_as_the_items_are_ticked(open_tab, answers, tmp_path):
    answers.to_csv(path := tmp_path / "answers.csv", index=False)
    tab = open_tab()
    tab.upload(path)
    tab.press("go", "prepare")

    tab.page.get_by_text("Add a scale").click()
    tab.tick("items", *ITEMS)
    tab.page.get_by_text("'<d>' runs against").wait_for()
    tab.page.click("[data-turn]")
    for box, limit in zip(tab.field("limits").locator("input").all(), "15", strict=True):
        box.fill(limit)
    tab.page.get_by_text(alpha_of(answers)).wait_for()

    tab.fill(name="s")
    tab.press("go", "analyse")
    assert tab.step == "analyse"
