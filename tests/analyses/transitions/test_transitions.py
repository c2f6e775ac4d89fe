"""`latentia transitions`, from the table to the manuscript."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.analyses.transitions.items import _shared
from latentia.document.progress import watcher
from latentia.gates.transitions import TransitionLogits
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.messages.context import holding
from latentia.models.longitudinal.transitions.regression import assigned_classes, three_step

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
WAVES = [[f"{item}_t{wave}" for item in ("fear", "gloom", "sleep")] for wave in (1, 2, 3)]
ITEMS = [name for wave in WAVES for name in wave]
WORDS = [*ITEMS, "t1", "T1", "T2", "T3"]
QUICK = {"waves": WAVES, "k": "1-3", "starts": 4}
MOVES = np.array([[0.85, 0.15], [0.3, 0.7]])


def cohort(n=600, seed=0, slopes=(1, 1), apart=1.6, trait=0.0):
    """``slopes`` are those of x on being in the second class, by the class before."""
    rng = np.random.default_rng(seed)
    table, classes = pd.DataFrame({"x": rng.normal(size=n)}), (rng.random(n) < 0.3).astype(int)
    table["sex"], lasting = rng.choice(["boy", "girl"], n), trait * rng.normal(size=(n, 1))
    for wave, names in enumerate(WAVES):
        if wave:
            logits = (
                np.log(MOVES[classes, 1] / MOVES[classes, 0]) + np.take(slopes, classes) * table.x
            )
            classes = (logits > rng.logistic(size=n)).to_numpy(int)
        table[names] = apart * classes[:, None] + lasting + rng.normal(size=(n, 3))
    table.loc[rng.random(n) < 0.05 + 0.3 * (table.fear_t1 > 1), WAVES[2]] = np.nan
    return table.assign(grade=rng.normal(70 - 8 * classes, 8))


def codes(analysis):
    return {warning["code"] for warning in analysis["warnings"]}


@pytest.fixture(scope="module")
def analysed():
    related = {"predictors": ["x", "sex"], "outcomes": ["grade"], "class_names": ["Calm", "Tense"]}
    return lt.analyze(cohort(), "transitions", **QUICK, **related)


def test_the_classes_their_moves_and_their_predictors_are_found(analysed):
    record = analysed.record
    three_steps, one_step = record.moves.regressions

    assert (record.choice.suggested, record.indicators) == (2, ["fear", "gloom", "sleep"])
    assert [wave.suggested for wave in record.by_wave] == [2, 2, 2]
    assert not codes(analysed)
    assert not record.moves.by_origin
    assert [[test.p < 0.05 for test in tests] for _, *tests in three_steps.tests] == [
        [False, True],
        [False, False],
    ]
    for effect in (*three_steps.effects, *one_step.effects):
        truth = effect.term.variable == "x" and effect.wave > 1
        assert abs(effect.log_odds.value - truth) < 2.5 * effect.log_odds.se
    assert record.relations.outcomes[0].bch.estimate.value.ravel() == pytest.approx(
        [70, 62], abs=1.5
    )


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_paper_cites_its_numbers(lang):
    related = {"predictors": ["x", "sex"], "outcomes": ["grade"]}
    check_manuscript(lt.analyze(cohort(), "transitions", **QUICK, **related, lang=lang), WORDS)


def test_the_paper_tells_the_moves(analysed):
    text = prose(analysed)

    assert "the likeliest move was from the Tense class to the Calm class" in text
    assert "higher odds of belonging to the Tense class rather than the Calm class at T2" in text
    assert "Those without the last wave differed from the others in fear_t1" in text


def test_paths_and_stayers_are_products_of_the_chances(analysed):
    record = analysed.record
    first, moves = record.estimates.shares.value[0], record.estimates.transitions.value
    shares = {
        (a + 1, b + 1, c + 1): first[a] * moves[0, a, b] * moves[1, b, c]
        for a, b, c in product(range(2), repeat=3)
    }

    assert [tuple(path.classes) for path in record.paths] == sorted(shares, key=shares.get)[::-1]
    assert [path.share.value for path in record.paths] == pytest.approx(
        sorted(shares.values())[::-1]
    )
    assert record.staying.value[-1] == pytest.approx(shares[1, 1, 1] + shares[2, 2, 2])


def test_a_predictor_that_makes_people_move_either_way_is_found():
    found = lt.analyze(cohort(slopes=(1.2, -1.2)), "transitions", **QUICK, predictors=["x"])

    moves = [effect for effect in found.record.moves.regressions[0].effects if effect.origin]
    assert len(moves) == 4
    assert all(0 < move.log_odds.lower < 1.2 < move.log_odds.upper for move in moves)
    assert "moving from Class 1 to Class 2 at T2 rather than staying" in prose(found)


def test_the_corrected_errors_are_those_of_the_infinitesimal_jackknife():
    """Each person's weight is nudged, and all three steps are repeated."""
    table = cohort(120, apart=1.3)
    first = lt.LatentTransitions(2, waves=WAVES, n_starts=4).fit(table)._solved.rows
    chain, x = first.mixture, table[["x"]].to_numpy()
    gate, covariance = TransitionLogits(chain.gate, 1, ((0,),) * 3), first.observed.covariance
    assigned = assigned_classes(first)
    found = three_step(assigned, x, gate, first.theta[:, : chain.gate.n_parameters])
    third = found.information

    influences = []
    for person in range(len(table)):
        weights = 1 + 1e-4 * (np.arange(len(table)) == person)
        theta = first.theta + 1e-4 * first.scores[person] @ covariance
        posteriors, logs = chain.posteriors(theta, first.sample)[0], []
        for t, step in enumerate(assigned):
            counts = posteriors[:, t].T * weights @ (step.assigned[:, None] == np.arange(2))
            errors = counts / counts.sum(axis=1, keepdims=True)
            logs.append(np.log(errors).T[step.assigned] * (step.assigned >= 0)[:, None])
        rows = type(third.sample)(np.hstack(logs), third.sample.x, weights)
        nudged, at_rest = (
            third.mixture.gradient(third.theta, [s])[1] for s in (rows, third.sample)
        )
        influences.append((nudged - at_rest)[0] @ third.observed.covariance / 1e-4)

    expected = np.linalg.norm(influences, axis=0)
    assert np.sqrt(np.diag(found.uncertainty.covariance)) == pytest.approx(expected, rel=0.002)
    plain = Information(third.mixture, third.theta, third.sample, Design(np.ones(len(x)))).robust
    assert np.abs(np.sqrt(np.diag(plain.covariance)) / expected - 1).max() > 0.02


