"""The form and the settings, without a browser."""

import pytest

from latentia.analyses import ANALYSES
from latentia.app.form import PREPARATION, READING, analysis_fields, values_of, without_blank_rows
from latentia.app.refusals import placed
from latentia.app.words import PageWords
from latentia.data.codebook.missing import split_codes
from latentia.messages import DataError, Finding, FitError, SettingsError
from latentia.study.registry import settings_for

PROFILES = READING | PREPARATION | analysis_fields("profiles")


@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_field_has_its_words_and_the_command_lines_default(analysis):
    fields = (READING | analysis_fields(analysis)).values()
    least = {"analysis": analysis} | {one.key: "a" for one in fields if one.required}
    least["scales"] = [{"name": "s", "items": ["a"]}]

    untouched = values_of({one.key: one.typed_default for one in fields}, fields)

    assert settings_for(untouched | least) == settings_for(least)
    say = PageWords("zh", analysis)
    assert [one.key for one in fields if say.label(one.key) == one.key] == []
    assert [one.key for one in fields if "--" in say.hint(one) or not say.hint(one)] == []


def test_what_is_typed_becomes_settings():
    scale = {"name": "s", "score": "sum", "limits": ["", ""], "min_answered": "", "reverse": []}
    form = {
        "missing": "99 -99，拒答; no answer",
        "exclude": [
            {"column": "所用时间", "sign": "<", "value": "60"},
            {"column": "", "sign": "<", "value": ""},
        ],
        "scales": [scale | {"items": ["a", "b"]}, scale | {"name": "", "items": []}],
        "baselines": [{"column": "sex", "value": "girl"}],
        "indicators": ["s"],
    }

    settings = settings_for(
        values_of(without_blank_rows(form, PROFILES.values()), PROFILES.values())
    )

    assert split_codes(settings.missing) == (99, -99, "拒答", "no answer")
    assert (settings.exclude, settings.baselines) == (["所用时间 < 60"], {"sex": "girl"})
    assert [(one.name, one.items, one.score) for one in settings.scales] == [
        ("s", ["a", "b"], "sum")
    ]


@pytest.mark.parametrize(
    ("error", "field"),
    [
        (DataError("constant-column", column="age", value=1), "predictors"),
        (DataError("one-cluster", column="age"), "cluster"),
        (FitError("too-few-rows", k=9, rows=5, parameters=50), "k"),
        (FitError("collapse", k=3, column="a", value=5), "variances"),
        (SettingsError("two-roles", column="a", first="indicators", second="outcomes"), "outcomes"),
        (SettingsError("settings-invalid", problems=[Finding("setting-observed")]), "se"),
    ],
)
def test_a_refusal_finds_its_field(error, field):
    form = {"indicators": ["a"], "predictors": ["age"]}

    assert placed(error, analysis_fields("profiles"), form, "elsewhere")[0].field == field


def test_options_become_fields_but_the_users_text_stays():
    finding = Finding("residual-correlation", {"columns": ["--k", "b"], "r": 0.4})

    text = PageWords("en").finding(finding)

    assert "'--k', 'b'" in text
    assert text.endswith("'Covariances' = Equal.")


@pytest.mark.parametrize("k", ["１－３", "1到3", "1至3", "1、2、3"])
def test_numbers_may_come_from_a_chinese_input_method(k):
    scale = {"name": "１", "items": ["a"], "limits": ["１", "５"], "min_answered": "１"}
    form = {"k": k, "starts": "２０", "missing": "－９９，（空）", "scales": [scale]}

    settings = settings_for(values_of(form, PROFILES.values()) | {"indicators": ["a"]})

    assert (settings.k, settings.starts) == ([1, 2, 3], 20)
    assert split_codes(settings.missing) == (-99, "（空）")
    assert (settings.scales[0].name, settings.scales[0].limits) == ("１", (1, 5))


def test_a_chinese_hint_names_the_default_as_its_menu_does():
    say = PageWords("zh")

    assert f"默认“{say.choice('variances', 'equal')}”" in say.hint(PROFILES["variances"])


@pytest.mark.parametrize(
    ("analysis", "code"),
    [
        ("factors", "sparsity-alone"),
        ("factors", "sparsity-strength"),
        ("classes", "graph-nothing"),
        ("profiles", "setting-most-parents"),
    ],
)
def test_advice_names_the_pages_fields_and_not_their_keys(analysis, code):
    text = PageWords("zh", analysis).finding(Finding(code))
    assert [key for key in analysis_fields(analysis) if key[1:] and key in text.lower()] == []
