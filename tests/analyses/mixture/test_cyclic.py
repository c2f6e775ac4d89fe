"""Cyclic predictors, from each front end to the model and the manuscript."""

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.data.arrays import Column
from latentia.data.predictors import Coding
from latentia.messages import LatentiaError

ITEMS = ["a", "b", "c"]
QUICK = {"indicators": ITEMS, "k": 2, "blrt": 0, "starts": 3}
PLAIN = QUICK | {"skip_rbf_lpa": True}


@pytest.fixture(scope="module")
def diary():
    """The smaller profile is likeliest at midnight, where a straight line sees nothing."""
    rng = np.random.default_rng(0)
    hour = rng.integers(0, 24, 500)
    night = rng.logistic(size=500) < 2 * np.cos(2 * np.pi * hour / 24) - 0.7
    table = pd.DataFrame(rng.normal(2.5 * night[:, None], 1, (500, 3)), columns=ITEMS)
    return table.assign(hour=hour, month=rng.integers(1, 13, 500), mood=rng.normal(size=500))


@pytest.fixture(scope="module")
def study(diary):
    return lt.analyze(diary, predictors=["hour", "mood"], cyclic={"hour": 24}, **PLAIN)


def coded(values, period):
    return [Column("hour", np.array(values, float), "number", period=period)]


def test_blocks_are_a_centred_cosine_and_sine():
    hours, weights = np.array([1, 5, 30, 23, -2, np.nan]), np.array([1, 2, 1, 3, 1, 1.0])
    coding = Coding.learn(coded(hours, 24), weights, ())

    (block,) = coding.blocks(coding.encode(coded(hours, None))[0])

    waves = np.exp(2j * np.pi * hours[:-1] / 24)
    waves = np.sqrt(2) * (waves - np.average(waves, weights=weights[:-1]))
    assert block == pytest.approx(np.c_[np.r_[waves.real, 0], np.r_[waves.imag, 0]])
    assert Coding.from_record(coding.record()) == coding


@pytest.mark.parametrize(
    ("new", "is_far"), [([12, 36, -12], False), ([3], True), ([12, 107], False), ([12, 999], True)]
)
def test_only_codes_and_unseen_parts_of_the_cycle_are_far(new, is_far):
    coding = Coding.learn(coded([11, 12, 13, 14, 15], 24), np.ones(5), ())

    assert bool(coding.encode(coded(new, None))[1]) == is_far


def test_the_regression_is_that_on_hand_made_columns(diary, study):
    angle = 2 * np.pi * diary.hour / 24
    by_hand = diary.assign(cos=np.cos(angle), sin=np.sin(angle))
    wanted = lt.analyze(by_hand, predictors=["cos", "sin", "mood"], **PLAIN)

    ours = study.record.relations.predictors
    for method, table in wanted.record.relations.predictors.tables.items():
        numbers = [[(r.b, r.se) for r in t.coefficients] for t in (table, ours.tables[method])]
        assert np.array(numbers[1]) == pytest.approx(np.array(numbers[0]), rel=1e-6)
    assert [(one.variable, one.test.df) for one in ours.three_step.tests] == [
        ("hour", 2),
        ("mood", 1),
    ]
    _, cosine, sine, _ = ours.three_step.coefficients
    hours = np.linspace(0, 24, 24_001)
    odds = cosine.b * np.cos(2 * np.pi * hours / 24) + sine.b * np.sin(2 * np.pi * hours / 24)
    (row,) = ours.three_step.peaks
    assert row.peak == pytest.approx(hours[odds.argmax()], abs=0.001)
    # Near midnight the angle is the sine's coefficient over the cosine's.
    margin = 1.96 * sine.se / cosine.b * 24 / (2 * np.pi)
    assert row.upper - row.peak == pytest.approx(margin, rel=0.05)


def test_the_manuscript_has_no_odds_per_hour_and_no_mean_hour(study):
    check_manuscript(study)

    assert "tested jointly" in prose(study)
    assert "cycle of hour peaked at" in prose(study)
    assert "unit in hour" not in prose(study)
    assert study.record.relations.univariate[0].levels[0] == "0 – < 6"
    assert len(study.record.description.variables) == len([*ITEMS, "mood"])


