"""The manuscript's results on differential item functioning: which items, which way, how far."""

from math import isfinite

import numpy as np

from latentia.analyses.traits.report import checks
from latentia.analyses.traits.report.fit_results import MOST_DETAILED
from latentia.analyses.traits.report.view import TraitView
from latentia.analyses.traits.results import Dif, DifTest
from latentia.document.blocks import fixed
from latentia.study.manuscript.draft import Advice, Section, Sentences

MOST_ANCHORS = 6  # that the text names; the note of the table has all
SLIGHT = 0.05  # points, below which a difference is given no direction


def group_names(view: TraitView, dif: Dif) -> list[str]:
    """For running text. A bare code is no name, and Chinese calls the sexes 男性 and 女性."""

    def form(level: str) -> str:
        return "coded" if _is_code(level) else "sex" if level in ("男", "女") else "named"

    return [view.own(f"group-{form(level)}", level=level) for level in dif.levels]


def grouping(view: TraitView, dif: Dif) -> str:
    """Within a sentence, "Gender" loses its capital, and "BMI" keeps them."""
    (name,) = view.named([dif.group])
    return name.lower() if name[1:].islower() and name[0].isupper() else name


def sample(view: TraitView) -> Sentences:
    if not (dif := view.record.dif):
        return []
    own, pairs = view.own, zip(group_names(view, dif), dif.sizes, strict=True)
    sizes = [own("group-size", group=name, n=round(n)) for name, n in pairs]
    return [
        own("sample-groups", group=grouping(view, dif), sizes=sizes),
        Advice(own("advice-groups")) if any(map(_is_code, dif.levels)) else None,
    ]


def differences(view: TraitView) -> Section:
    own, heading = view.own, view.own.heading("dif").text
    if not (dif := view.record.dif):
        return Section(heading, [])
    found = [dif.tests[i] for i in checks.flagged(dif.tests)]
    tested, group = checks.n_tested(dif.tests), grouping(view, dif)
    if not tested:
        return Section(heading, [[own("results-dif-untested", group=group)]])
    code = "results-dif" if found else "results-dif-none"
    anchored = "results-anchors-many" if dif.anchors[MOST_ANCHORS:] else "results-anchors"
    differing = view.named(test.item for test in found)
    sentences: Sentences = [
        own(anchored, items=view.named(dif.anchors), count=tested),
        own(code, items=differing, group=group),
    ]
    if found[MOST_DETAILED:]:
        found = [max(found, key=lambda test: np.abs(test.shifts).max())]
        sentences.append(own("results-dif-largest", item=view.named([found[0].item])))
    sentences += [_difference(view, dif, test) for test in found]
    return Section(heading, [sentences, [_means(view, dif)]])


def _difference(view: TraitView, dif: Dif, test: DifTest) -> str:
    """Of the group that lies furthest from the first."""
    reference, *others = group_names(view, dif)
    furthest = int(np.abs(test.shifts).argmax())
    shift = test.shifts[furthest]
    way = "slight" if abs(shift) < SLIGHT else "higher" if shift > 0 else "lower"
    is_turned = view.record.items[view.record.indicators.index(test.item)].reversed
    return view.own(
        f"results-shift-{way}",
        item=view.named([test.item]),
        turned=view.own("results-turned") if is_turned else "",
        group=others[furthest],
        reference=reference,
        size=fixed(abs(shift)),
        test=checks.adjusted_test(view, "χ²", test),
    )


def _means(view: TraitView, dif: Dif) -> str | None:
    reference, *others = group_names(view, dif)
    if not view.is_sound or not all(isfinite(test.p) for test in dif.tests):
        return None
    pairs = zip(others, dif.means[1:], strict=True)
    means = [view.own("group-mean", group=name, mean=fixed(mean)) for name, mean in pairs]
    return view.own("results-means", reference=reference, means=means)


def _is_code(level: str) -> bool:
    return level.lstrip("-").replace(".", "").isdecimal()
