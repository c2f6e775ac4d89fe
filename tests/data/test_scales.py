import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

from latentia.data.scales import score_scale
from latentia.messages import DataError, LatentiaError

GAP = np.nan
FRAME = pd.DataFrame(
    [[1, 2, 4, 2, "男"], [5, 4, 2, GAP, "女"], [GAP, GAP, 3, 4, "女"], [2, GAP, GAP, GAP, "男"]],
    columns=["q1", "q2", "q3", "q4", "sex"],
)


def codes(scale):
    return [finding.code for finding in scale.findings]


def test_reversing_uses_the_stated_limits_and_half_of_the_items_suffice():
    before = FRAME.copy()

    scale = score_scale(FRAME, "calm", ["q1:q4"], reverse=["Q3"], limits=(1, 7))

    # By hand, with q3 turned into 8 - q3 although nobody answered above 4.
    assert (scale.items, scale.reversed) == (("q1", "q2", "q3", "q4"), ("q3",))
    assert_equal(scale.keyed[:, 2], [4, 6, 5, GAP])
    assert_allclose(scale.values, [9 / 4, 15 / 3, 9 / 2, GAP])
    assert scale.min_answered == 2
    assert FRAME.equals(before)


def test_a_sum_with_gaps_is_prorated_and_says_so():
    scale = score_scale(FRAME, "calm", ["q*"], score="sum")

    assert_allclose(scale.values, [9, 11 / 3 * 4, 14, GAP])
    assert codes(scale) == ["scale-unscored", "scale-partial-sum"]
    assert [finding.values["count"] for finding in scale.findings] == [1, 2]


def test_a_complete_sum_is_exact():
    answers = np.random.default_rng(1).integers(1, 6, (200, 49))

    scale = score_scale(pd.DataFrame(answers), "total", ["*"], score="sum")

    assert_equal(scale.values, answers.sum(axis=1))
    assert (scale.min_answered, scale.findings) == (25, ())


@pytest.mark.parametrize(("least", "scored"), [(1, 4), (3, 2), (4, 1)])
def test_min_answered(least, scored):
    scale = score_scale(FRAME, "calm", ["q*"], min_answered=least)

    assert np.isfinite(scale.values).sum() == scored


def test_a_code_is_refused_unless_it_is_kept_or_within_the_limits():
    frame = pd.DataFrame({"a": [1, 2, 3, 4, 5] * 6 + [99], "b": [1, 2, 3] * 10 + [2]})

    with pytest.raises(DataError, match=r"'a', 1 cell holds 99"):
        score_scale(frame, "calm", ["a", "b"])
    with pytest.raises(DataError, match=r"'a' contains 99 in data row 31.*\(1 to 5\)"):
        score_scale(frame, "calm", ["a", "b"], limits=(1, 5))
    assert score_scale(frame, "calm", ["a", "b"], keep=[99]).values[-1] == 50.5
    assert score_scale(frame, "calm", ["a", "b"], limits=(0, 100)).findings == ()


def test_a_constant_item_counts_and_findings_can_be_saved_and_worded():
    scale = score_scale(FRAME.assign(q1=3), "calm", ["q*"])

    assert scale.values[0] == 11 / 4
    assert codes(scale) == ["scale-constant-item", "scale-unscored", "scale-partial-mean"]
    for finding in scale.findings + score_scale(FRAME, "calm", ["q*"], score="sum").findings:
        assert json.loads(json.dumps(finding.values)) == finding.values
        assert "calm" in finding.message("en")
        assert "calm" in finding.message("zh")


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"name": "sex"}, "scale-name-taken"),
        ({"items": []}, "scale-no-items"),
        ({"items": ["q1", "sex"]}, "not-a-number"),
        ({"frame": FRAME.assign(q2=GAP)}, "empty-column"),
        ({"score": "median"}, "scale-score"),
        ({"reverse": ["q1"]}, "scale-reverse-needs-limits"),
        ({"reverse": ["q4"], "limits": (1, 5)}, "scale-reverse-not-item"),
        ({"limits": (5, 1)}, "scale-limits"),
        ({"limits": (1, 3, 5)}, "scale-limits"),
        ({"limits": (2, 5)}, "scale-outside-limits"),
        ({"min_answered": 0}, "scale-min-answered"),
        ({"min_answered": 0.8}, "scale-min-answered"),
        ({"min_answered": 4}, "scale-min-answered"),
    ],
)
def test_refusals(settings, code):
    with pytest.raises(LatentiaError) as caught:
        score_scale(**{"frame": FRAME, "name": "calm", "items": ["q1:q3"]} | settings)

    assert caught.value.finding.code == code
    assert caught.value.message("zh") != caught.value.message("en")
