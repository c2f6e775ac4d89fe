"""What the syntax means, and how its mistakes are told."""

import pytest

import latentia as lt
from latentia.models.sem.specification.expressions import Expression
from latentia.models.sem.specification.syntax import parse, quoted, with_names

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
PLAIN = "X =~ x1 + x2 + x3\nM =~ m1 + m2 + m3"


@pytest.mark.parametrize(
    "text",
    [
        "X =~ x1:x3; M =~ m1:m3",
        "\ufeff# two factors\r\nX ＝～ x1＋x2＋x3 ! a comment\r\nM = ~ m1 +\r\n  m2\r\n  + m3",
        "X =~ 'x1' + \"x2\" + `x3`；M =~ “m1” + M2 + start(0.5)*m3",
        "X =~ 1*x1 + x2; X =~ x3; M =~ m1 + a*m2 + label('b')*m3; X ~~ M; x1 ~ 1",
    ],
)
def test_spellings_of_one_model(answers, text):
    assert lt.SEM(text).fit(answers).loglik_ == pytest.approx(lt.SEM(PLAIN).fit(answers).loglik_)


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("Y =~ y1 + y22 + y3", "sem-unknown-name", "'y2'"),
        ("M ~ XX", "sem-unknown-name", "'X'"),
        ("Y BY y1 y2 y3", "sem-no-operator", "Y BY y1"),
        ("Y =~ y1 y2 y3", "sem-unreadable", "y1 y2"),
        ("Y =~ y1 + y2 +", "sem-unreadable", "y2 +"),
        ("Y =~ y1 + y2 M ~ X", "sem-two-operators", "M ~ X"),
        ("M ~ X + X:age", "sem-product", "colon"),
        ("Y =~ y3:y1", "sem-range", "'y3'"),
        ("M ~ a*X; a > 0", "sem-unsupported", "a > 0"),
        ("M ~ a*X; e := a*aa", "sem-unknown-label", "'a'"),
        ("M ~ a*X; a := 2*a", "sem-defined-twice", "'a'"),
        ("M ~ a*X; e := __import__(a)", "sem-expression", "__import__"),
        ("M ~ c(a, b)*X", "sem-group-count", "M ~ X"),
        ("M ~ 1*X + 2*X", "sem-twice", "M ~ X"),
        ("age =~ age + y1", "sem-own-indicator", "'age'"),
        ("x1 | t1", "sem-not-ordered", "wlsmv"),
    ],
)
def test_a_mistake_gets_its_line(answers, line, code, said):
    with pytest.raises(lt.LatentiaError) as refusal:
        lt.SEM(f"{PLAIN}\n{line}").fit(answers)

    assert (refusal.value.finding.code, refusal.value.finding.values["line"]) == (code, 3)
    assert said in str(refusal.value)
    assert "第 3 行" in refusal.value.message("zh")


def test_arithmetic():
    expression = Expression("- a.1 ^ 2 / sqrt ( if ) + 1e-1 * 效应", 1)

    assert expression({"a.1": 3.0, "if": 4.0, "效应": 10.0}) == -3.5
    assert Expression("9^9^9", 1)({}) == float("inf")


@pytest.mark.parametrize(
    "text", ["a.real()", "a[0]", "'a'", "a if a else a", "(a, a)", "a //2", ""]
)
def test_nothing_else_is_arithmetic(text):
    with pytest.raises(lt.LatentiaError, match="cannot be read"):
        Expression(text, 1)


@pytest.mark.parametrize(
    "name", ["1、我很（累），想睡", "a b", 'say "no"', "5", "x~y", "Q1-2", "it's"]
)
def test_any_name_can_be_written(name):
    assert parse(f"f =~ {quoted(name)}").observed == [name]
    assert parse(with_names("f =~ old + older", {"old": name})).observed == [name, "older"]


def test_labels_make_parameters_equal_and_spread_a_fixed_value(answers):
    model = lt.SEM("X =~ a*x1 + a*x2 + x3; M =~ m1 + b*m2 + c*m3; b == c").fit(answers)

    loadings = model.parameters().query("op == '=~'").set_index("rhs").estimate
    assert (loadings.x2, loadings.m2, model.fit_indices_.df) == (1, loadings.m3, 10)
