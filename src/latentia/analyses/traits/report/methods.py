"""The manuscript's Method. It names only the tests that could be made."""

from latentia import __version__
from latentia.analyses.traits.checks import HIGH_CORRELATION
from latentia.analyses.traits.report import checks, items
from latentia.analyses.traits.report.group_results import grouping
from latentia.analyses.traits.report.item_results import HIGH, MODERATE, has_bands
from latentia.analyses.traits.report.precision import RELIABLE, peak_of
from latentia.analyses.traits.report.view import TraitView
from latentia.data.codebook.coding import value_labels
from latentia.document.blocks import bounded
from latentia.models.irt.checks import SALIENT
from latentia.study.manuscript.draft import Sentences


def measures(view: TraitView) -> Sentences:
    """Answers that have words are described by every manuscript already."""
    own, record = view.own, view.record
    counts = sorted({len(item.categories) for item in record.items})
    entries = [v.entry for v in view.results.analysed.codebook if v.name in record.indicators]
    form = "binary" if counts == [2] else "unlike" if counts[1:] else "alike"
    described = own(f"measures-{form}", count=len(record.items), least=counts[0], most=counts[-1])
    turned = view.named(item.name for item in record.items if item.reversed)
    return [
        None if entries and all(value_labels(entry) for entry in entries) else described,
        own("measures-reversed", items=turned) if turned else None,
    ]


def analysis(view: TraitView) -> list[Sentences]:
    return [_estimation(view), [*_dimensions(view), *_fit(view)], _items(view), _groups(view)]


def _estimation(view: TraitView) -> Sentences:
    own, record = view.own, view.record
    return [
        own("methods-model", version=__version__, models=items.model_names(view, cited=True)),
        own("methods-estimation", k=record.chosen, points=record.chosen_fit.n_points),
        own("methods-guessing") if "3pl" in items.kinds(view) else None,
        own("methods-missing") if view.results.analysed.rows_incomplete else None,
        own("methods-design" if view.is_complex else f"methods-{record.se}"),
        own("methods-level"),
    ]


def _dimensions(view: TraitView) -> Sentences:
    own, record, rotation = view.own, view.record, view.settings.rotation
    sentences: Sentences = []
    if record.models[1:]:
        code = "methods-design-bic" if checks.is_corrected(view) else "methods-bic"
        sentences.append(own(code, ks=[own("count", k=fit.k) for fit in record.models]))
    if view.warned("traits-careless"):
        sentences.append(own("methods-careless"))
    if record.chosen > 1:
        starts = record.chosen_fit.n_starts
        sentences += [
            own("methods-exploratory", model=checks.dimensions(view, record.chosen), starts=starts),
            None if rotation == "none" else view.sourced(items.rotation_sentence(view), rotation),
            own("methods-salient", salient=bounded(SALIENT)),
        ]
    return sentences


def _fit(view: TraitView) -> Sentences:
    if not view.record.chosen_fit.fit:
        return []
    own, name = view.own, checks.statistic_name(view)
    if not checks.is_scored(view):
        test = own("methods-overall", name=items.symbol(name), source=name)
    else:
        test = own("methods-overall-design" if view.is_complex else "methods-overall-gaps")
    return [test, own("methods-indices", good=checks.GOOD, acceptable=checks.ACCEPTABLE)]


def _items(view: TraitView) -> Sentences:
    own, record, scoring = view.own, view.record, view.settings.scoring
    tested, high = checks.n_tested(record.item_fit.tests), bounded(HIGH_CORRELATION)
    # Kang and Chen extended S-X² to items with more than two answers.
    source = "orlando" if items.is_binary(view) else "kang,orlando"
    test = "methods-item-scores" if checks.is_scored(view) else "methods-s-x2"
    # Warm's weight is the root of the information only if the items form an exponential family.
    weight = "root" if items.kinds(view) & {"3pl", *items.GRADED} else "warm"
    return [
        own("methods-mdisc") if record.chosen > 1 else None,
        own("methods-bands", moderate=MODERATE, high=HIGH) if has_bands(view) else None,
        own(test, source=source) if tested else None,
        own("methods-dependence", high=high) if record.dependence else None,
        own("methods-flips") if record.dependence or (tested and checks.is_scored(view)) else None,
        own(f"methods-residuals-{weight}", erratic=checks.ERRATIC, q3=items.symbol("Q3")),
        own("methods-precision" if record.chosen == 1 else "methods-precision-many"),
        own("methods-reliable", reliable=RELIABLE) if peak_of(record) else None,
        None if scoring == "eap" else view.sourced(own(f"methods-{scoring}"), scoring),
    ]


def _groups(view: TraitView) -> Sentences:
    if not (dif := view.record.dif) or not checks.n_tested(dif.tests):
        return []
    own = view.own
    return [
        own(f"methods-dif-{dif.method}", group=grouping(view, dif)),
        own(
            "methods-anchors-named" if dif.anchors_named else "methods-anchors", n=len(dif.anchors)
        ),
        own("methods-shift"),
    ]
