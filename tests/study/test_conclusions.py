"""A fitted study, concluded for another choice, equals a whole run with that choice."""

import pickle

import pytest

from latentia.messages import SettingsError
from latentia.messages.context import silent
from latentia.study import registry
from latentia.study.study_file import study_text

SEARCHES = {"stage-fitting", "stage-blrt", "stage-traits", "stage-correlations", "stage-compare"}
MIXTURE = {"k": "1-3", "starts": 5, "blrt": 5}
RELATED = {"predictors": ["age", "sex"], "outcomes": ["grade"], "folds": 0, "bands": 0}
NAMED = {"choose": 2, "class_names": ["低", "<b>high</b>"]}
CASES = {
    "profiles": (MIXTURE | RELATED | {"indicators": "a:d"}, NAMED | {"reference": 2}),
    "classes": (MIXTURE | {"indicators": "q*", "fit_draws": 19}, NAMED),
    "factors": ({"indicators": "q*", "parallel": 20}, {"choose": 1, "factor_names": ["g"]}),
    "traits": ({"indicators": "q*", "k": "1-2", "starts": 1}, {"choose": 1}),
    "compare": ({"indicators": "a:d", "k": "1-2", "factors": 1, "folds": 0, "starts": 3}, {}),
    "rbf": ({"inputs": ["age"], "target": ["grade"], "folds": 2}, {}),
}


@pytest.fixture
def table(pupils):
    cuts = {"a": 3, "b": 3, "c": 3, "d": 3, "grade": 74, "age": 15}
    return pupils.assign(**{f"q{name}": (pupils[name] > cut) * 1 for name, cut in cuts.items()})


def written(results):
    files = results.to_json(), results.model.to_json(), results.scores.to_csv()
    return [*files, study_text(results.settings)]


@pytest.mark.parametrize("analysis", CASES)
def test_another_choice_equals_a_run_of_its_own(table, analysis):
    values, choice = CASES[analysis]
    first = registry.settings_for(values | {"analysis": analysis})
    second = registry.settings_for(values | choice | {"analysis": analysis, "lang": "zh"})
    study, stages = registry.study_class(analysis).fit(table, first, silent), set()
    suggested = study.conclude(first, silent)
    before = written(suggested)

    chosen = study.conclude(second, lambda stage, *_: stages.add(stage))

    assert written(chosen) == written(study.run(table, second, silent))
    assert chosen["chosen"] != suggested["chosen"] or not choice
    assert not stages & SEARCHES
    assert written(suggested) == before
    assert written(pickle.loads(pickle.dumps(study)).conclude(first, silent)) == before


def test_naming_computes_nothing(table):
    values, stages = CASES["profiles"][0], []
    study = registry.study_class("profiles").fit(table, registry.settings_for(values), silent)
    study.conclude(registry.settings_for(values | {"choose": 2}), silent)

    named = study.conclude(registry.settings_for(values | NAMED), lambda *at: stages.append(at))

    assert (named["class_names"], stages) == (NAMED["class_names"], [])


def test_a_refused_choice_leaves_the_study_whole(table):
    values = CASES["profiles"][0] | {"reference": 3}
    settings = registry.settings_for(values)
    study = registry.study_class("profiles").fit(table, settings, silent)

    with pytest.raises(SettingsError, match="reference is 3"):
        study.conclude(registry.settings_for(values | {"choose": 2}), silent)
    with pytest.raises(ValueError, match="without a new search"):
        study.conclude(registry.settings_for(values | {"starts": 6}), silent)

    assert study.conclude(settings, silent)["chosen"] == 3