@pytest.mark.parametrize("key", [0, "hour"])
def test_a_saved_model_predicts_the_same_a_period_away(diary, key, tmp_path):
    model = lt.RBFLPA(2, cyclic={key: 24}, n_starts=3).fit(diary[["hour"]], diary[ITEMS])
    model.save(tmp_path / "model.json")
    loaded, hours = lt.load(tmp_path / "model.json"), pd.DataFrame({"hour": [0, 12.5, 23]})

    assert loaded.cyclic == {"hour": 24}
    assert loaded.predict_proba(hours + 48) == pytest.approx(model.predict_proba(hours))


def test_the_command_codes_alike_in_memory_and_in_chunks(diary, latentia, tmp_path):
    elapsed = diary.assign(hour=diary.hour + 24 * (diary.index % 9))
    elapsed.to_csv(path := tmp_path / "diary.csv", index=False)
    given = [
        "--indicators",
        "a",
        "b",
        "c",
        "--k",
        "2",
        "--starts",
        "3",
        "--predictors",
        "hour",
        "--cyclic",
        "hour=24",
    ]
    codings = []
    for name, more in {"memory": "--blrt 0 --folds 0 --bands 0", "chunks": "--chunked"}.items():
        latentia("profiles", path, given, more.split(), "--out", tmp_path / name)
        codings += lt.load(tmp_path / name / "model.json").network_.coding.record()

    assert (codings[0]["period"], codings[0]["low"], codings[0]["high"]) == (24, 0, 23)
    assert codings[1] == pytest.approx(codings[0])


def test_labeled_months_become_numbers_and_the_curve_covers_them_all(diary):
    answers = [{"value": m, "label": f"Month {m}"} for m in range(1, 13)]
    entry = {"columns": ["month"], "kind": "category", "answers": answers}
    table = diary.assign(month=diary.hour // 2 + 1)
    options = {"variables": [entry], "folds": 0, "bands": 0, **QUICK}

    results = lt.analyze(table, predictors=["month"], cyclic={"month": 12}, **options)

    assert results.model.network_.coding.periods == {"month": 12}
    assert results.record.rbf_lpa.curves[0].grid.places[::24] == pytest.approx([1, 12])


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        ({}, {"cyclic": {"month": 12}}, "cyclic-not-predictor"),
        ({}, {"cyclic": {"hour": 0}}, "settings-invalid"),
        ({}, {"cyclic": {"hour": "nan"}}, "settings-invalid"),
        ({}, {"cyclic": {"hour": 1}}, "cyclic-few-places"),
        ({}, {"categorical": ["hour"]}, "cyclic-categorical"),
        ({}, {"outcomes": ["hour"]}, "cyclic-outcome"),
        ({"hour": lambda t: t.hour.astype(str) + ":30"}, {}, "cyclic-words"),
        ({"hour": lambda t: t.hour.mask(t.index < 5, 99)}, {}, "missing-code"),
    ],
)
def test_refusals(diary, change, options, code):
    options = {"predictors": ["hour"], "cyclic": {"hour": 24}} | PLAIN | options
    with pytest.raises(LatentiaError) as refusal:
        lt.analyze(diary.assign(**change), **options)

    assert refusal.value.finding.code == code


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"cyclic": ["hour"]}, "cyclic-form"),
        ({"cyclic": {"hour": -24}}, "cyclic-period"),
        ({"cyclic": {"day": 7}}, "not-a-column"),
        ({"cyclic": {"hour": 24}, "categorical": [0]}, "cyclic-categorical"),
    ],
)
def test_the_estimators_refusals(diary, options, code):
    with pytest.raises(LatentiaError) as refusal:
        lt.RBFLPA(2, n_starts=3, **options).fit(diary[["hour"]], diary[ITEMS])

    assert refusal.value.finding.code == code