def test_a_wave_whose_classes_changed_is_named_and_can_be_freed():
    table = cohort().assign(fear_t2=lambda t: t.fear_t2 + 1)

    held, freed = (
        lt.analyze(table, "transitions", **QUICK | {"k": 2}, **options)
        for options in ({}, {"invariance": "none"})
    )

    assert "not-invariant" in codes(held) - codes(freed)
    assert "Measurement invariance over time was rejected" in prose(held)
    means = np.array([wave.moments.means.value for wave in freed.record.estimates.measurement])
    assert means[1, :, 0] - means[0, :, 0] == pytest.approx([1, 1], abs=0.25)
    check_manuscript(freed, WORDS)


def test_a_lasting_trait_is_named_but_a_few_careless_people_are_none():
    careless = cohort()
    careless.loc[:6, ITEMS] = 4.5

    lasting, few, modelled = (
        lt.analyze(table, "transitions", **QUICK | {"k": 2}, **options)
        for table, options in [
            (cohort(apart=2.5, trait=0.7), {}),
            (careless, {}),
            (cohort(apart=2.5, trait=0.7), {"random_intercept": True, "predictors": ["x"]}),
        ]
    )

    assert "trait-better" in codes(lasting) - codes(few) - codes(modelled)
    assert "only through the 2% of participants" in prose(few)
    assert modelled.record.estimates.loadings.value == pytest.approx([0.7] * 3, abs=0.1)
    assert [one.method for one in modelled.record.moves.regressions] == ["one_step"]


