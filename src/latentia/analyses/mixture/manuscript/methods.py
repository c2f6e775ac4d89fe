"""The paragraphs of "Statistical analysis"."""

from collections.abc import Sequence

from latentia import __version__
from latentia.analyses.mixture.clusters.report import cluster_methods
from latentia.analyses.mixture.groups.report import group_methods
from latentia.analyses.mixture.manuscript.predictors import background
from latentia.analyses.mixture.manuscript.sample import is_described
from latentia.analyses.mixture.report.choice import criterion
from latentia.analyses.mixture.report.cutoffs import cutoff_methods
from latentia.analyses.mixture.report.links import link_methods
from latentia.analyses.mixture.report.mediation import mediation_methods
from latentia.analyses.mixture.report.outcomes import comparisons
from latentia.analyses.mixture.report.view import MixtureView
from latentia.study.manuscript.draft import Advice, Sentences

MOST_LISTED = 8
SIZES = {"eta": "cohen", "v": "cramer"}  # the effect sizes, and their sources
Given = Sequence[str | Advice | None]


def analysis_paragraphs(view: MixtureView, model: Given, checks: Given) -> list[Sentences]:
    """``model`` and ``checks`` are the analysis's own sentences."""
    relations = [*_predictors(view), *outcome_methods(view), *mediation_methods(view)]
    if relations and view.settings.cluster:
        relations.append(view.say("methods-design-df"))
    relations += cutoff_methods(view)
    paragraphs = [
        _model(view, model),
        [*_choice(view), *checks],
        group_methods(view),
        cluster_methods(view),
        relations,
    ]
    [paragraph for paragraph in paragraphs if any(paragraph)][-1].append(view.say("methods-alpha"))
    return paragraphs


def structure_sentence(view: MixtureView) -> str | None:
    """What the continuous indicators' variances and covariances have in common."""
    kinds = ["variances", "covariances"][: len(view.record.continuous)]
    moments = view.record.solution.moments
    if view.settings.covariances == "zero" and moments and moments.covariances:
        kinds.pop()  # links made them
    parts = [view.say(f"structure-{kind}-{getattr(view.settings, kind)}") for kind in kinds]
    code = "methods-structures" if parts[1:] else "methods-structure"
    return view.say(code, first=parts[0], second=parts[-1]) if parts else None


def estimation_sentences(view: MixtureView) -> Sentences:
    say, settings, solution = view.say, view.settings, view.record.solution
    errors = say(f"methods-se-{solution.se}", resamples=solution.resamples)
    has_gaps = view.results.analysed.rows_incomplete
    searched = any(fit.k > 1 for fit in view.models) and not view.record.known
    return [
        say("methods-fiml" if has_gaps else "methods-ml", errors=errors),
        say("methods-starts", starts=settings.starts, seed=settings.seed) if searched else None,
    ]


def criteria_sentences(view: MixtureView) -> Sentences:
    code = "methods-criteria" if view.settings.k[1:] else "methods-criteria-one"
    corrected = view.say("methods-design-bic") if view.is_complex else None
    return [view.say(code, ks=view.say.counts(view.settings.k)), corrected]


def rule_sentence(view: MixtureView) -> str | None:
    """How K was chosen, if there was a choice."""
    if not view.models[1:]:
        return None
    choice = view.record.choice
    rule = "user" if choice.suggested != view.k else "heldout" if choice.heldout else "bic"
    return view.say(f"methods-by-{rule}", folds=view.settings.folds, criterion=criterion(view))


def _model(view: MixtureView, structure: Given) -> Sentences:
    say, names = view.say, view.record.indicators
    many = len(names) > MOST_LISTED or view.are_long(names)
    about = {"version": __version__, "indicators": view.named(names), "count": len(names)}
    return [
        say("methods-descriptives") if is_described(view) and names[1:] else None,
        say("methods-model-many" if many else "methods-model", **about),
        *structure,
        link_methods(view),
        *estimation_sentences(view),
    ]


def _choice(view: MixtureView) -> Sentences:
    say, settings = view.say, view.settings
    if view.record.known:
        return []
    sentences = criteria_sentences(view)
    tests = [
        say(f"methods-{name}", draws=settings.blrt)
        for name in ("vlmr", "blrt")
        if any(getattr(fit, name) for fit in view.models)
    ]
    if tests:
        sentences.append(say("methods-tests", tests=tests))
    if any(fit.blrt and fit.blrt.kind == "beyond" for fit in view.models):
        sentences.append(say("methods-blrt-beyond"))
    if view.models[-1].k > 1:
        sentences.append(say("methods-entropy"))
    return [*sentences, rule_sentence(view)]


def _predictors(view: MixtureView) -> Sentences:
    say, fitted = view.say, view.record.relations.predictors
    sentences: Sentences = []
    if rows := background(view):
        kinds = ("robust" if row.robust else row.comparison.test for row in rows)
        tests = [say(f"methods-test-{kind}") for kind in dict.fromkeys(kinds)]
        used = sorted({"v" if row.levels else "eta" for row in rows})
        sizes = [say(f"methods-size-{size}") for size in used]
        about = {"tests": tests, "sizes": sizes, "sources": ",".join(SIZES[size] for size in used)}
        sentences.append(say("methods-assigned", **about))
    if fitted and fitted.three_step:
        names = view.named(view.results.roles["predictors"])
        code = "methods-complete" if view.warned("predictors-incomplete") else "methods-included"
        test = say("methods-overall-pooled" if fitted.imputed else "methods-overall-complete")
        sentences.append(say("methods-three-step", predictors=names, test=test))
        sentences += [
            say("methods-cyclic", variable=view.named([name])[0], period=f"{period:g}")
            for name, period in view.cyclic.items()
        ]
        sentences.append(say(code, n=fitted.n) if fitted.n < view.n else None)
        if imputed := fitted.imputed:
            sentences.append(say("methods-imputed", **imputed._asdict()))
    return sentences


def outcome_methods(view: MixtureView) -> Sentences:
    say, roles = view.say, view.results.roles
    if not (compared := [y for y in view.record.relations.outcomes if y.bch]):
        return []
    sentences: Sentences = [say("methods-bch", outcomes=view.named(y.variable for y in compared))]
    if any(y.bch and not y.bch.levels for y in compared):
        sentences.append(say("methods-bch-means"))
    if any(y.bch and y.bch.levels for y in compared):
        sentences.append(say("methods-bch-design" if view.is_complex else "methods-bch-categories"))
    sentences.append(say("methods-bch-pairs") if view.k > 2 else None)
    if comparisons(view, "adjusted"):
        sentences.append(say("methods-adjusted", covariates=view.named(roles["covariates"])))
    return sentences
