"""Links between indicators within classes: the graph, and what it gains over independence."""

from collections.abc import Sequence

from latentia.analyses.mixture.report.choice import criterion, design_note
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.mixture.results import IndependentFit, TestedFit
from latentia.document.blocks import Block, Cell, Figure, Table, fixed
from latentia.document.charts import LinkDiagram
from latentia.inference.criteria import design_bic
from latentia.study.report.view import Words

MOST_LISTED = 8


def link_blocks(view: MixtureView) -> list[Block]:
    if not view.chosen.graph:
        return []
    say, edges = view.say, view.edges
    blocks: list[Block] = [say.heading("links"), say.paragraph(*link_results(view))]
    if edges:
        blocks.append(link_figure(say, view.record.indicators, view.item_labels, edges))
    return [*blocks, _comparison(view)]


def link_figure(
    say: Words, names: Sequence[str], labels: Sequence[str], edges: Sequence[Sequence[str]]
) -> Figure:
    places = [(names.index(parent), names.index(child)) for parent, child in edges]
    chart = LinkDiagram(say("class"), labels, places)
    return Figure("links", say("links-title"), chart, say("links-note"))


def link_methods(view: MixtureView) -> str | None:
    settings = view.settings
    if not view.chosen.graph:
        return None
    given = settings.pairs or settings.edges or settings.super_parent
    code = "given" if given else settings.dependence
    method = view.say(f"methods-links-{code}", most=settings.max_parents)
    corrected = view.is_complex and not given
    return view.say.prose(method, view.say("methods-links-design") if corrected else None)


def link_results(view: MixtureView) -> list[str]:
    """The links of the chosen model, and what would have been chosen without any."""
    if not (graph := view.chosen.graph):
        return []
    say, edges = view.say, view.edges
    pairs = [say("pair", first=view.named([a]), second=view.named([b])) for a, b in edges]
    code = "none" if not edges else "many" if len(edges) > MOST_LISTED else "some"
    sentences = [say(f"links-{code}", k=view.k, count=len(edges), pairs=say.clauses(pairs))]
    if edges and (plain := graph.independent):
        linked, without = _bic(view, view.chosen), _bic(view, plain)
        bics = {"linked": fixed(linked), "plain": fixed(without)}
        verdict = "better" if linked < without else "worse"
        sentences.append(say(f"links-{verdict}", criterion=criterion(view), **bics))
    plain_fits = ((fit.k, fit.graph and fit.graph.independent) for fit in view.models)
    if len(unlinked := {k: _bic(view, fit) for k, fit in plain_fits if fit}) > 1:
        k = min(unlinked, key=unlinked.__getitem__)
        bic = fixed(unlinked[k])
        sentences.append(say("links-without", criterion=criterion(view), k=k, bic=bic))
    return sentences


def _bic(view: MixtureView, fit: TestedFit | IndependentFit) -> float:
    """The one that K is suggested by."""
    return design_bic(fit.loglik, fit.n_parameters, view.n, view.record.choice.design_effect)


def _comparison(view: MixtureView) -> Table:
    def figures(fit: TestedFit | IndependentFit) -> list[Cell]:
        return [fit.n_parameters, fixed(fit.loglik), fixed(_bic(view, fit))]

    say, name = view.say, criterion(view)
    rows: list[list[Cell]] = []
    for fit in view.models:
        edges, plain = fit.graph or ((), None)
        rows.append([fit.k, len(edges), *figures(fit), *[None] * 4])
        if plain:
            rows[-1][-4:] = [*figures(plain), fixed(_bic(view, fit) - _bic(view, plain))]
    return Table(
        "links-fit",
        say("links-fit-title"),
        [*say.each("model", "links"), *[say("parameters"), "LL", name] * 2, f"Δ{name}"],
        rows,
        view.note(say("links-fit-note", criterion=name), design_note(view)),
        groups=[("", 1), (say("links-with"), 4), (say("links-independent"), 3), ("", 1)],
        highlight=[view.record.chosen_row],
    )
