"""A fitted model's items, how they fit, and how well they measure."""

from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.inference.item_fit import residuals, sum_score_tests
from latentia.inference.limited_information import overall_fit
from latentia.inference.trait_scores import empirical_reliability, locate, marginal_reliability
from latentia.messages import Finding
from latentia.models.latent_traits import LatentTraits

FEWEST_COMPLETE = 50
MOST_TESTED = 150  # items; S-X² takes time as the cube of their number
# Conventions, not tests. A residual correlation must also be beyond chance, at so many errors.
HIGH_Q3, Q3_ERRORS, POOR_RMSEA, POOR_SRMSR, LOW_RELIABILITY = 0.2, 3.5, 0.08, 0.05, 0.6
PAIRS_LISTED = 10


def testable(sample: Sample, design: Design) -> Sample | None:
    """The complete rows, if the tests hold for them: they assume independent people."""
    complete = sample.take(~np.isnan(sample.y).any(axis=1))
    too_large = sample.y.shape[1] > MOST_TESTED
    return None if design.is_complex or complete.n < FEWEST_COMPLETE or too_large else complete


def overall(model: LatentTraits, tested: Sample | None) -> dict[str, Any] | None:
    found = None if tested is None else overall_fit(model.family_, model.table_, tested)
    return found and found._asdict()


def judge(row: dict[str, Any], findings: list[Finding]) -> None:
    if (fit := row["fit"]) and fit["p"] < 0.05:
        poor = fit["rmsea"] > POOR_RMSEA and fit["srmsr"] > POOR_SRMSR
        if poor or fit["srmsr"] > 2 * POOR_SRMSR:
            evidence = {"k": row["k"], "rmsea": fit["rmsea"], "srmsr": fit["srmsr"]}
            findings.append(Finding("traits-poor-fit", evidence))


def describe(model: LatentTraits) -> dict[str, Any]:
    """All that follows from the model alone, without anyone's answers."""
    items, single = model.items_, model.n_factors == 1
    spread = np.sqrt(model.covariance_[0, 0])
    levels = np.linspace(-4, 4, 81) * max(1, np.round(spread, 1))
    shares, information = model.curves(levels)
    sums = model.sum_score_table() if single else None
    return {
        "items": [
            {"name": name, "model": kind, "categories": codes, "reversed": codes[0] > codes[-1]}
            for name, kind, codes in zip(items.names, items.models, items.categories, strict=True)
        ],
        "estimates": model.estimates_,
        "errors": model.errors_,
        "curves": {
            "levels": levels.round(6),
            "probabilities": [
                one[:n].round(5) for one, n in zip(shares, items.levels, strict=True)
            ],
            "information": information.round(6) if single else None,
            "test_information": information.sum(axis=0) if single else None,
            "error": np.maximum(information.sum(axis=0), 1e-12) ** -0.5 if single else None,
        },
        "sum_scores": None if sums is None else sums.to_dict("list"),
    }


def examine(
    model: LatentTraits, sample: Sample, tested: Sample | None, findings: list[Finding]
) -> dict[str, Any]:
    """Item fit, local dependence, reliability, and where the people are."""
    family, table, names = model.family_, model.table_, model.items_.names
    left = residuals(family, table, sample, locate(family, table, sample.y, "wle").traits)
    tests = [] if tested is None else sum_score_tests(family, table, tested)
    adjusted = with_false_discovery([test.p for test in tests])
    if misfits := [names[j] for j in np.flatnonzero(adjusted < 0.05)]:
        findings.append(Finding("item-misfit", {"columns": misfits}))

    # An unreversed item would turn Q3's negative bias into a false sign of dependence.
    signs = np.sign([max(row, key=abs) for row in model.loadings_])
    matrix, pairs = left.q3 * np.outer(signs, signs), np.triu_indices(len(names), 1)
    q3, people = matrix[pairs], left.people[pairs]
    known = np.flatnonzero(np.isfinite(q3))
    high = (q3 > HIGH_Q3) & (q3 * np.sqrt(people) > Q3_ERRORS)
    strongest = [
        {"first": names[pairs[0][i]], "second": names[pairs[1][i]], "q3": q3[i], "high": high[i]}
        for i in known[np.lexsort((-q3[known], ~high[known]))][:PAIRS_LISTED]
    ]
    if high.any():
        findings.append(Finding("item-dependence", strongest[0] | {"count": int(high.sum())}))

    traits, errors = model.locate(sample.y, "eap")
    reliability = empirical_reliability(traits, errors, sample.weights)
    if reliability.min() < LOW_RELIABILITY:
        findings.append(Finding("traits-unreliable", {"reliability": reliability.min()}))
    single = model.n_factors == 1
    return {
        "item_fit": {
            "n": sample.weights @ ~np.isnan(sample.y),
            "s_x2": [t._asdict() | {"adjusted": p} for t, p in zip(tests, adjusted, strict=True)],
            "infit": left.infit,
            "outfit": left.outfit,
        },
        "q3": {"mean": q3[known].mean() if len(known) else None, "strongest": strongest}
        | {"high": high.sum(), "matrix": matrix.round(5)},
        "reliability": {
            "empirical": reliability,
            "marginal": marginal_reliability(family, table) if single else None,
        },
        "people": _histogram(traits[:, 0], sample.weights) if single else None,
    }


def with_false_discovery(p_values: list[float]) -> Floats:
    """Benjamini and Hochberg's adjusted p values, among the tests that could be made."""
    adjusted = np.array(p_values, dtype=float)
    if (made := np.isfinite(adjusted)).any():
        adjusted[made] = false_discovery_control(adjusted[made])
    return adjusted


def _histogram(traits: Floats, weights: Floats) -> dict[str, Floats]:
    counts, edges = np.histogram(traits, bins=20, weights=weights)
    return {"edges": edges, "shares": counts / counts.sum()}
