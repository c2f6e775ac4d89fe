"""Whether the waves are in order, and whether the curves and the counts fit."""

import re
from collections.abc import Sequence

import numpy as np

from latentia.analyses.trajectories.results import ClassCurves
from latentia.engine.protocols import Floats
from latentia.inference.information import Information
from latentia.messages import Finding, SettingsError
from latentia.messages.stops import is_accepted
from latentia.models.indicators import Indicators

MOST_DISPERSION = 1.5
# A curve misses a wave by this many standard deviations, and by this many standard errors.
WIDE_GAP, CLEAR_GAP = 0.3, 4.0
_NUMBER = re.compile(r"\d+")


def require_order(names: Sequence[str], has_times: bool) -> None:
    """Stop where names that differ in one number contradict the order or the equal spacing."""
    if len({_NUMBER.sub("0", name) for name in names}) > 1:
        return
    places = zip(*(map(int, _NUMBER.findall(name)) for name in names), strict=True)
    if len(varying := [numbers for numbers in places if len(set(numbers)) > 1]) != 1:
        return
    steps = np.diff(numbers := varying[0])
    if (steps < 0).any():
        wanted = [name for _, name in sorted(zip(numbers, names, strict=True))]
        evidence = {"column": names[int(np.argmax(steps < 0)) + 1], "columns": wanted}
        if not is_accepted(Finding("wave-order", evidence)):
            raise SettingsError("wave-order", **evidence)
    elif len(set(steps)) > 1 and not has_times:
        typed = " ".join(str(number - numbers[0]) for number in numbers)
        raise SettingsError("wave-spacing", columns=list(names), typed=typed)


def misfits(
    model: Information, data: Indicators, curves: ClassCurves, posteriors: Floats
) -> list[Finding]:
    answers, fitted = data.values[data.used], curves.at_waves.value
    members, answered = posteriors.T * data.weights[data.used], ~np.isnan(answers)
    people, findings = members @ answered, []
    if data.types:
        variances = fitted * (1 - fitted) if data.levels else fitted
        gaps = (curves.observed - fitted) / np.sqrt(variances + 1 / np.maximum(people, 1))
    else:
        gaps = _completed_gaps(model)
    is_clear = np.abs(gaps) * np.sqrt(people / model.design.weight_effect) > CLEAR_GAP
    if len(missed := np.flatnonzero((is_clear & (np.abs(gaps) > WIDE_GAP)).any(axis=0))):
        findings.append(Finding("curve-misses", {"columns": [data.names[t] for t in missed]}))
    if data.kinds[0] == "count":
        squares = np.nan_to_num(answers - fitted[:, None]) ** 2
        ratio = float(np.einsum("kn,knt->", members, squares) / (people * fitted).sum())
        if ratio > MOST_DISPERSION:
            findings.append(Finding("overdispersed", {"ratio": ratio}))
    return findings


def _completed_gaps(model: Information) -> Floats:
    """With missed waves at their expected values, since selective drop-out is no misfit."""
    params, waves = model.mixture.unpack(model.theta), model.sample.y.shape[1]
    (sums,) = model.mixture.expect(params, [model.sample]).family
    (means,), (covariances,) = model.mixture.family.moments(params[1])  # ty: ignore
    return (sums[:, 1 : 1 + waves] / sums[:, :1] - means) / np.sqrt(covariances.diagonal(0, 1, 2))
