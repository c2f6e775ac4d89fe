"""The paper of a comparison of discrete and continuous models."""

from math import isfinite

from latentia import __version__
from latentia.analyses.compare.report import (
    CompareView,
    bic_sentence,
    heldout_sentence,
    name_of,
    size_sentence,
    small_class_sentences,
    verdict_sentence,
)
from latentia.analyses.mixture.choice import DECISIVE
from latentia.document.blocks import fixed
from latentia.document.cells import stated
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences

MOST_NAMED = 8
ACCOUNTS = "classes", "ordered", "profiles", "traits", "factors", "mixture"


def compare_draft(view: CompareView) -> Draft:
    own, names = view.own, view.record.indicators
    results = [
        Section(own("heading-bic"), [_by_bic(view)]),
        Section(own("heading-heldout"), [_by_prediction(view)]),
        Section(own("verdict-heading"), [_verdict(view)]),
    ]
    return Draft(
        own(f"title-{view.record.treated_as}"),
        [_models(view), _criteria(view), _rule(view)],
        results,
        exhibits=["ranking", "compare"],
        measures=[own("indicators", names=view.named(names)) if len(names) <= MOST_NAMED else None],
        limitations=_limitations(view),
    )


def _models(view: CompareView) -> Sentences:
    own, record = view.own, view.record
    most = {fit.account: fit.size for fit in sorted(record.models, key=lambda fit: fit.size)}
    # Classes with ordered answers are fitted just if an item has more than two categories.
    codes = {"traits": "graded" if "ordered" in most else "binary"}
    return [
        own(f"methods-{record.treated_as}", count=len(record.indicators)),
        *(own(f"models-{codes.get(k, k)}", most=most[k]) for k in ACCOUNTS if k in most),
        own("methods-estimation", version=__version__, starts=view.settings.starts),
        own("methods-gaps") if view.results.analysed.rows_incomplete else None,
    ]


def _criteria(view: CompareView) -> Sentences:
    own, record = view.own, view.record
    mixtures = sum(fit.account == "mixture" for fit in record.models)
    sentences: Sentences = [own("methods-bic"), own("methods-design") if view.is_complex else None]
    if record.folds:
        sentences += [
            own("methods-folds", folds=record.folds),
            own("methods-whole-clusters") if view.settings.cluster else None,
            own("methods-one-mixture") if mixtures > 1 else None,
        ]
    return sentences


def _rule(view: CompareView) -> Sentences:
    code = "methods-rule-folds" if view.record.folds else "methods-rule"
    return [view.own(code, decisive=round(DECISIVE)), view.own("methods-small")]


def _by_bic(view: CompareView) -> Sentences:
    """The winner, its rival, and the best of each kind of model that neither stands for."""
    own, fits = view.own, view.record.models
    leaders = {}
    for fit in fits:
        leaders.setdefault(fit.account, fit)
    told = fits[0].account, fits[view.record.rival].account
    others = [
        own(
            "best-of",
            kind=own(f"kind-{account}"),
            name=name_of(view, fit),
            gap=stated("ΔBIC", fixed(fit.delta_bic, 1)),
        )
        for account, fit in leaders.items()
        if account not in told
    ]
    return [
        own("results", count=len(fits)),
        bic_sentence(view),
        size_sentence(view, "sizes"),
        *small_class_sentences(view),
        *others,
    ]


def _by_prediction(view: CompareView) -> Sentences:
    own, record = view.own, view.record
    if not record.folds:
        return []
    if not (sentence := heldout_sentence(view)):
        return [own("heldout-failed")]
    first = next(fit for fit in record.models if fit.heldout_rank == 1)
    return [own("heldout-first", name=name_of(view, first)), sentence]


def _verdict(view: CompareView) -> Sentences:
    own, record = view.own, view.record
    reasons = dict.fromkeys(record.contenders.values()) if record.verdict == "unclear" else ()
    is_validated = isfinite(record.models[record.rival].heldout_delta)
    met = "met-folds" if is_validated else "met"
    return [
        *(own(f"open-{reason}") for reason in reasons),
        own(met) if record.verdict not in ("unclear", "nothing") else None,
        verdict_sentence(view),
        Advice(own(f"advice-{record.verdict}")) if record.verdict in ("both", "unclear") else None,
        Advice(own("advice-theory")),
    ]


def _limitations(view: CompareView) -> Sentences:
    own, record = view.own, view.record
    edges = (one for one in view.results.findings if one.code == "compare-edge")
    kinds = [own(f"kind-{edge.values['noun']}") for edge in edges]
    short_range = own("limit-edge", kinds=kinds) if kinds else None
    if record.verdict == "nothing":
        return [short_range, own("limit-weak")]
    has_types = record.models[0].side in ("types", "both")
    return [
        short_range,
        own("limit-relative"),
        own("limit-normal" if has_types else "limit-close-types"),
    ]
