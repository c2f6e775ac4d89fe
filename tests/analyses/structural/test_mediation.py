"""Mediation, with scores, latent variables or profiles as the predictor."""

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


def slopes(table, outcome, *predictors):
    x = table[list(predictors)].assign(constant=1.0).astype(float)
    return dict(zip(x, np.linalg.lstsq(x, table[outcome])[0], strict=True))


def routes(effects):
    return {(e["predictor"], e["kind"], *e["through"]): e["estimate"] for e in effects}


def test_serial_effects_are_products_of_regressions(export, scales):
    roles = {
        "predictors": "arm",
        "mediators": ["strain", "sleep"],
        "outcomes": "gloom",
        "covariates": "age",
    }

    results = lt.analyze(
        export, "mediation", scales=scales, serial=True, listwise=True, bootstrap=200, **roles
    )

    table = results.scores.join(pd.get_dummies(export.arm)).dropna(
        subset=["strain", "sleep", "gloom"]
    )
    x, found = ("diet", "sport", "age"), routes(results["effects"])
    a, d, b = (
        slopes(table, "strain", *x),
        slopes(table, "sleep", *x, "strain"),
        slopes(table, "gloom", *x, "strain", "sleep"),
    )
    assert found["arm=sport", "route", "strain", "sleep"] == pytest.approx(
        a["sport"] * d["strain"] * b["sleep"]
    )
    assert found["arm=sport", "total"] == pytest.approx(slopes(table, "gloom", *x)["sport"])
    check_manuscript(results)
    assert "do not establish causation" in prose(results)


def test_latent_scales_undo_the_attenuation(export, scales):
    roles = {
        "predictors": "strain",
        "mediators": ["sleep", "support"],
        "outcomes": "gloom",
        "covariates": "sex",
    }

    plain, latent = (
        lt.analyze(export, "mediation", scales=scales, latent=on, bootstrap=200, **roles)
        for on in (False, True)
    )

    through_sleep = [results["effects"][3] for results in (plain, latent)]
    assert (
        0
        < through_sleep[0]["lower"]
        < through_sleep[0]["standardised"]
        < through_sleep[1]["standardised"]
    )
    assert (
        latent["effects"][1]["lower"] < 0 < latent["effects"][1]["upper"]
    )  # there is no direct effect
    check_manuscript(latent, [f"Q{i}" for i in range(17)])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"outcomes": "sex"}, "holds categories"),
        ({"outcomes": "Q5"}, "share an item"),
        ({"serial": True}, "two mediators"),
        ({"mediators": "age", "latent": True}, "none can be latent"),
    ],
)
def test_refusals(export, scales, options, said):
    roles = {"predictors": "arm", "mediators": "sleep", "outcomes": "mood"}

    with pytest.raises(lt.LatentiaError, match=said):
        lt.analyze(export, "mediation", scales=scales, **roles | options)


@pytest.fixture(scope="module")
def profiles():
    """The second profile raises the mediator by 1, and that the outcome by 0.5."""
    rng, n = np.random.default_rng(0), 4000
    second, age = rng.random(n) < 0.35, rng.normal(size=n)
    table = pd.DataFrame(1.1 * second[:, None] + rng.normal(size=(n, 4)), columns=list("abcd"))
    m = second + 0.3 * age + rng.normal(size=n)
    table = table.assign(age=age, m=m, y=0.5 * m + 0.4 * second + rng.normal(size=n))
    options = {
        "mediators": "m",
        "outcomes": "y",
        "covariates": "age",
        "k": 2,
        "blrt": 0,
        "starts": 5,
    }
    return lt.analyze(table, indicators=list("abcd"), **options)


def test_the_correction_recovers_the_effects_of_profiles(profiles):
    (found,) = profiles["mediation"]

    for effect, truth in zip(found["corrected"], (0.9, 0.4, 0.5), strict=True):
        assert effect["lower"] < truth < effect["upper"]
    assert found["uncorrected"][2]["upper"] < 0.45
    check_manuscript(profiles)
    assert "relative_route" in set(profiles.parameters().kind)


def test_the_uncorrected_effects_are_those_of_the_assigned_profiles(profiles):
    table = profiles.scores.assign(second=profiles.scores["profile"] == 2)

    a, b = slopes(table, "m", "second", "age"), slopes(table, "y", "second", "age", "m")

    found = routes(profiles["mediation"][0]["uncorrected"])
    assert (found["2", "route", "m"], found["2", "direct"]) == pytest.approx(
        (a["second"] * b["m"], b["second"])
    )


def test_variables_may_be_called_as_the_paths_are(export):
    names = {"age": "c1", "mood": "a1", "Q5": "b1", "Q6": "b1_", "Q7": "b3"}

    def effects(table, names):
        scale = {"name": "sleep", "items": list(names[2:])}
        roles = {"predictors": names[0], "mediators": names[1], "outcomes": "sleep"}
        results = lt.analyze(
            table, "mediation", scales=[scale], latent=True, bootstrap=200, **roles
        )
        return [effect[4:8] for effect in results.record.effects]

    renamed = effects(export.rename(columns=names), list(names.values()))

    np.testing.assert_allclose(renamed, effects(export, list(names)))