def test_words_become_classes_with_weights_and_schools():
    table = cohort(apart=2)
    table[ITEMS] = table[ITEMS].map(lambda y: ["no", "yes"][y > 1], na_action="ignore")
    table = table.assign(w=np.resize([1, 2, 3.5], 600), school=np.arange(600) // 15)

    found = lt.analyze(
        table, "transitions", **QUICK, stationary=True, weights="w", cluster="school", blrt=19
    )

    assert (found["chosen"], found["outputs"][:2]) == (2, ["fear=no", "fear=yes"])
    assert len(found.tables["transition-probabilities"].rows) == 2
    fear, item = table.filter(like="fear"), found.record.items[0]
    weighted = np.array([table.w @ (fear == answer).sum(axis=1) for answer in item.levels])
    assert item.counts == [(fear == answer).sum(axis=None) for answer in item.levels]
    assert item.weighted == pytest.approx(weighted / table.w.mean())
    assert "The BLRT is not valid" in found.tables["fit-by-wave"].note
    check_manuscript(found, WORDS)


def test_one_class_has_no_transitions_to_report():
    found = lt.analyze(cohort(apart=0), "transitions", **QUICK, predictors=["x"])

    assert found["chosen"] == 1
    assert "transition-probabilities" not in found.tables
    check_manuscript(found, WORDS)


def test_the_command_its_study_file_and_predict_agree(latentia):
    (table := cohort(300)).to_csv("cohort.csv", index=False)
    table[WAVES[0]].to_csv("new.csv", index=False)
    waves = [word for wave in WAVES for word in ("--wave", *wave)]

    outcomes = [
        latentia(["transitions", "cohort.csv", *waves, "--k", "2", "--starts", "3", "--out", "a"]),
        latentia(["run", "a/study.toml", "--out", "b"]),
        latentia(["predict", "a/model.json", "cohort.csv", "--out", "again.csv"]),
        latentia(["predict", "a/model.json", "new.csv", "--out", "forecast.csv"]),
    ]

    assert [outcome.status for outcome in outcomes] == [0] * 4
    assert Path("a/results.json").read_bytes() == Path("b/results.json").read_bytes()
    scores, forecast = pd.read_csv("a/scores.csv"), pd.read_csv("forecast.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), scores)
    assert (scores.wave3_class.isna() == table.fear_t3.isna()).all()
    expected = forecast.filter(like="wave1_p").to_numpy() @ lt.load("a/model.json").transitions_[0]
    assert forecast.filter(like="predicted_wave2_p").to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("names", "shared"),
    [
        (["mood_t1", "mood_t2"], "mood"),
        (["T1_mood", "T2_mood"], "mood"),
        (["moodT1", "moodT2"], "mood"),
        (["test1", "test2"], "test"),
        (["第1次焦虑", "第2次焦虑"], "焦虑"),
        (["pre_mood", "post_mood"], "mood"),
        (["mood_0", "mood_6", "mood_12"], "mood"),
        (["mood_2010", "mood_2012"], "mood"),
    ],
)
def test_an_item_is_called_by_what_its_waves_share(names, shared):
    assert _shared(names, {}) == shared


def test_a_class_that_only_appears_later_has_no_first_moves_but_its_outcome():
    table = cohort(apart=4)
    table.loc[:120, WAVES[1] + WAVES[2]] = (
        np.random.default_rng(1).normal(size=(121, 6)) + [4, -4, 0] * 2
    )

    found = lt.analyze(table, "transitions", **QUICK | {"k": 3}, outcomes=["grade"])

    shares, moves = found.record.estimates[:2]
    new = shares.value[0].argmin()
    assert np.isnan(moves.value).any(axis=2).tolist() == [[c == new for c in range(3)], [False] * 3]
    assert f"From T1 to T2, the probability of staying was highest in Class {new + 1}" not in prose(
        found
    )
    assert found.record.relations.outcomes[0].bch


def test_a_code_is_named_at_its_own_wave():
    table = cohort()[ITEMS].clip(-1, 3).round() + 2
    table.loc[:11, "fear_t2"] = 99

    with pytest.raises(lt.LatentiaError, match="fear_t2=99"):
        lt.analyze(table, "transitions", **QUICK)


def test_a_retained_trait_stays_in_the_test_of_stationarity():
    table, options = cohort(slopes=(0, 0), apart=2.5, trait=1), QUICK | {"k": 2}

    found = lt.analyze(table, "transitions", **options, stationary=True, random_intercept=True)

    fits = [fit for fit in found.record.structures if fit.structure.random_intercept]
    (tested,) = found.record.structure_tests
    assert tested.bic_gain == pytest.approx(fits[0].bic - fits[1].bic)
    assert not codes(found)


def test_people_without_a_predictor_still_shape_the_classes():
    table, options = cohort(), QUICK | {"k": 2}
    table.loc[:99, "x"] = np.nan

    plain = lt.analyze(table, "transitions", **options)
    found = lt.analyze(table, "transitions", **options, predictors="x", missing_predictors="drop")

    assert (found.record.n, found.record.moves.n) == (600, 500)
    assert found.record.chosen_fit.loglik == plain.record.chosen_fit.loglik
    assert codes(found) - codes(plain) == {"predictors-incomplete"}
    assert "the 500 participants with complete data on the predictors" in prose(found)


def test_imputed_predictors_keep_their_effect_on_each_move():
    table = cohort(3000, slopes=(1, -1), apart=2.5)
    options = QUICK | {"k": 2, "predictors": ["x"], "stationary": True}
    whole = lt.analyze(table, "transitions", **options).record.moves
    table.loc[np.random.default_rng(1).random(3000) < 0.2 + 0.3 * (table.fear_t2 > 1), "x"] = np.nan

    found = lt.analyze(table, "transitions", **options)

    moves = found.record.moves
    assert (moves.n, moves.imputed.people, moves.by_origin) == (3000, table.x.isna().sum(), True)
    assert "imputations were drawn by chained equations" in prose(found)
    # Against the same people without gaps. Imputing without the moves would lose a third.
    for imputed, complete in zip(moves.regressions, whole.regressions, strict=True):
        for a, b in zip(imputed.effects, complete.effects, strict=True):
            assert abs(a.log_odds.value - b.log_odds.value) < 2 * b.log_odds.se < 2 * a.log_odds.se


def test_a_rare_category_gets_no_chances_of_its_own():
    table = cohort()
    table.loc[:4, "sex"], table.loc[5:60, "x"] = "other", np.nan

    found = lt.analyze(table, "transitions", **QUICK | {"k": 2}, predictors=["x", "sex"])

    chances = found.record.moves.regressions[-1].chances
    assert {value for name, value, _ in chances if name == "sex"} == {"boy", "girl"}
    assert "pooled by the D2 rule (Li et al., 1991)" in prose(found)
    assert "Predictors that 56 people lacked" in " ".join(str(found).split())


def test_people_who_share_a_row_are_imputed_one_by_one():
    table = cohort(150).assign(people=2)
    table.loc[:29, "x"] = np.nan
    options = QUICK | {"k": 2, "predictors": ["x"], "effects": "shared"}

    counted = lt.analyze(table, "transitions", **options, frequency="people")
    listed = lt.analyze(table.loc[table.index.repeat(2)], "transitions", **options)

    a, b = (found.record.moves.regressions[0].effects[1].log_odds for found in (counted, listed))
    assert a == pytest.approx(b, abs=1e-3)


def test_observed_errors_reach_the_regressions():
    table = cohort(300)
    model = lt.LatentTransitions(2, waves=WAVES, predictors=["x"], n_starts=4).fit(table)
    options = QUICK | {"k": 2, "predictors": ["x"], "effects": "shared", "se": "observed"}

    _, one_step = lt.analyze(table, "transitions", **options).record.moves.regressions

    expected = model.parameters("observed").query("kind == 'log_odds'")
    assert [effect.log_odds.se for effect in one_step.effects] == pytest.approx(
        expected.se.tolist(), rel=1e-3
    )


@pytest.mark.parametrize(("invariance", "named"), [("full", 1), ("none", 3)])
def test_answers_that_a_class_never_gives_or_is_never_asked_are_named(invariance, named):
    """Only those who drink are asked about hangovers, and only they are ever drunk."""
    rng, table = np.random.default_rng(0), pd.DataFrame()
    drinks, waves = rng.random(600) < 0.4, []
    for t in (1, 2, 3):
        drinks ^= rng.random(600) < 0.2
        for item in ("beer", "wine", "gin", "rum"):
            table[f"{item}_{t}"] = 1.0 * (rng.random(600) < np.where(drinks, 0.97, 0.03))
        table[f"drunk_{t}"] = 1.0 * (drinks & (rng.random(600) < 0.5))
        table[f"hangover_{t}"] = np.where(drinks, rng.random(600) < 0.5, np.nan)
        waves.append(list(table.filter(like=f"_{t}")))

    found = lt.analyze(table, "transitions", waves=waves, k=2, starts=4, invariance=invariance)

    evidence = {finding.code: finding.values for finding in found.findings}
    drunk = [name for name in evidence["boundary-probability"]["columns"] if "drunk" in name]
    assert drunk == ["drunk_1", "drunk_2", "drunk_3"][:named]
    assert [evidence["item-skipped"][key] for key in ("profile", "column")] == [1, "hangover"]


def test_the_growing_table_waits_for_no_test():
    shown = []
    with holding(watcher, shown.append):
        lt.analyze(cohort(200), "transitions", **QUICK | {"k": "1-2"})

    assert shown[-1].header == ["K", "AIC", "BIC", "aBIC", "Entropy", "Smallest"]
    assert [len(row) for row in shown[-1].rows] == [6, 6]
