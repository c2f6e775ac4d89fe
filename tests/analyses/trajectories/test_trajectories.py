"""`latentia trajectories`, from the table to the manuscript."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose
from scipy.stats import f_oneway

import latentia as lt
from latentia.analyses.trajectories.results import StructureFit
from latentia.analyses.trajectories.structures import ranked
from latentia.models.longitudinal.specification import GrowthOptions

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
TIMES = np.array([0, 1, 3, 6, 12])
QUICK = {"times": TIMES.tolist(), "k": "1-3", "starts": 5, "blrt": 0}
WORDS = [f"{name}{wave}" for name in ("mood", "smokes", "visits") for wave in range(1, 6)]


@pytest.fixture(scope="module")
def cohort():
    """Most stay low. The others rise and fall again, smoke, and are more often old."""
    rng, n = np.random.default_rng(0), 400
    peaked = rng.random((n, 1)) < 0.35
    mood = 8 + peaked * (2 * TIMES - 0.14 * TIMES**2) + rng.normal(0, 2, (n, 1))
    mood += rng.normal(size=(n, 5))
    mood[rng.random(n) < 0.05 + 0.3 * (mood[:, 0] > 9), 3:] = np.nan
    smokes = np.where(rng.random((n, 5)) < np.where(peaked, 0.95 - 0.04 * TIMES, 0.1), "yes", "no")
    visits = rng.poisson(np.where(peaked, np.exp(1 + 0.08 * TIMES), 0.5))
    table = pd.concat(map(pd.DataFrame, (mood, smokes, visits)), axis=1).set_axis(WORDS, axis=1)
    return table.assign(
        age=rng.normal(50 + 6 * peaked[:, 0], 8), health=rng.normal(-1.0 * peaked[:, 0])
    )


@pytest.fixture(scope="module")
def analysed(cohort):
    related = {"predictors": ["age"], "outcomes": ["health"], "bands": 0, "folds": 2}
    return lt.analyze(cohort, "trajectories", waves=["mood*"], **QUICK, **related)


def test_the_shape_the_variances_and_the_classes_are_found(analysed):
    structure = analysed["structure"]

    assert (analysed["chosen"], structure["degree"], structure["random_effects"]) == (
        2,
        2,
        "intercept",
    )
    assert analysed["structures"][0]["bic"] == min(fit["bic"] for fit in analysed["structures"])
    assert analysed["growth"]["means"]["value"][1] == pytest.approx([8, 2, -0.14], rel=0.05)


def test_the_paper_describes_each_course(analysed):
    check_manuscript(analysed, WORDS)
    text = prose(analysed)

    assert text.count("which did not differ significantly (change") == 1
    assert text.count("The mean rose from") == text.count("at wave 4.") == 1
    assert "Those without the last wave differed from the others in mood1" in text


def test_those_who_left_are_compared_at_the_first_wave(analysed, cohort):
    left, (first, age) = cohort.mood5.isna(), analysed.record.attrition.comparisons

    assert analysed["attrition"]["left"] == left.sum()
    assert first.comparison.mean == pytest.approx(cohort.mood1.groupby(left).mean().to_numpy())
    assert age.comparison.p == pytest.approx(f_oneway(cohort.age[left], cohort.age[~left])[1])


def test_random_slopes_make_no_classes_unless_they_are_left_out():
    rng = np.random.default_rng(1)
    values = rng.normal(10, 2, (400, 1)) + rng.normal(0.2, 0.3, (400, 1)) * TIMES
    table = pd.DataFrame(values + rng.normal(size=(400, 5)), columns=WORDS[:5])

    found, forced = (
        lt.analyze(table, "trajectories", waves=WORDS[:5], **QUICK, **options)
        for options in ({}, {"random_effects": "none"})
    )

    assert (found["chosen"], found["structure"]["random_effects"]) == (1, "all")
    assert forced["chosen"] == 3
    assert ["Random effects were not modeled" in prose(one) for one in (found, forced)] == [
        False,
        True,
    ]
    check_manuscript(found, WORDS)


@pytest.mark.parametrize(("waves", "kind"), [("smokes*", None), ("visits*", "counts")])
def test_answers_in_words_and_counts(cohort, waves, kind):
    results = lt.analyze(cohort, "trajectories", waves=[waves], treat_as=kind, **QUICK)

    assert (results["chosen"], results["outcome"]) == (2, kind or "binary")
    assert results.record.chosen_fit.proportions[1] == pytest.approx(0.35, abs=0.06)
    assert not warned(results) & {"overdispersed", "curve-misses"}
    check_manuscript(results, WORDS)


def test_the_command_its_study_file_and_new_people(cohort, latentia):
    cohort.to_csv("cohort.csv", index=False)
    model = "--degree 2 --random-effects intercept --variances equal --growth-variances equal"
    line = f"trajectories cohort.csv --waves mood1:mood5 --times 0 1 3 6 12 {model} --k 2"

    assert latentia([*line.split(), "--blrt", "19", "--starts", "5", "--out", "first"]).status == 0
    assert latentia(["run", "first/study.toml", "--out", "again"]).status == 0
    assert latentia(["predict", "first/model.json", "cohort.csv", "--out", "new.csv"]).status == 0

    assert Path("again/scores.csv").read_bytes() == Path("first/scores.csv").read_bytes()
    fitted, new = pd.read_csv("first/scores.csv"), pd.read_csv("new.csv")
    assert new.p_1.to_numpy() == pytest.approx(fitted.p_1.to_numpy(), abs=1e-6)


def warned(results):
    return {finding.code for finding in results.findings}


@pytest.mark.parametrize(
    ("waves", "message"),
    [
        (["mood1", "mood3", "mood2"], "out of order at 'mood2'"),
        (["mood1", "mood3", "mood4"], "0.* 2.* 3"),
        (["mood1", "mood2", "mood2", "mood3"], "as two waves"),
    ],
)
def test_names_that_contradict_the_timing_stop_the_run(cohort, waves, message):
    with pytest.raises(lt.LatentiaError, match=message):
        lt.analyze(cohort, "trajectories", waves=waves)


def test_a_countdown_can_be_accepted(cohort):
    options = {"waves": ["mood3", "mood2", "mood1"], "k": [1], "accept": ["wave-order"]}

    assert "wave-order.accepted" in warned(lt.analyze(cohort, "trajectories", **options))


@pytest.mark.parametrize("rows", [slice(None), slice(3)])
def test_miscoded_yes_and_no_are_not_taken_for_scores(cohort, rows):
    table = 1.0 * (cohort[WORDS[5:10]] == "yes")
    table.iloc[rows, 3] = table.iloc[rows, 3] + 1 if rows.stop is None else 2

    with pytest.raises(lt.LatentiaError, match="'smokes4' holds 2"):
        lt.analyze(table, "trajectories", waves=list(table))


def test_misfit_is_named_but_selective_drop_out_is_none(analysed, cohort):
    spiked = cohort.assign(mood3=cohort.mood3 + 6)
    spread = pd.DataFrame(
        np.random.default_rng(0).negative_binomial(1, 1 / 7, (300, 5)), columns=WORDS[10:]
    )

    missed = lt.analyze(spiked, "trajectories", waves=["mood*"], degree=1, **QUICK)
    counted = lt.analyze(spread, "trajectories", waves=["visits*"], treat_as="counts", **QUICK)

    assert "curve-misses" in warned(missed) - warned(analysed)
    assert "artifacts of the Poisson model" in prose(counted)
    check_manuscript(missed, WORDS)


def test_the_structure_is_credited_to_the_k_at_which_it_won(cohort):
    results = lt.analyze(cohort, "trajectories", waves=["mood*"], choose=1, **QUICK)

    assert "had the lowest BIC, with two classes" in prose(results)
    assert "structure-of-other-k" in warned(results)


def test_more_classes_need_strong_evidence():
    def fit(effects, k, bic):
        return StructureFit(
            GrowthOptions.given_to(lt.GrowthMixture(random_effects=effects)), k, 0, 0, bic
        )

    one, poor = fit("all", 1, 105), fit("none", 1, 400)

    assert ranked([poor, fit("intercept", 2, 100), one])[0] is one
    assert ranked([poor, fit("intercept", 2, 98), one])[0].k == 2


@pytest.mark.parametrize("key", ["categorical", "continuous"])
def test_one_wave_has_no_type_of_its_own(cohort, key):
    with pytest.raises(lt.LatentiaError, match="'smokes2' is a wave"):
        lt.analyze(cohort, "trajectories", waves=["smokes*"], **{key: ["smokes2"]})
