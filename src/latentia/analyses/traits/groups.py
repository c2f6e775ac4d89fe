"""Differential item functioning between the groups of one column."""

from typing import NamedTuple

import numpy as np

from latentia.analyses.traits.checks import has_few_clusters, merged_rows, with_false_discovery
from latentia.analyses.traits.results import Dif, DifTest
from latentia.analyses.traits.settings import TraitSettings
from latentia.data.limits import MOST_GROUPS, SMALLEST_GROUP
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.messages.context import Progress
from latentia.models.irt.dif import GroupComparison
from latentia.models.irt.latent_traits import LatentTraits
from latentia.models.irt.search import search
from latentia.study.preparation import Prepared
from latentia.study.roles import known_groups

FEWEST_COMPARED = 3  # items, which a trait of their own needs


class Grouping(NamedTuple):
    """``members`` counts from 0 for the largest group, and is -1 where the group is missing."""

    name: str
    levels: list[str]
    sizes: Floats
    members: Integers
    anchors: list[int]


def grouping(
    prepared: Prepared,
    settings: TraitSettings,
    items: list[str],
    anchors: list[str],
    used: Booleans,
    design: Design,
) -> Grouping | None:
    """Check the groups before anything is fitted."""
    if settings.group is None:
        return None
    name = prepared.one(settings.group)
    if name in items:
        raise SettingsError("two-roles", column=name, first="indicators", second="group")
    if len(anchors) == len(items):
        raise SettingsError("dif-all-anchors")
    _, levels, sizes, members = known_groups(prepared, name, used, design)
    if not 2 <= len(sizes) <= MOST_GROUPS:
        raise DataError("dif-groups", column=name, count=len(sizes), most=MOST_GROUPS)
    if sizes.min() < SMALLEST_GROUP:
        evidence = {"level": levels[-1], "count": sizes.min(), "least": SMALLEST_GROUP}
        raise DataError("dif-small-group", column=name, **evidence)
    if lacking := design.n - sizes.sum():
        prepared.findings.append(Finding("dif-no-group", {"column": name, "count": lacking}))
    return Grouping(name, levels, sizes, members, [items.index(a) for a in anchors])


def compare_groups(
    model: LatentTraits,
    codes: Floats,
    design: Design,
    groups: Grouping,
    findings: list[Finding],
    progress: Progress,
) -> Dif:
    """Test every item but the anchors, which are a quarter of the items unless they were named."""
    kept = groups.members >= 0
    codes, members = codes[kept], groups.members[kept]
    compared = _comparable(codes, members, model.items_.names, groups.anchors, findings)
    names, codes = [model.items_.names[j] for j in compared], codes[:, compared]
    models = tuple(model.family_.models[j] for j in compared)
    levels = _merge_unshared(codes, members, names, findings)
    rows, design = merged_rows(np.column_stack([codes, members]), design.take(kept))
    sample = Sample(rows[:, :-1], rows[:, -1:], design.weights)
    pooled = search(models, levels, 1, sample, 1, 0)
    surveyed = design if design.is_complex else None
    comparison = GroupComparison(pooled.family, pooled.table, sample, len(groups.levels), surveyed)

    wanted = len(groups.anchors) or max(round(len(names) / 4), 2 if len(names) > 3 else 1)
    screened = 0 if groups.anchors else len(names)

    def report(done: int) -> None:
        progress("stage-dif", done, screened + len(names) - wanted)

    anchors = [compared.index(j) for j in groups.anchors]
    anchors = anchors or comparison.choose_anchors(wanted, report)
    free, tests = comparison.tests(anchors, lambda done: report(screened + done))
    if untested := [names[test.item] for test in tests if np.isnan(test.p)]:
        findings.append(Finding("dif-untested", {"columns": untested}))
    if has_few_clusters(design):
        tests = [test._replace(chi_square=np.nan, p=np.nan) for test in tests]
    # Anchors that were chosen for their large p values count among the tests.
    passed = [] if groups.anchors else [1.0] * wanted
    adjusted = with_false_discovery([test.p for test in tests] + passed)[: len(tests)]
    if differing := [names[t.item] for t, p in zip(tests, adjusted, strict=True) if p < 0.05]:
        findings.append(Finding("item-dif", {"columns": differing, "group": groups.name}))
    return Dif(
        group=groups.name,
        method="score" if surveyed else "likelihood-ratio",
        levels=groups.levels,
        sizes=groups.sizes,
        anchors=[names[j] for j in anchors],
        anchors_named=bool(groups.anchors),
        loglik=free.loglik,
        means=free.means,
        variances=free.variances,
        tests=[
            DifTest(t.chi_square, t.df, t.p, p, names[t.item], t.shifts, t.likelihood_ratio)
            for t, p in zip(tests, adjusted, strict=True)
        ],
    )


def _comparable(
    codes: Floats, members: Integers, names: list[str], anchors: list[int], findings: list[Finding]
) -> list[int]:
    """The items with two answers that occur in every group, which forms or rare answers prevent."""
    compared = [j for j, column in enumerate(codes.T) if len(_shared(column, members)) > 1]
    if others := [j for j in range(len(names)) if j not in compared]:
        named = [j for j in others if j in anchors]
        if named or len(compared) < max(FEWEST_COMPARED, len(anchors) + 1):
            raise DataError("dif-constant", column=names[(named or others)[0]])
        findings.append(Finding("dif-left-out", {"columns": [names[j] for j in others]}))
    return compared


def _shared(column: Floats, members: Integers) -> list[float]:
    seen = ~np.isnan(column)
    chosen = [set(column[seen & (members == group)]) for group in range(members.max() + 1)]
    return sorted(set.intersection(*chosen))


def _merge_unshared(
    codes: Floats, members: Integers, names: list[str], findings: list[Finding]
) -> tuple[int, ...]:
    """Join, in place, each category that some group lacks to the shared one below it.

    That group's threshold would otherwise be infinite. Returns the numbers of categories left.
    """
    levels, merged = [], []
    for name, column in zip(names, codes.T, strict=True):
        seen, shared = ~np.isnan(column), _shared(column, members)
        if len(shared) < len(set(column[seen])):
            merged.append(name)
        column[seen] = np.maximum(np.searchsorted(shared, column[seen], side="right") - 1, 0)
        levels.append(len(shared))
    if merged:
        findings.append(Finding("dif-merged", {"columns": merged}))
    return tuple(levels)
