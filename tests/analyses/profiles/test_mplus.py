import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax, logsumexp
from scipy.stats import multivariate_normal

from latentia.analyses.profiles.mplus import mplus_files
from latentia.analyses.profiles.settings import ProfileSettings
from latentia.analyses.profiles.study import ProfileStudy
from latentia.messages.context import silent

QUESTION = "在过去的一个月中，您在多大程度上同意以下说法; MODEL: 我觉得工作让我身心俱疲" * 2
ITEMS = [QUESTION, "with", "two\nlines"]


@pytest.fixture
def frame():
    rng = np.random.default_rng(3)
    values = np.array([[0, 0, 0], [3, 2, 3.5]])[rng.integers(2, size=150)]
    values += rng.normal(size=values.shape)
    values[:20:2, 0] = values[1:20:2, 2] = np.nan
    design = {"f": rng.integers(1, 4, 150), "w": rng.uniform(1, 3, 150), "g": np.arange(150) % 40}
    return pd.DataFrame(values, columns=pd.Index(ITEMS)).assign(**design)


def export(frame, **options):
    options = {"indicators": ITEMS, "k": 2, "blrt": 0, "starts": 4} | options
    results = ProfileStudy.run(frame, ProfileSettings.checked(options | {"mplus": True}), silent)
    files = mplus_files(results)
    return results["models"][0], files["mplus/model.inp"].decode(), files["mplus/data.dat"].decode()


def read_back(syntax, data):
    """The log-likelihood at the start values and the count of parameters, by Mplus's rules."""
    code = re.sub("!.*", "", syntax)
    names = re.search(r"NAMES = ([^;]+);", code)[1].split()
    table = pd.DataFrame(map(str.split, data.replace("*", "nan").splitlines()), columns=names)
    y = table.filter(regex=r"^y").to_numpy(float)
    weights = table["wt"].to_numpy(float) if "WEIGHT = wt;" in code else np.ones(len(y))
    overall, *classes = re.split(r"%c#\d+%", code)
    assert f"CLASSES = c({len(classes)});" in code

    logits = [float(value) for value in re.findall(r"\[c#\d+\*(\S+)\];", overall)]
    free, labelled, densities = len(logits), {}, []
    for part in classes:
        mean = np.array(re.findall(r"\[y\d+\*(\S+)\];", part), float)
        covariance = np.zeros((len(mean), len(mean)))
        free += len(mean)
        pattern = r"^ +y(\d+)(?: WITH y(\d+))?\*(\S+)(?: \((\w+)\))?;$"
        for i, j, value, label in re.findall(pattern, part, re.MULTILINE):
            i, j = int(i) - 1, int(j or i) - 1
            free += label not in labelled
            if label:
                assert labelled.setdefault(label, (i, j, value)) == (i, j, value)
            covariance[i, j] = covariance[j, i] = float(value)
        densities.append(
            [
                multivariate_normal.logpdf(row[seen], mean[seen], covariance[np.ix_(seen, seen)])
                for row, seen in zip(y, ~np.isnan(y), strict=True)
            ]
        )
    rows = logsumexp(np.transpose(densities) + log_softmax([*logits, 0]), axis=1)
    return weights @ rows / weights.mean(), free


def promised(syntax):
    return float(re.search(r"H0 value\): (\S+)", syntax)[1])


@pytest.mark.parametrize(
    ("variances", "covariances"), list(product(["equal", "varying"], ["zero", "equal", "varying"]))
)
def test_the_start_values_are_the_solution(frame, variances, covariances):
    model, syntax, data = export(frame, variances=variances, covariances=covariances)

    loglik, free = read_back(syntax, data)

    assert loglik == pytest.approx(model["loglik"], abs=1e-5)
    assert promised(syntax) == pytest.approx(loglik, abs=1e-3)
    assert free == model["n_parameters"]
    assert "STARTS = 0;" in syntax
    assert "TECH11 TECH14;" in syntax


def test_a_complex_sample_has_a_row_a_person_and_no_bootstrap_test(frame):
    model, syntax, data = export(frame, frequency="f", weights="w", cluster="g")

    assert read_back(syntax, data)[0] == pytest.approx(model["loglik"], abs=1e-5)
    assert len(data.splitlines()) == frame["f"].sum()
    assert "TYPE = MIXTURE COMPLEX;" in syntax
    assert "CLUSTER = clus;" in syntax
    assert "TECH11;" in syntax


def test_extreme_units_are_rescaled_and_the_promise_follows(frame):
    frame[ITEMS] *= [1e6, 1, 1e-4]

    model, syntax, data = export(frame, weights="w", covariances="equal")

    assert promised(syntax) == pytest.approx(read_back(syntax, data)[0], abs=1e-3)
    assert f"the log-likelihood was {model['loglik']:.3f}" in syntax
    assert "y1 = 1e-06 times" in syntax


def test_one_profile_is_not_tested_and_headers_stay_in_short_comments(frame):
    model, syntax, data = export(frame, k=1, standardize=True)

    assert read_back(syntax, data) == (pytest.approx(model["loglik"], abs=1e-5), 6)
    assert "TECH" not in syntax
    assert max(len(line.encode()) for line in syntax.splitlines()) < 90
    assert re.sub("!.*", "", syntax).isascii()
    assert "! y1 = 在过去的一个月中" in syntax
    assert "! y3 = two lines" in syntax


def test_the_largest_class_stands_last_and_strata_are_declared(frame):
    fit, syntax, data = export(frame.assign(s=frame.g % 4), cluster="g", strata="s")

    (logit,) = re.findall(r"\[c#1\*(\S+)\];", syntax)
    assert float(logit) == pytest.approx(np.log(fit["proportions"][1] / fit["proportions"][0]))
    assert float(logit) < 0
    assert "! c#2 = Profile 1" in syntax
    assert "STRATIFICATION = strat;" in syntax
    assert {line.split()[-1] for line in data.splitlines()} == set("1234")
