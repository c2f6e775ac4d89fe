"""How well people can be assigned to the classes."""

from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Number, Table, bounded, fixed
from latentia.document.cells import headers
from latentia.engine.protocols import Floats

CLEAR = 0.8  # the customary mark for entropy and for average posteriors
MOST_ODDS = 999  # beyond this, the odds only say that hardly anyone is in doubt


def classification_blocks(view: MixtureView) -> list[Block]:
    if view.k == 1:
        return []
    quality, sides = view.record.classification, ("assigned-class", "latent-class")
    return [
        view.say.heading("classification"),
        _quality(view),
        _matrix(view, "average-posteriors", quality.average_posteriors, *sides),
        _matrix(view, "classification-errors", quality.errors, *reversed(sides)),
    ]


def average_posteriors(view: MixtureView) -> Floats:
    """Each class's AvePP; NaN if nobody is assigned to it."""
    return view.record.classification.average_posteriors.diagonal()


def _quality(view: MixtureView) -> Table:
    say, quality, shares = view.say, view.record.classification, view.record.solution.shares
    rows = []
    for c, (name, right) in enumerate(zip(view.names, average_posteriors(view), strict=True)):
        odds = quality.odds_correct[c]
        most = Number(odds, "", bound=(">", MOST_ODDS))
        certain = right == 1 or odds > MOST_ODDS
        rows.append(
            [
                name,
                bounded(shares.value[c], 3),
                say.interval(bounded(shares.lower[c], 3), bounded(shares.upper[c], 3)),
                quality.counts[c],
                bounded(quality.assigned_shares[c], 3),
                bounded(right, 3),
                most if certain else fixed(odds),
            ]
        )
    header = [
        *say.each("class", "proportion"),
        *headers("95% CI", "n"),
        say("proportion"),
        "AvePP",
        "OCC",
    ]
    weighted = say("quality-weighted") if view.settings.weights else None
    return Table(
        "classification",
        say("quality-title"),
        header,
        rows,
        view.note(say("quality-note", entropy=bounded(view.chosen.entropy, 3)), weighted),
        groups=[("", 1), (say("estimated"), 2), (say("assigned"), 2), ("", 2)],
    )


def _matrix(view: MixtureView, key: str, matrix: Floats, down: str, across: str) -> Table:
    say, lines = view.say, zip(view.names, matrix, strict=True)
    rows = [[name, *(bounded(p, 3) for p in row)] for name, row in lines]
    header, groups = [say(down), *view.names], [("", 1), (say(across), view.k)]
    return Table(key, say(f"{key}-title"), header, rows, view.note(say(f"{key}-note")), groups)
