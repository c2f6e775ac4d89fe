"""The order of the report's sections, and its plain answer."""

from latentia.analyses.sem.report import estimates, fit
from latentia.analyses.sem.report.diagrams import diagrams
from latentia.analyses.sem.report.invariance import InvarianceReport
from latentia.analyses.sem.report.presenter import Presenter
from latentia.analyses.sem.results import SEMRecord, SEMSolution
from latentia.analyses.sem.settings import SEMSettings
from latentia.document.blocks import Block, Bullets, Document, Table
from latentia.document.cells import ALPHA, headers
from latentia.messages import Language
from latentia.models.sem.estimator import SEM
from latentia.study.report.sample import MOST_CORRELATED, main_figure_first, opening_blocks
from latentia.study.report.view import View, Words

SEMView = View[SEMRecord, SEMSettings]


def sem_document(view: SEMView) -> Document:
    show, record = Presenter.of(view), view.record
    own, invariance = show.own, invariance_of(view, show)
    blocks = [
        *opening_blocks(
            view,
            *_answer(view, show),
            correlations=len(record.solution.observed) <= MOST_CORRELATED,
        ),
        own.heading("fit"),
        own.paragraph(step_sentence(view, show), fit.misfit_sentence(show)),
        *_fit_tables(view, show),
        *fit.detail_blocks(show),
        *estimate_blocks(show),
        *filter(None, [_equal_paths_table(view, show)]),
        *(invariance.blocks() if invariance else []),
    ]
    blocks = [block for block in blocks if getattr(block, "text", True)]
    return view.document(title_of(show), main_figure_first(view, blocks))


def sem_summary(view: SEMView) -> list[Block]:
    show = Presenter.of(view)
    return [*_answer(view, show), *filter(None, [estimates.defined_table(show)])]


def sem_model_document(model: SEM, lang: Language = "en") -> Document:
    labels = dict(zip(model.observed_, model.recipe_.labels(model.observed_), strict=True))
    say = Words(lang, "sem")
    show = Presenter(
        SEMSolution.of(model), say, lambda name: labels.get(name, name), round(model.n_samples_)
    )
    blocks: list[Block] = [
        show.own.paragraph(fit.fit_sentence(show, show.own("the-model"))),
        fit.fit_table(show, show.own("this-model")),
    ]
    blocks += [*fit.detail_blocks(show), *estimate_blocks(show), *say.warnings(model.findings_)]
    return Document(title_of(show), "", lang, blocks)


def estimate_blocks(show: Presenter, hidden: tuple[str, ...] = ()) -> list[Block]:
    structural = filter(None, (estimates.path_table(show), estimates.defined_table(show)))
    tables = *estimates.measurement_blocks(show), *structural, *estimates.other_tables(show)
    return [show.own.heading("estimates"), *diagrams(show, hidden), *tables]


def title_of(show: Presenter) -> str:
    has_paths = bool(show.solution.rows("regression"))
    return show.own(
        "title-sem"
        if has_paths == bool(show.solution.factors)
        else "title-path"
        if has_paths
        else "title-cfa"
    )


def invariance_of(view: View, show: Presenter) -> InvarianceReport | None:
    record = view.record
    return (
        InvarianceReport(show, record.invariance, record.compared, view.n)
        if record.invariance
        else None
    )


def step_sentence(view: SEMView, show: Presenter) -> str | None:
    step = view.record.step
    return show.own("reported-step", level=show.own(f"level-{step}")) if step else None


def rival_sentence(view: SEMView, show: Presenter, cite: bool = True) -> str | None:
    if not view.record.rivals:
        return None
    (rival,), see = view.record.rivals, show.see("comparison", cite)
    verdict = fit.rival_verdict(show, rival, show.own("the-rival"), see)
    return verdict or show.own("rival-unnested", cited=see)


def equal_paths_sentence(view: SEMView, show: Presenter, cite: bool = True) -> str | None:
    if not (test := view.record.equal_paths):
        return None
    see, figures = show.see("equal-paths", cite), fit.difference_figures(show, test)
    return show.own("paths-differ" if test.p < ALPHA else "paths-alike", figures=figures, cited=see)


def _answer(view: SEMView, show: Presenter) -> list[Block]:
    own, solution, invariance = show.own, show.solution, invariance_of(view, show)
    points: list[str | None] = [own.prose(*estimates.loading_sentences(show, cite=False))]
    if solution.admissible:
        points += [
            *estimates.path_sentences(show, solution.rows("regression")),
            *estimates.defined_sentences(show),
        ]
    points += [
        equal_paths_sentence(view, show, cite=False),
        invariance.conclusion() if invariance else None,
    ]
    answer = own.paragraph(
        fit.fit_sentence(show, own("the-model")), rival_sentence(view, show, cite=False)
    )
    return [answer, *([Bullets(list(filter(None, points)))] if any(points) else [])]


def _fit_tables(view: SEMView, show: Presenter) -> list[Block]:
    rivals = view.record.rivals
    models = show.own("this-model"), rivals, [show.own("rival")] * len(rivals)
    return [
        fit.fit_table(show, *models),
        *([fit.comparison_table(show, *models)] if rivals else []),
    ]


def _equal_paths_table(view: SEMView, show: Presenter) -> Table | None:
    if not (test := view.record.equal_paths):
        return None
    own = show.own
    header, row = (
        [own("model"), *headers("Δχ²", "Δdf", "P")],
        [own("equal-paths"), *fit.difference_cells(test)],
    )
    return Table("equal-paths", own("equal-paths-title"), header, [row], show.note())
