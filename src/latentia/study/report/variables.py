"""How each variable was read and treated."""

from collections.abc import Sequence
from itertools import groupby

from latentia.data.codebook.coding import answer_names
from latentia.data.io.cells import as_text
from latentia.document.blocks import Block, Cell, Paragraph, Table
from latentia.study.records import CodedVariable
from latentia.study.report.view import View

MOST_NAMED = 6  # variables in a row, beyond which the first and the last stand for them


def treatment(view: View) -> list[Block]:
    """In a sentence for each treatment, and one for each scale of words."""
    say, variables = view.say, view.results.analysed.codebook
    sentences = []
    for treated in dict.fromkeys(variable.treated_as for variable in variables):
        alike = [variable for variable in variables if variable.treated_as == treated]
        sentences.append(say(f"treated-{treated}", variables=_named(view, alike)))
    scored = [v for v in variables if v.entry.is_worded and v.treated_as != "categories"]
    for answers, alike in groupby(scored, lambda variable: _answers(view, variable)):
        sentences.append(say("treated-words", variables=_named(view, list(alike)), answers=answers))
    sentences += _advice(view)
    return [Paragraph(say.prose(*sentences))] if sentences else []


def codebook_blocks(view: View) -> list[Block]:
    """The table is for what the sentences leave unsaid. Variables that read alike share a row."""
    say, variables = view.say, view.results.analysed.codebook

    def cells(variable: CodedVariable) -> list[Cell]:
        entry, treated = variable.entry, say(f"treatment-{variable.treated_as}")
        labels = {answer.value: answer.label for answer in entry.answers if answer.label}
        codes = [*entry.missing, *variable.declared]
        shown = [f"{as_text(c)} = {labels[c]}" if c in labels else as_text(c) for c in codes]
        return [treated, say.clauses(_answers(view, variable)) or None, say.clauses(shown) or None]

    rows = [[_named(view, list(alike)), *same] for same, alike in groupby(variables, cells)]
    if not any(row[2] or row[3] for row in rows):
        return treatment(view)
    header = say.each("variable", "treatment", "codebook-answers", "codebook-missing")
    table = Table("codebook", say("codebook-title"), header, rows, view.note(), text_columns=4)
    return [table, *map(Paragraph, _advice(view))]


def _advice(view: View) -> list[str]:
    coded = [v for v in view.results.analysed.codebook if may_be_codes(view, v)]
    return [view.say("treated-codes", variables=_named(view, coded))] if coded else []


def may_be_codes(view: View, variable: CodedVariable) -> bool:
    """A few bare numbers that entered as a score beside the items, as education may."""
    entry = variable.entry
    is_bare = entry.kind == "ordered" and not entry.answers and variable.treated_as == "scores"
    return is_bare and _is_beside(view, variable)


def _answers(view: View, variable: CodedVariable) -> list[str]:
    entry = variable.entry
    shown = answer_names(entry, entry.is_scored)
    if entry.bands or not entry.is_scored:
        return shown
    if entry.unit:
        shown.append(view.say("codebook-unit", unit=entry.unit))
    if entry.reverse and entry.limits:
        shown.append(view.say("codebook-reversed", low=entry.limits[0], high=entry.limits[1]))
    return shown


def _named(view: View, variables: Sequence[CodedVariable]) -> str:
    """Many items go by their first and last. Predictors and outcomes are always named."""
    items = [variable.name for variable in variables if not _is_beside(view, variable)]
    labels = view.labels(items)
    if len(items) > MOST_NAMED or (items[2:] and view.are_long(items)):
        labels = [view.say("variables-span", first=labels[0], last=labels[-1], count=len(items))]
    beside = view.labels(variable.name for variable in variables if variable.name not in items)
    return view.say("list", items=[*labels, *beside])


def _is_beside(view: View, variable: CodedVariable) -> bool:
    """Whether it is analysed itself, and not as an indicator."""
    roles = [role for role, names in view.results.roles.items() if variable.name in names]
    return bool(roles) and "indicators" not in roles
