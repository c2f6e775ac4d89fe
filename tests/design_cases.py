"""The reference cases of groups, surveys and two levels, as gaps from the stored results."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit
from transition_cases import UNSTABLE, models_of, stored_entropy

import latentia as lt
from latentia.data.arrays import columns_of
from latentia.inference.enumeration import Enumeration
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.mixture.similarity import Similarity, group_path
from latentia.models.mixture.two_level import TwoLevelPath
from latentia.models.sampling import Survey

from validation_fits import NONE, SAME, _beside, number, pair


def path_of(case, stored):
    table, k = pd.read_csv(case["data"]), stored["n_classes"]
    model = lt.LatentClasses(k)
    if stored["indicators"] == "continuous":
        varying = len(stored["estimates"]["variances"][0]) > 1
        model = lt.LatentProfiles(k, variances="varying" if varying else "equal")
    survey = Survey(*(table.get(stored.get(key)) for key in ("weight", "cluster", "stratum")))
    path = model.path(columns_of(table[case["columns"]]), None, None, survey)[0]
    return path, table[path.data.used]


def measured(path, params):
    """One group's estimates, in the terms that the cases store."""
    measurement = path.measurement
    if measurement.continuous:
        means, covariances = measurement.moments(params)
        variances = covariances.diagonal(0, 2, 3) * measurement.scale.spread**2
        return {"means": measurement.scale.restore(means), "variances": variances}
    chances = measurement.probabilities(params)
    return {"probabilities": chances, "thresholds": -logit(chances[..., 1::2])}


def order_of(stored, ours, group=0):
    """Our classes in the order of theirs."""
    key = next(
        key for key in ("means", "probabilities", "thresholds") if key in stored["estimates"]
    )
    theirs = np.array(stored["estimates"][key], float)
    theirs, ours = theirs[group % len(theirs)].reshape(ours[key][0].shape), ours[key][0]
    theirs, ours = (expit(theirs), expit(ours)) if key == "thresholds" else (theirs, ours)
    return linear_sum_assignment(((theirs[:, None] - ours) ** 2).sum(axis=-1))[1]


def against_last(logs):
    return logs[..., :-1] - logs[..., -1:]


def in_groups(case, stored):
    (path, table), k = path_of(case, stored), stored["n_classes"]
    group, design = pd.factorize(table[stored["group"]], sort=True)[0], path.data.design
    own = [group_path(path, design, group == g) for g in range(group.max() + 1)]
    models = Similarity(path, k, design, group, own)
    step = stored["name"].split("_")[-1].replace("invariant", "structural")
    model = models.information(step)
    mixture, loglik = model.mixture, models.fits[step].loglik + models.log_jacobian

    def apart(theta):
        return [mixture.within.unpack(part) for part in mixture.apart(theta).swapaxes(0, 1)]

    orders = [order_of(stored, measured(path, p[1]), g) for g, p in enumerate(apart(model.theta))]

    def quantities(theta):
        groups = []
        for (logs, params), order in zip(apart(theta), orders, strict=True):
            found = {key: value[:, order] for key, value in measured(path, params).items()}
            logs = logs[:, order]
            groups.append(found | {"proportions": np.exp(logs), "group_logits": against_last(logs)})
        return {key: np.stack([one[key] for one in groups], axis=1) for key in groups[0]}

    posteriors = mixture.posteriors(model.theta, model.sample)[0]
    entropy = 1 + (posteriors * np.log(posteriors)).sum(axis=1).mean() / np.log(k)
    return loglik, mixture.n_parameters, entropy, quantities, model.observed


def in_survey(case, stored):
    path, k = path_of(case, stored)[0], stored["n_classes"]
    enumeration = Enumeration(path, path.data.design, [k])
    model = enumeration.information(k)
    order = order_of(stored, measured(path, model.mixture.unpack(model.theta)[1]))

    def quantities(theta):
        logs, params = model.mixture.unpack(theta)
        found = {key: value[:, None, order] for key, value in measured(path, params).items()}
        return found | {"class_logits": against_last(logs[:, None, order])}

    # Mplus scales the weights to an N that counts people of weight zero.
    loglik = enumeration.loglik(k) * stored["n"] / model.design.n
    counted = loglik, path.n_parameters(k), enumeration.criteria(k).entropy
    return *counted, quantities, model.robust


