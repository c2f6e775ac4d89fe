"""Numeric predictors as cubic B-splines, on which a logit can bend."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from latentia.data.arrays import Column, numbers
from latentia.data.limits import MOST_INPUTS
from latentia.data.predictors import Coding
from latentia.engine.protocols import Floats

KNOTS, DEGREE = 5, 3
WIDTH = KNOTS + DEGREE - 1  # columns of a basis, at most


def splined(
    coding: Coding, columns: Sequence[Column], weights: Floats, members: Floats
) -> tuple[list[Column], Coding] | None:
    """The expanded columns and their coding; None if no predictor can bend.

    Only rows with weight are learned from, and ``members`` are their probabilities of each profile.
    If the bases together would be too wide, those that add least to a straight line stay straight.
    """
    by_name, used = dict(zip(coding.names, columns, strict=True)), weights > 0
    lines, bases, gaps = {}, {}, []
    for predictor in coding.numeric:
        name, values = predictor.name, numbers([by_name[predictor.name]])[:, 0]
        lines[name] = np.nan_to_num(predictor.block(predictor.z_scores(values)))
        if (curved := basis(values, weights, predictor.period)) is not None:
            bases[name] = curved
        if predictor.has_gaps:
            gaps.append(np.isnan(values)[:, None])

    def bend(name: str) -> float:
        line, curve = (_misfit(z[name][used], members, weights[used]) for z in (lines, bases))
        return line - curve

    inputs = sum(line.shape[1] for line in lines.values())
    inputs += sum(len(predictor.levels) for predictor in coding.nominal)
    if len(bases) > (room := max(MOST_INPUTS - inputs, 0) // (WIDTH - 1)):
        bases = {name: bases[name] for name in sorted(bases, key=bend, reverse=True)[:room]}
    if not bases:
        return None
    gaps = gaps[: MOST_INPUTS - inputs - len(bases) * (WIDTH - 1)]
    terms = np.hstack([*(lines | bases).values(), *gaps]).T
    expanded = [Column(f"term {i}", term, "number") for i, term in enumerate(terms)]
    predictors = list(Coding.learn(expanded, weights, ()).predictors)
    for i, predictor in enumerate(coding.nominal):
        expanded.append(by_name[predictor.name]._replace(name=f"factor {i}"))
        # An unseen category is skipped, since the naive-Bayes fallback cannot cope with a basis.
        predictors.append(replace(predictor, name=f"factor {i}", has_gaps=True))
    return expanded, Coding(tuple(predictors))


def basis(values: Floats, weights: Floats, period: float | None = None) -> Floats | None:
    """A row for each value; None with under three distinct values, which a line fits.

    It is level beyond the values that have weight, and a gap gets their mean.
    """
    values = values % period if period else values
    seen = ~np.isnan(values)
    known = seen & (weights > 0)
    if len(distinct := np.unique(values[known])) < 3:
        return None
    places = np.linspace(0, 1, KNOTS, endpoint=not period)
    knots = np.quantile(values[known], places, weights=weights[known], method="inverted_cdf")
    if len(np.unique(knots)) < KNOTS:  # ties, as when most people answer zero
        knots = np.unique(np.quantile(distinct, places, method="inverted_cdf"))
    terms = _periodic(values, knots, period) if period else _level_beyond(values, knots)
    terms[~seen] = np.average(terms[known], 0, weights[known])
    return terms[:, np.ptp(terms[known], axis=0) > 1e-9]


def _level_beyond(values: Floats, knots: Floats) -> Floats:
    steps, (first, *_, last) = np.arange(1, DEGREE + 1), np.diff(knots)
    extended = np.r_[knots[0] - first * steps[::-1], knots, knots[-1] + last * steps]
    return _b_splines(values.clip(knots[0], knots[-1]), extended)


def _periodic(values: Floats, knots: Floats, period: float) -> Floats:
    turns, places = np.divmod(np.arange(-DEGREE, len(knots) + DEGREE + 1), len(knots))
    terms = _b_splines(knots[0] + (values - knots[0]) % period, knots[places] + turns * period)
    terms[:, :DEGREE] += terms[:, -DEGREE:]
    return terms[:, :-DEGREE]


def _b_splines(values: Floats, knots: Floats) -> Floats:
    """Cox and de Boor's recursion. SciPy's takes longer to load than a fold takes to fit."""
    beyond = values - knots[:, None]
    terms = (beyond[:-1] >= 0) & (beyond[1:] < 0)
    for degree in range(1, DEGREE + 1):
        rising = terms * beyond[:-degree] / (knots[degree:] - knots[:-degree])[:, None]
        terms = rising[:-1] + terms[1:] - rising[1:]
    return terms.T


def _misfit(terms: Floats, members: Floats, weights: Floats) -> float:
    root = np.sqrt(weights)[:, None]
    z, y = np.c_[np.ones(len(terms)), terms] * root, members * root
    return float(((y - z @ np.linalg.lstsq(z, y)[0]) ** 2).sum())
