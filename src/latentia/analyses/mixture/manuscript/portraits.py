"""Each class in words: its size, and where its scores stand against the whole sample's."""

from collections.abc import Callable, Sequence

import numpy as np

from latentia.analyses.mixture.report.estimates import mean_cells
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Cell, Compound, percent
from latentia.study.manuscript.draft import Advice, Sentences

NOTABLE = 0.3  # standard deviations from the sample's mean
MOST_NAMED = 4


def portraits(
    view: MixtureView, *traits: Callable[[MixtureView, int], str | None]
) -> list[Sentences]:
    """For each class its size, and what each of the ``traits`` has to say of it."""
    say, strays, paragraphs = view.say, view.record.chosen_strays, []
    for c in range(view.k) if view.k > 1 else ():
        share, n = percent(view.chosen.proportions[c]), view.chosen.counts[c]
        sentences: Sentences = [say("results-size", name=view.in_text(c + 1), share=share, n=n)]
        if strays and c + 1 in strays.classes:
            untested = view.warned("strays-untested") and c + 1 in strays.untested
            sentences.append(say("results-stray-untested" if untested else "results-stray"))
        else:
            sentences += [trait(view, c) for trait in traits]
        if not c and not any(view.record.class_names):
            sentences.append(Advice(say("advice-names")))
        paragraphs.append(sentences)
    return paragraphs


def scores(view: MixtureView, c: int) -> str | None:
    """The continuous indicators on which a class is clearly above or below the sample's mean."""
    say, names, moments = view.say, view.record.continuous, view.record.solution.moments
    if not moments:
        return None
    z, _, lower, upper = (part[c] for part in moments.z_means)
    asked = np.array([name not in unanswered(view, c) for name in names])
    clear = asked & (np.abs(z) >= NOTABLE) & ~(lower * upper <= 0)
    cells = [row[c] for row in mean_cells(moments.means)]

    def listed(side: int) -> str:
        places = [i for i in np.argsort(-np.abs(z)) if clear[i] and side * z[i] > 0]
        means = [
            say("mean-on", variable=view.named([names[i]])[0], mean=cell.parts[0])
            for i in places
            if isinstance(cell := cells[i], Compound)
        ]
        if len(means) > MOST_NAMED:
            code = "means-all" if len(means) == len(names) else "means-many"
            return say(code, count=len(means), means=means[: MOST_NAMED - 1])
        return say("means-few", means=means) if means else ""

    mean = say("weighted-mean" if view.settings.weights else "whole-mean")
    above, below = listed(1), listed(-1)
    if above or below:
        code = "both" if above and below else "above" if above else "below"
        rest = z[asked & ~clear]
        average = (
            say("rest-average", mean=mean) if rest.size and all(np.abs(rest) < NOTABLE) else ""
        )
        return say(f"results-scores-{code}", above=above, below=below, rest=average, mean=mean)
    return say(
        "results-scores-average" if all(np.abs(z[asked]) < NOTABLE) else "results-scores-vague",
        mean=mean,
    )


def by_class(view: MixtureView, cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    """The estimates in a table's row, and the names of the classes that have one."""
    found = {c: cell.parts[0] for c, cell in enumerate(cells, 1) if isinstance(cell, Compound)}
    return {"names": [view.in_text(c) for c in found], "values": list(found.values())}


def unanswered(view: MixtureView, c: int) -> set[str]:
    """The indicators that hardly anybody in a class was asked."""
    skips = [finding.values for finding in view.results.findings if finding.code == "item-skipped"]
    return {skip["column"] for skip in skips if (skip["k"], skip["profile"]) == (view.k, c + 1)}
