"""The paper on a confirmatory or structural model, and the parts that other papers share."""

from latentia import __version__
from latentia.analyses.sem import report
from latentia.analyses.sem.report import SEMView, estimates, fit
from latentia.analyses.sem.report.diagrams import diagrams
from latentia.analyses.sem.report.presenter import Presenter
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences
from latentia.study.manuscript.methods import method_bias
from latentia.study.report.view import View

EXHIBITS = "fit", "loadings", "discriminant", "paths", "effects", "invariance", "latent-means"


def sem_draft(view: SEMView) -> Draft:
    show, solution = Presenter.of(view), view.record.solution
    own, invariance, paths = show.own, report.invariance_of(view, show), solution.rows("regression")
    figures = [figure.key for figure in diagrams(show)]
    structural: Sentences = []
    if paths and solution.admissible:
        structural = [
            own("paths-opening"),
            *shown_in(show, "structure"),
            *estimates.path_sentences(show, paths),
        ]
        structural.append(report.equal_paths_sentence(view, show))
    effects: Sentences = []
    if solution.rows("defined") and solution.admissible:
        effects = [own("effects-opening"), *estimates.defined_sentences(show)]
    tested = [
        report.step_sentence(view, show),
        *fit_results(show, own("the-model")),
        report.rival_sentence(view, show),
    ]
    results = [
        method_bias(view),
        Section(own("heading-invariance"), [invariance.sentences() if invariance else []]),
        Section(own("heading-fit"), [tested]),
        Section(own("heading-measurement"), measurement_results(show)),
        Section(own("heading-structure"), [structural, effects]),
    ]
    methods = [
        [Advice(own("advice-model")), *estimation_methods(view, show), *validity_methods(show)],
        invariance.methods() if invariance else [],
        [
            own(f"methods-{solution.intervals}", draws=solution.draws) if effects else None,
            view.say("methods-alpha"),
        ],
    ]
    doubts = [
        *fit_limitations(show),
        own("limit-causal") if paths else None,
        *(invariance.limitations() if invariance else []),
    ]
    return Draft(
        report.title_of(show),
        methods,
        results,
        [*EXHIBITS, *figures[: len(solution.groups) or 1]],
        limitations=doubts,
    )


def estimation_methods(view: View, show: Presenter) -> Sentences:
    own, solution = show.own, show.solution
    is_ordinal, version = solution.estimator == "wlsmv", solution.fit.version
    gaps = own("methods-pairwise" if is_ordinal else "methods-fiml") if solution.has_gaps else None
    sources = "savalei" if is_ordinal else "zhang" if solution.has_gaps else "brosseau"
    return [
        own(f"methods-{solution.estimator}", version=__version__),
        own("methods-listwise") if getattr(view.settings, "listwise", False) else gaps,
        own("methods-design") if view.is_complex else None,
        own("methods-indices") if solution.fit.df else None,
        own("methods-robust", sources=sources) if version == "robust" else None,
    ]


def validity_methods(show: Presenter) -> Sentences:
    validities, own = show.solution.validity, show.own
    if not estimates.validity_sentences(show):
        return [own("methods-loadings") if validities else None]
    is_compared = all(map(estimates.has_distinct_factors, validities))
    return [
        own("methods-loadings"),
        own("methods-convergent"),
        own("methods-discriminant") if is_compared else None,
    ]


def fit_results(show: Presenter, model: str) -> Sentences:
    solution, own = show.solution, show.own
    is_doubtful = fit.verdict(solution.fit, solution.admissible) in ("mixed", "poor")
    return [
        fit.fit_sentence(show, model, "fit"),
        *([fit.misfit_sentence(show), Advice(own("advice-misfit"))] if is_doubtful else []),
    ]


def measurement_results(show: Presenter) -> list[Sentences]:
    loadings = estimates.loading_sentences(show)
    return [
        [*loadings, *(shown_in(show, "measurement") if loadings else [])],
        [*estimates.validity_sentences(show)],
    ]


def shown_in(show: Presenter, kind: str, hidden: tuple[str, ...] = ()) -> list[str]:
    """A sentence that cites the diagram of each group."""
    keys = [figure.key for figure in diagrams(show, hidden) if figure.key.startswith(kind)]
    return (
        [show.own(f"{kind}-shown", figures=[show.own("exhibit", key=key) for key in keys])]
        if keys
        else []
    )


def fit_limitations(show: Presenter) -> Sentences:
    verdict = fit.verdict(show.solution.fit, show.solution.admissible)
    return [show.own(f"limit-{verdict}") if verdict in ("mixed", "poor", "unrejected") else None]
