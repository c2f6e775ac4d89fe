"""The sample before any model: descriptives, correlations and the reliability of its scales."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from latentia.data.keys import opposed_items, reads_items
from latentia.data.scales import Scale
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.correlation_tests import tested_correlations
from latentia.inference.descriptives import describe_population, mean_error
from latentia.inference.design import Design
from latentia.messages import Finding
from latentia.models.factor import reliability
from latentia.study.preparation import Prepared
from latentia.study.records import SampleDescription, ScaleDescription, VariableDescription

LOW_ALPHA = 0.6


def describe_sample(
    prepared: Prepared,
    names: Sequence[str],
    rows: Booleans,
    design: Design,
    reflections: Mapping[str, float] = {},
) -> SampleDescription:
    """Describe the numeric variables ``names`` and every scale, among the analysed ``rows``.

    An item that the analysis reversed is subtracted from its entry in ``reflections``.
    """
    frequency, weights = design.frequency, design.weights
    totals = [scale.name for scale in prepared.scales if not prepared.visits]
    names = list(dict.fromkeys([*names, *totals]))
    values = prepared.numbers(names)[rows] if names else np.empty((len(frequency), 0))
    for name in reflections.keys() & names:
        values[:, names.index(name)] = reflections[name] - values[:, names.index(name)]
    variables = [
        VariableDescription(
            name,
            describe_population(v, design),
            mean_error(v, design) if design.is_complex else None,
        )
        for name, v in zip(names, values.T, strict=True)
    ]
    if visits := prepared.visits:  # reliability is that of all visits together
        each = np.zeros(len(rows))
        each[rows] = weights / frequency
        frequency = prepared.people[rows := prepared.rows_of(rows)]
        weights = frequency * visits.on_all_visits(each).to_numpy(float)[rows]
    scales, items = [], {}
    readers = frequency * reads_items(prepared.scales)[rows] if prepared.scales else frequency
    for given, scale in zip(prepared.scale_settings, prepared.scales, strict=True):
        keyed = scale.keyed[rows]
        alpha = reliability.cronbach_alpha(keyed, weights)
        omega = reliability.mcdonald_omega(keyed, weights)
        n = alpha.n if design.sampling is None else reliability.item_covariance(keyed, frequency)[1]
        scales.append(ScaleDescription(given, alpha.value, n, omega.value))
        items |= dict(zip(scale.items, keyed.T, strict=True))
        if remark := reliability_remark(
            replace(scale, keyed=keyed), alpha.value, frequency, readers
        ):
            prepared.findings.append(remark)

    raw = [column for name, column in items.items() if name not in {s.scale.name for s in scales}]
    return SampleDescription(
        variables,
        tested_correlations(values, design),
        design.is_complex,
        scales,
        reliability.harman_share(np.column_stack(raw), weights) if scales[1:] else None,
    )


def reliability_remark(
    scale: Scale, alpha: float, people: Floats, readers: Floats
) -> Finding | None:
    """``people`` is how many each row stands for, and ``readers`` those who read the items."""
    if np.isnan(alpha) and np.isnan(reliability.item_covariance(scale.keyed, people)[0]).any():
        return Finding("scale-undefined", {"scale": scale.name})
    is_opposed = (reliability.item_rest_correlations(scale.keyed, people) < 0).any()
    if is_opposed and (against := opposed_items(scale, readers).items):
        return Finding("unreversed-item", {"scale": scale.name, "columns": against})
    if alpha < LOW_ALPHA:
        return Finding("low-reliability", {"scale": scale.name, "alpha": alpha})
    return None
