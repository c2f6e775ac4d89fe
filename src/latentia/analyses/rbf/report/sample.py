"""The categorical variables, which the table of descriptives leaves out."""

from latentia.analyses.rbf.report.view import RBFView
from latentia.document.blocks import Block, Cell, Table, percent
from latentia.messages.marks import symbols
from latentia.study.report.sample import unweighted_note


def category_blocks(view: RBFView) -> list[Block]:
    rows: list[list[Cell]] = []
    for name, levels, counts in view.record.categories:
        labels = [view.label(name), *[""] * len(levels)]
        for label, level, count in zip(labels, levels, counts, strict=False):
            rows.append([label, level, count, percent(count / sum(counts))])
    gaps = any(sum(variable.counts) < view.n for variable in view.record.categories)
    note = view.note(view.own("categories-gaps") if gaps else None, unweighted_note(view))
    header = [view.say("variable"), view.own("category"), symbols("n"), view.own("share")]
    table = Table("categories", view.own("categories-title"), header, rows, note, text_columns=2)
    return [table] if rows else []
