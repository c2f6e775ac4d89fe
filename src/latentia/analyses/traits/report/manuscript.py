"""The paper: its sections in order, the tables and figures that it prints, and its doubts."""

from latentia.analyses.traits.report import fit_results, group_results, item_results, methods
from latentia.analyses.traits.report.checks import n_tested
from latentia.analyses.traits.report.items import are_unrelated
from latentia.analyses.traits.report.versions import versions
from latentia.analyses.traits.report.view import TraitView
from latentia.study.manuscript.draft import Draft, Sentences

MOST_LISTED = 30  # items; a longer test's fit, and its map, would fill pages
FEWEST_DEFINING = 3  # items of a trait


def traits_draft(view: TraitView) -> Draft:
    results = [
        fit_results.model_fit(view),
        item_results.structure(view),
        item_results.parameters(view),
        fit_results.item_fit(view),
        item_results.precision(view),
        group_results.differences(view),
    ]
    return Draft(
        view.own("paper-title"),
        methods.analysis(view),
        results,
        _exhibits(view),
        versions(view),
        group_results.sample(view),
        methods.measures(view),
        _limitations(view),
    )


def _exhibits(view: TraitView) -> list[str]:
    record, keys = view.record, ["loadings", "parameters", "traits", "dif"]
    if record.models[1:]:
        keys.append("fit")
    if len(record.items) <= MOST_LISTED:
        keys += ["item-fit", "item-map"]
    if sum(pair.high for pair in record.dependence) > fit_results.MOST_DETAILED:
        keys.append("dependence")
    return keys


def _limitations(view: TraitView) -> Sentences:
    """Those of which no warning tells."""
    record, dif, verdict = view.record, view.record.dif, fit_results.verdict(view)
    ks, defining = [fit.k for fit in record.models], item_results.salient(view).sum(axis=0)
    doubts = {
        "limit-unrelated": are_unrelated(view),
        "limit-untested": verdict is None and not view.warned("traits-few-clusters"),
        "limit-doubtful": verdict == "doubtful",
        "limit-overruled": record.chosen != record.suggested,
        "limit-one": ks == [1],
        "limit-most": 1 < record.chosen == max(ks),
        "limit-thin": record.chosen > 1 and defining.min() < FEWEST_DEFINING,
        "limit-exploratory": record.chosen > 1,
        "limit-anchors": dif and n_tested(dif.tests) and not dif.anchors_named,
    }
    return [view.own(code) for code, holds in doubts.items() if holds]