def in_two_levels(case, stored):
    (path, table), k, m = path_of(case, stored), stored["n_classes"], stored["n_cluster_classes"]
    levels, given = TwoLevelPath(path, path.data.design), stored["estimates"]
    model, fit = levels.information(k, m), levels.solution(k, m)
    loglik, entropy, centre, spread = fit.loglik, levels.classes(k, m).entropy, [], []
    if names := stored.get("class_covariates"):
        x = table[names].to_numpy(float)[levels.order]
        found = levels.regression(k, m, levels.rows.y, x, 0, levels.design)
        model, loglik, centre, spread = found.information, found.loglik, found.centre, found.spread
        entropy = np.nan
    mixture = model.mixture
    order = order_of(stored, measured(path, mixture.unpack(model.theta)[1]))

    def gates(theta):
        natural = mixture.gate.natural(mixture.unpack(theta)[0])
        slopes = natural[:, :, order, 1:] / spread
        people = natural[:, :, order, 0] - slopes @ np.array(centre)
        return against_last(people), natural[:, :, -1, 0], against_last(slopes[:, 0].mT), people

    if "class_on_cluster" in given:
        theirs = np.vstack([given["class_on_cluster"], np.zeros(k - 1)]) + given["class_intercepts"]
    else:
        theirs = given.get("group_logits") or against_last(np.log(given["proportions"]) + 1e-9)
    distances = (expit(np.array(theirs))[:, None] - expit(gates(model.theta)[0][0])) ** 2
    upper = linear_sum_assignment(distances.sum(axis=-1))[1]

    def quantities(theta):
        logits, own, slopes, people = gates(theta)
        logits, own = logits[:, upper], own[:, upper]
        found = measured(path, mixture.unpack(theta)[1])
        return {key: value[:, None, order] for key, value in found.items()} | {
            "proportions": np.exp(people[:, upper]),
            "cluster_proportions": np.exp(own) / np.exp(own).sum(axis=1, keepdims=True),
            "group_logits": logits,
            "class_slopes": slopes,
            "class_intercepts": logits[:, -1],
            "class_on_cluster": logits[:, :-1] - logits[:, -1:],
            "cluster_logits": against_last(own),
        }

    normal, clusters = model.observed, model.design.n_clusters
    if stored.get("se_type") == "robust":  # Mplus leaves out the factor m / (m - 1)
        covariance = model.robust.covariance * (clusters - 1) / clusters
        normal = AsymptoticCovariance(normal.theta, covariance, normal.flat)
    return loglik + path.data.log_jacobian, mixture.n_parameters, entropy, quantities, normal


def compared(case, stored):
    """Our log-likelihood, parameters and entropy, and the largest gaps of the estimates and of
    their errors, as shares of the tolerances. There are none at another maximum."""
    kind = {"groups": in_groups, "survey": in_survey, "twolevel": in_two_levels}[case["model"]]
    loglik, count, entropy, quantities, normal = kind(case, stored)
    if loglik > stored["loglik"] + SAME:
        return loglik, count, np.nan, np.nan, np.nan
    gaps = [[], []]
    for key, theirs in stored["estimates"].items():
        if not np.size(theirs):
            continue
        value, se, *_ = normal.estimate(lambda theta, key=key: quantities(theta)[key])
        errors = stored.get("se", {}).get(key)
        theirs = np.array(theirs, float)
        theirs = theirs.reshape(*theirs.shape[: value.ndim - 1], -1)
        is_chance = "prob" in key or "proportions" in key
        tolerance = 0.002 if is_chance else np.maximum(0.005, 0.005 * np.abs(theirs))
        stable = is_chance | ((se > 0) & (se < UNSTABLE))
        gaps[0] += (np.abs(value - theirs) / tolerance)[stable | np.zeros(se.shape, bool)].tolist()
        if errors is not None:
            errors = np.array(errors, float)
            gaps[1] += (np.abs(se - errors) / np.maximum(0.002, 0.01 * errors))[stable].tolist()
    return loglik, count, entropy, *(np.max(gap) if gap else np.nan for gap in gaps)


def design_rows(case):
    for stored in models_of(case):
        loglik, count, entropy, estimates, errors = compared(case, stored)
        theirs = stored.get("entropy_people") or stored_entropy(stored)
        yield (
            {"Model": stored["name"].replace("_", " ")}
            | _beside(stored, loglik, count)
            | {"Entropy": pair(theirs, entropy) if entropy > 0 else NONE}
            | {"Δ est.": number(estimates, 1), "Δ SE": number(errors, 1)}
        )
