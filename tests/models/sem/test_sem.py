"""What must not change a result, what is refused, and what is saved."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
THREE = "X =~ x1:x3; M =~ m1:m3; Y =~ y1:y3"
CHAIN = f"{THREE}; M ~ a*X + age; Y ~ b*M + X; X ~~ age; ab := a*b"
KINDS = [("answers", "mlr"), ("gapped", "mlr"), ("rated", "wlsmv")]


def assert_alike(first, second, columns=("estimate", "se", "standardised", "standardised_se")):
    indices = ["chi_square", "chi_square_scaled", "df", "cfi_robust", "rmsea_robust", "srmr"]
    np.testing.assert_allclose(
        first.fit_indices_[indices], second.fit_indices_[indices], rtol=1e-4, atol=1e-5
    )
    np.testing.assert_allclose(
        *(m.parameters()[list(columns)] for m in (first, second)), rtol=1e-3, atol=1e-5
    )


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_frequencies_are_repeated_rows_in_any_order(table, estimator, request):
    people = request.getfixturevalue(table)
    counts = np.random.default_rng(0).integers(0, 3, len(people))
    repeated = people.loc[people.index.repeat(counts)].sample(frac=1, random_state=0)
    model = lt.SEM(CHAIN, estimator, "group")

    assert_alike(
        lt.SEM(CHAIN, estimator, "group").fit(people, sample_weight=counts), model.fit(repeated)
    )


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_units_change_no_standardised_result(table, estimator, request):
    people = request.getfixturevalue(table)
    other = people.assign(age=1980 + people.age, m2=1000 * people.m2, y1=people.y1 / 500)

    first, second = (lt.SEM(CHAIN, estimator).fit(one) for one in (people, other))

    assert second.fit_indices_.chi_square_scaled == pytest.approx(
        first.fit_indices_.chi_square_scaled, rel=1e-4
    )
    paths = [
        m.parameters().query("op in ('~', '=~', ':=')")[["standardised", "standardised_se"]]
        for m in (first, second)
    ]
    np.testing.assert_allclose(*paths, atol=1e-4)


def test_a_path_model_is_least_squares(answers):
    model = lt.SEM("m1 ~ x1 + age; y1 ~ m1 + x1 + age", "ml").fit(answers)

    x = np.column_stack([answers[["m1", "x1", "age"]], np.ones(len(answers))])
    slopes, (squares,), *_ = np.linalg.lstsq(x, answers.y1)
    errors = np.sqrt(squares / len(x) * np.linalg.inv(x.T @ x).diagonal())
    ours = model.parameters().query("op == '~' and lhs == 'y1'")
    np.testing.assert_allclose(ours[["estimate", "se"]].T, [slopes[:3], errors[:3]], rtol=1e-6)


def test_people_with_a_missing_predictor_stay(answers):
    table = answers.assign(age=answers.age.mask(answers.m1 > 4))

    assert lt.SEM(CHAIN).fit(table).n_samples_ == len(table)
    assert lt.SEM(CHAIN, listwise=True).fit(table).n_samples_ == table.age.count()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("X =~ x1 + x2", "X =~ x2"),
        ("X =~ x1:x3; M =~ m1 + m2; X ~~ 0*M", "M =~ m2"),  # which has four degrees of freedom
        ("X =~ NA*x1 + x2 + x3; M =~ m1:m3", "X ~~ X"),
        ("X =~ x1:x3; M =~ m1:m3; G =~ X + M", "G =~ M"),
        ("x1 ~ m1; m1 ~ x1", "x1 ~ m1"),
    ],
)
def test_an_unidentified_model_is_refused_with_the_parameters_at_fault(answers, text, named):
    with pytest.raises(lt.LatentiaError, match="not identified") as refusal:
        lt.SEM(text).fit(answers)

    assert named in refusal.value.finding.values["parameters"]
    assert "X =~ x3" not in refusal.value.finding.values["parameters"] or "NA" in text


def test_a_second_order_factor_over_three_fits_as_their_correlations_do(answers):
    first, second = (lt.SEM(text).fit(answers) for text in (THREE, f"{THREE}; G =~ X + M + Y"))

    assert first.loglik_ == pytest.approx(second.loglik_)
    with pytest.raises(lt.LatentiaError, match="special case"):
        first.compare(second)


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_only_nested_models_of_the_same_people_are_compared(table, estimator, request):
    people = request.getfixturevalue(table)
    wide = lt.SEM(f"{THREE}; x2 ~~ m2", estimator).fit(people)
    narrow, reordered, other = (
        lt.SEM(text, estimator).fit(people)
        for text in (THREE, "Y =~ y1:y3; X =~ x1:x3; M =~ m1:m3", f"{THREE}; x3 ~~ y3; m1 ~~ y2")
    )

    assert wide.compare(narrow).df == 1
    assert reordered.compare(wide).chi_square == pytest.approx(
        wide.compare(narrow).chi_square, rel=1e-3
    )
    with pytest.raises(lt.LatentiaError, match="special case"):
        wide.compare(other)
    with pytest.raises(lt.LatentiaError, match="differ in their people"):
        wide.compare(lt.SEM(THREE, estimator).fit(people[1:]))


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_a_modification_index_foresees_the_drop(table, estimator, request):
    people = request.getfixturevalue(table)
    model = lt.SEM(THREE, estimator).fit(people)
    best = model.modification_indices().query("op == '~~'").iloc[0]

    freed = lt.SEM(f"{THREE}; {best.lhs} ~~ {best.rhs}", estimator).fit(people)

    assert model.compare(freed).unscaled == pytest.approx(best.mi, rel=0.15)


def test_a_category_that_one_group_lacks_is_merged_in_all(rated):
    table = rated.assign(x1=rated.x1.mask((rated.group == 1) & (rated.x1 == 0), 1))

    model = lt.SEM(THREE, "wlsmv", "group").fit(table)

    assert model.findings_[0].values == {"column": "x1", "group": "1", "values": [0]}
    assert_alike(model, lt.SEM(THREE, "wlsmv", "group").fit(table.assign(x1=table.x1.clip(1))))


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_a_saved_model_scores_alike_and_holds_no_row(table, estimator, request, tmp_path):
    people = request.getfixturevalue(table)
    model = lt.SEM(CHAIN, estimator, "group").fit(people)
    model.save(tmp_path / "model.json")

    for copy in (lt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(
            copy.transform(people[:9]), model.transform(people)[:9], atol=1e-6
        )
        pd.testing.assert_frame_equal(copy.parameters(), model.parameters())
        assert "Factor loadings" in str(lt.summary(copy))
        with pytest.raises(lt.LatentiaError, match="saved model"):
            copy.modification_indices()


def test_a_factor_without_an_answer_gets_no_score(answers):
    model = lt.SEM(THREE).fit(answers)

    scores = model.transform(answers[:1].assign(y1=np.nan, y2=np.nan, y3=np.nan, x1=np.nan))

    assert np.isnan(scores).tolist() == [[False, False, True]]


@pytest.mark.parametrize(("table", "estimator"), KINDS)
def test_the_bootstrap_agrees_with_the_sandwich(table, estimator, request):
    people = request.getfixturevalue(table)

    delta, drawn = (
        lt.SEM(CHAIN, estimator, bootstrap=draws)
        .fit(people, weights="w", cluster="school")
        .parameters()
        .iloc[-1]
        for draws in (0, 200)
    )

    assert drawn.estimate == pytest.approx(delta.estimate)
    assert drawn.se == pytest.approx(delta.se, rel=0.2)


@pytest.mark.parametrize(
    ("options", "design", "said"),
    [
        ({"estimator": "ml"}, {"cluster": "school"}, "mlr"),
        ({"ordered": ["x1"]}, {}, "wlsmv"),
        ({"equal": ["loadings"]}, {}, "without groups"),
        ({"bootstrap": 200}, {}, "defined effects"),
        ({"estimator": "wlsmv"}, {}, "ordered"),
        ({"group": "school"}, {}, "2 to 30"),
    ],
)
def test_no_option_is_ignored(answers, options, design, said):
    with pytest.raises(lt.LatentiaError, match=said):
        lt.SEM(THREE, **options).fit(answers, **design)


def test_wlsmv_takes_a_skewed_predictor_as_given():
    rng, n = np.random.default_rng(0), 8000
    z = rng.lognormal(size=n)
    items = (0.5 * z + rng.normal(size=n))[:, None] + rng.normal(size=(n, 4)) > [0, 0.5, 1, 1.5]
    table = pd.DataFrame(items.astype(float), columns=list("abcd")).assign(z=z)

    model = lt.SEM("f =~ a:d; f ~ z", "wlsmv", parameterization="theta").fit(table)

    slope = model.parameters().query("op == '~'").iloc[0]
    assert slope.lower < 0.5 < slope.upper < 0.6
    assert model.fit_indices_.p_scaled > 0.05


def test_a_missing_number_is_no_evidence_beside_an_ordered_item(answers):
    table = answers.assign(o=np.digitize(answers.m1, [2, 3, 4]))
    model = lt.SEM("f =~ m2 + m3 + y1 + o", "wlsmv").fit(table)
    rows = model.parameters().set_index(["lhs", "op", "rhs"]).estimate

    (score,) = model.transform(table[:1].assign(m2=np.nan, m3=np.nan, y1=np.nan, o=3))[0]

    grid = np.linspace(-3, 3, 6001)
    above = (rows["f", "=~", "o"] * grid - rows["o", "|", "t3"]) / np.sqrt(rows["o", "~~", "o"])
    assert score == pytest.approx(
        grid[(norm.logcdf(above) - grid**2 / 2 / rows["f", "~~", "f"]).argmax()], abs=0.002
    )


def test_what_spans_two_occasions_is_equal_only_across_groups(answers):
    options = {"repeated": [["X", "M", "Y"]], "equal": ["lv.covariances", "residual.covariances"]}

    free, tied = (
        lt.SEM(THREE, group="group", **own).fit(answers)
        for own in (options | {"equal": []}, options)
    )

    assert tied.fit_indices_.df - free.fit_indices_.df == 3 + 9
