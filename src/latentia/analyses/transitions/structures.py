"""Are the measurement and the transitions equal over time, and does a trait lie behind them?"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from latentia.analyses.mixture.choice import DECISIVE
from latentia.analyses.transitions.enumeration import ChainEnumeration
from latentia.analyses.transitions.results import ChainFit, Hypothesis, StructureTest
from latentia.document.cells import ALPHA
from latentia.engine.protocols import Floats
from latentia.engine.search.multistart import Effort
from latentia.inference.criteria import design_bic, information_criteria
from latentia.inference.information import Information, scaled_difference
from latentia.messages import Finding, FitError
from latentia.models.longitudinal.transitions.path import TransitionPath
from latentia.models.longitudinal.transitions.specification import ChainOptions

# These set out from the retained solution, so that their classes are the ones that it speaks of.
NEARBY = Effort(random=8, grown=8, rounds=1, detours=0, retries=0, finalists=3)
USUAL, MEANS, FREE = (ChainOptions(invariance) for invariance in ("full", "means", "none"))
TRAIT, INDEPENDENT = ChainOptions(random_intercept=True), ChainOptions(moves="independent")
FEW = 0.02  # of the people


class Structures(NamedTuple):
    fits: list[ChainFit]
    tests: list[StructureTest]
    wave_means: Floats | None
    trait_gain: float  # in BIC, without the few people whom a trait suits best
    findings: list[Finding]


def _nested(retained: ChainOptions) -> dict[Hypothesis, tuple[ChainOptions, ChainOptions]]:
    """The models with and without each constraint. Leaving out a trait would fail every test."""
    measured = USUAL if retained.invariance == "none" else retained._replace(moves="free")
    pairs: dict[Hypothesis, tuple[ChainOptions, ChainOptions]] = {}
    if not retained.random_intercept:
        pairs = {"invariance": (USUAL, FREE), "means": (MEANS, FREE), "variances": (USUAL, MEANS)}
    pairs["stationarity"] = measured._replace(moves="stationary"), measured
    return pairs


def compare_structures(
    enumeration: ChainEnumeration, k: int, progress: Callable[[int, int], None]
) -> Structures:
    """With ``k`` classes, each of the models that the items allow and that has a solution."""
    retained, panel = enumeration.path, enumeration.path.data
    nested = _nested(retained.options)
    rivals = FREE, MEANS, USUAL, *nested["stationarity"], INDEPENDENT, TRAIT
    possible = [
        options
        for options in dict.fromkeys([*rivals, retained.options])
        if not options.refusal(retained.measurement, len(panel.waves))
        and (panel.is_ordered or not options.random_intercept)
    ]
    paths: dict[ChainOptions, TransitionPath] = {}
    for done, options in enumerate(possible if k > 1 else ()):
        progress(done, len(possible))
        path = retained if options == retained.options else retained.varied(options, NEARBY)
        with suppress(FitError):
            path.solution(k)
            paths[options] = path
    progress(len(possible), len(possible))

    fits: dict[ChainOptions, ChainFit] = {}
    models = {
        options: (enumeration if path is retained else path).information(k)
        for options, path in paths.items()
    }
    for options, model in models.items():
        loglik = paths[options].solution(k).loglik + panel.log_jacobian
        about = loglik, model.mixture.n_parameters, enumeration.design.n
        criteria = *information_criteria(*about), design_bic(*about, enumeration.design_effect)
        fits[options] = ChainFit(options, about[1], loglik, model.scaling_factor, *criteria)
    tests = [
        StructureTest(
            name,
            scaled_difference(models[held], models[free], fits[free].loglik - fits[held].loglik),
            fits[held].design_bic - fits[free].design_bic,
        )
        for name, (held, free) in nested.items()
        if held in fits and free in fits
    ]
    means = paths[FREE].wave_means(k) if FREE in paths else None
    findings, trait_gain = _doubts(retained.options, tests), np.nan
    if {TRAIT, USUAL} <= {*fits}:
        gain = fits[USUAL].design_bic - fits[TRAIT].design_bic
        trait_gain = (
            gain - 2 * _owed_to_few(models[USUAL], models[TRAIT]) / enumeration.design_effect
        )
        if trait_gain > DECISIVE and not retained.options.random_intercept:
            findings.append(Finding("trait-better", {"gain": gain}))
    return Structures(list(fits.values()), tests, means, trait_gain, findings)


def _owed_to_few(usual: Information, trait: Information) -> float:
    """The log-likelihood that a trait gains on the few whom it suits best. Careless people answer
    alike at every wave, which is no reason to give everybody a trait."""
    gains = np.subtract(
        *(one.mixture.posteriors(one.theta, one.sample)[1] for one in (trait, usual))
    )
    order = np.argsort(-gains)
    weights = usual.sample.weights[order]
    return float(
        np.clip(FEW * weights.sum() - weights.cumsum() + weights, 0, weights) @ gains[order]
    )


def _doubts(retained: ChainOptions, tests: list[StructureTest]) -> list[Finding]:
    """Where the test and the BIC agree against what the retained model assumes."""
    rejected = {one.hypothesis for one in tests if one.test.p < ALPHA and one.bic_gain > 0}
    findings = []
    if retained.invariance != "none" and "means" in rejected:
        findings.append(Finding("not-invariant"))
    elif retained.invariance == "full" and rejected & {"invariance", "variances"}:
        findings.append(Finding("variances-change" if "variances" in rejected else "not-invariant"))
    if retained.moves == "stationary" and "stationarity" in rejected:
        findings.append(Finding("not-stationary"))
    return findings
