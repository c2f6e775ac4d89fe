import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from latentia import RBFLPA, LatentProfiles, load
from latentia.messages import FileError

import plain_em


@pytest.fixture
def model(survey):
    return LatentProfiles(n_starts=4).fit(survey[1])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def refusal(action, path):
    with pytest.raises(FileError, match=path.name) as caught:
        action(path)
    return caught.value.finding.code


@pytest.mark.parametrize(("variances", "covariances"), plain_em.STRUCTURES)
@pytest.mark.parametrize("k", [1, 2])
def test_loaded_profiles_predict_identically(survey, path, k, variances, covariances):
    y = survey[1].mask(np.eye(300, 3, dtype=bool))
    model = LatentProfiles(k, variances=variances, covariances=covariances, n_starts=4).fit(y)

    model.save(path)
    loaded = load(path)

    assert np.array_equal(loaded.predict_proba(y), model.predict_proba(y))
    assert np.array_equal(loaded.score_samples(y), model.score_samples(y))
    assert np.array_equal(loaded.sample(5)[0], model.sample(5)[0])
    assert loaded.to_json() == model.to_json()


@pytest.mark.parametrize("units", [0, 1, 3])
@pytest.mark.parametrize("predictors", [["age"], ["town"], ["town", "age", "female"]], ids=str)
def test_a_loaded_network_predicts_identically(survey, path, units, predictors):
    x, y = survey[0][predictors], survey[1]
    model = RBFLPA(2, units=units, n_starts=4).fit(x, y)
    x = x.mask(np.eye(*x.shape, dtype=bool))  # gaps that training never saw

    model.save(path)
    loaded = load(path)

    assert np.array_equal(loaded.predict(x), model.predict(x))
    assert np.array_equal(loaded.score_samples(x, y), model.score_samples(x, y))
    assert np.array_equal(loaded.sample(x), model.sample(x))
    assert loaded.to_json() == model.to_json()


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda text: text[: len(text) // 2], "model-damaged"),
        (lambda text: "", "model-damaged"),
        (lambda text: text.replace('"loglik": -', '"loglik": -1'), "model-damaged"),
        (lambda text: text.replace('"content"', '"contents"'), "model-damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "model-newer"),
        (lambda text: '{"format": 1, "analysis": "profiles"}', "model-foreign"),
        (lambda text: "[1, 2]", "model-foreign"),
    ],
    ids=["cut short", "empty", "edited", "no content", "newer", "results", "list"],
)
def test_a_bad_file_is_refused_with_its_reason(model, path, change, code):
    path.write_text(change(model.to_json()), encoding="utf-8")

    assert refusal(load, path) == code


def test_a_pickle_is_not_loaded(model, path):
    path.write_bytes(pickle.dumps(model))

    assert refusal(load, path) == "model-damaged"


def test_a_file_can_name_only_latentias_models(model, path):
    document = json.loads(model.to_json())
    document["content"]["model"] = "GaussianMixture"
    content = json.dumps(document["content"], sort_keys=True).encode()
    path.write_text(json.dumps(document | {"sha256": hashlib.sha256(content).hexdigest()}))

    assert refusal(load, path) == "model-damaged"


def test_missing_files_and_folders_are_refused(model, path):
    assert refusal(load, path) == "model-unreadable"
    assert refusal(model.save, path / "model.json") == "model-unwritable"


@pytest.mark.parametrize("text", ["id,mood\n1,3\n", '{"notes": "mine"}'])
def test_saving_never_replaces_a_foreign_file(model, path, text):
    path.write_text(text)

    assert refusal(model.save, path) == "model-in-the-way"
    assert path.read_text() == text


def test_saving_replaces_an_earlier_model_and_leaves_nothing_else(survey, model, path):
    LatentProfiles(1).fit(survey[1]).save(path)

    model.save(path)

    assert load(path).loglik_ == model.loglik_
    assert list(path.parent.iterdir()) == [path]


def test_saving_waits_for_a_virus_scanner(model, path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError]

    def held_once(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held_once)
    model.save(path)

    assert load(path).loglik_ == model.loglik_


def test_a_tilde_is_the_home_folder(model, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))

    model.save("~/model.json")

    assert load("~/model.json").loglik_ == load(tmp_path / "model.json").loglik_ == model.loglik_
