"""How much each predictor contributes to people's probabilities, on average."""

from latentia.analyses.mixture.rbf_lpa.report.explanation import MOST_BARS, first_of
from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.document.blocks import Block, Figure, Paragraph, Table, bounded
from latentia.document.charts import BarChart, Series


def blocks(view: RBFLPAView) -> list[Block]:
    say, sizes, names = view.say, view.record.contributions, view.mixture.names
    labels = view.mixture.labels(sizes.variables)
    if not labels:
        return []
    note = say.prose(
        say("contributions-note"),
        None if sizes.sampled is None else say("contributions-sampled", count=sizes.sampled),
        None if sizes.exact else say("contributions-approximate"),
    )
    shown = sizes.mean_absolute[:, :MOST_BARS]
    series = [Series(*bars) for bars in zip(names, shown, strict=True)]
    chart = BarChart(labels[:MOST_BARS], series, say("contributions-axis"))
    selection = first_of(view, shown.shape[1], len(labels))
    lines = zip(
        [*labels, say("contributions-base")], [*sizes.mean_absolute.T, sizes.base], strict=True
    )
    rows = [[label, *(bounded(value, 3) for value in values)] for label, values in lines]
    title, header = say("contributions-title"), [say("predictor"), *names]
    return [
        say.heading("contributions", 2),
        Paragraph(say("contributions-idea")),
        Figure("network-contributions", title, chart, say.prose(note, selection)),
        Table("network-contribution-sizes", title, header, rows, view.mixture.note(note)),
    ]
