"""Every stored case of lavaan's, and each of the traps that come with them."""

import numpy as np
import pytest

import latentia as lt
from latentia.models.sem.modification import score_tests

import sem_cases
from support import needs_shared, reference_cases

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
CASES = [case for kind in ("cfa", "invariance", "sem") for case in reference_cases(f"{kind}_*")]


def stored(name):
    return reference_cases(name)[0].values[0]


@pytest.mark.parametrize("case", CASES)
def test_every_quantity_is_within_its_tolerance(case):
    models, table = sem_cases.models_of(case), sem_cases.table_of(case)

    for name, (model, expected) in models.items():
        gaps = sem_cases.gaps(model, expected, table, models)
        assert len(gaps) >= 18  # what the smallest case stores
        assert {key: gap for key, gap in gaps.items() if gap > 1} == {}, name


@needs_shared
@pytest.mark.parametrize("name", ["sem_latent_mediation", "sem_serial_mediation"])
def test_bootstrap_draws_and_limits(name):
    assert max(sem_cases.bootstrap_gaps(stored(name)).values()) <= 1


@needs_shared
def test_improper_solutions_are_named():
    models = sem_cases.models_of(stored("cfa_heywood"))

    found = {name: model.findings_[0] for name, (model, _) in models.items()}

    assert (found[""].code, found[""].values["columns"]) == ("sem-negative-variance", ["y2"])
    assert found["correlation_above_one"].values["value"] == pytest.approx(1.13, abs=0.005)
    assert models["correlation_above_one"][0].fit_indices_.cfi > 0.99


@needs_shared
def test_unreversed_items_keep_the_fit_and_are_named():
    case = stored("cfa_bfi_ml")
    unreversed = case | {"settings": case["settings"] | {"reverse_before_fitting": None}}

    model, values = sem_cases.models_of(unreversed)[""]

    expected = values["unreversed"]
    assert model.fit_indices_.chi_square == pytest.approx(expected["chi_square"], abs=0.02)
    omegas = model.reliability().omega_observed.to_dict()
    assert omegas == pytest.approx(expected["omega_observed_variance"], abs=0.001)
    named = {item for finding in model.findings_ for item in finding.values.get("columns", ())}
    assert {"A1", "C4", "C5", "E1", "E2", "O2", "O5"} == named


@needs_shared
def test_the_search_finds_lavaans_partial_model():
    case = stored("invariance_holzinger_school")
    models = sem_cases.models_of(case)
    configural, partial = models["configural"][0], models["partial_scalar"][1]

    found = configural.invariance_search(configural._held()[0]).record

    step = next(step for step in found.steps if step.is_partial)
    assert (step.step, step.freed, step.verdict) == ("scalar", ["x3", "x7"], "holds")
    assert step.difference.scaled == pytest.approx(
        partial["difference"]["satorra.bentler.2001"]["chi_square"], abs=0.02
    )
    means = [[mean["estimate"], mean["se"]] for mean in partial["latent_mean_differences"]]
    np.testing.assert_allclose([mean[2:4] for mean in found.means], means, atol=0.002)


@needs_shared
def test_score_tests_of_equal_intercepts():
    case = stored("invariance_holzinger_school")
    syntax = "\n".join(case["settings"]["models"]["scalar"]["syntax"])
    model = lt.SEM(
        syntax, "ml", "school", reference_group="Pasteur", equal=["loadings", "intercepts"]
    ).fit(sem_cases.table_of(case))
    fit, expected = model._held()[1], case["values"]["models"]["scalar"]["score_tests_unscaled"]
    rows = {str(row): row for row in fit.table.rows if row.group}

    tests = score_tests(fit, [[rows[name]] for name in expected])

    assert [test.chi_square for test in tests] == pytest.approx(
        list(expected.values()), abs=0.02, rel=0.005
    )
