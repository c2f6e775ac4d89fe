"""RBF-LPA's special cases against flexmix, whose gate is an unpenalised multinomial logit."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from latentia import RBFLPA
from latentia.models.rbf_lpa.growth import evidence, search

from support import shipped_cases


@pytest.mark.parametrize("case", shipped_cases("gated_*"))
def test_without_a_penalty_it_is_the_one_step_logit(case, monkeypatch):
    table, settings, values = pd.read_csv(case["data"]), case["settings"], case["values"]
    x = table[settings["covariates"]]
    if settings["gate"] == "quadratic":
        x = x.join((x**2).add_suffix(" squared"))
    monkeypatch.setattr(evidence, "VARIANCES", (1e4, 1e4))
    monkeypatch.setattr(search, "LEVELS", ())
    monkeypatch.setattr(search, "MISSES", 0)

    model = RBFLPA(3, variances="varying", units=0).fit(x, table[case["columns"]])

    distances = np.abs(np.array(values["means"])[:, None] - model.means_).sum(axis=2)
    order = linear_sum_assignment(distances)[1]
    assert model.loglik_ == pytest.approx(values["loglik"], abs=0.01)
    assert model.means_[order] == pytest.approx(np.array(values["means"]), abs=0.005)
    assert model.covariances_[order] == pytest.approx(np.array(values["covariances"]), abs=0.005)
    priors = model.predict_proba(x[:20])[:, order]
    assert priors == pytest.approx(np.array(values["first_priors"]), abs=0.002)
