"""The paper of a validation study."""

from latentia.analyses.sem import manuscript as structural
from latentia.analyses.sem.report import estimates, invariance_of
from latentia.analyses.validate.evidence import ScaleEvidence
from latentia.analyses.validate.experts import RELEVANT
from latentia.analyses.validate.report import halves_sentence
from latentia.analyses.validate.tables import ValidationView
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences

EXHIBITS = (
    "exploratory",
    "fit",
    "measurement",
    "loadings",
    "discriminant",
    "reliability",
    "invariance",
)


def validation_draft(view: ValidationView) -> Draft:
    own, record, evidence = view.own, view.record, ScaleEvidence(view, cite=True)
    show, invariance = evidence.show, invariance_of(view, evidence.show)
    loadings, validity = structural.measurement_results(show)
    kept: Sentences = (
        [own("items-kept"), Advice(own("advice-items"))] if evidence.doubtful_items else []
    )
    results = {
        "items": [[*evidence.items(), *kept]],
        "content": [evidence.content()],
        "exploratory": [evidence.exploration()],
        "confirmatory": [
            [*structural.fit_results(show, evidence.model), *evidence.rivals()],
            loadings,
        ],
        "construct": [validity],
        "criteria": [
            [*evidence.criteria(), Advice(own("advice-criteria"))] if record.criteria else []
        ],
        "reliability": [evidence.reliability()],
        "invariance": [invariance.sentences() if invariance else []],
    }
    doubts = [
        own("limit-unsplit") if record.exploration and not record.is_split else None,
        *structural.fit_limitations(show),
        own("limit-distinct") if any(estimates.close_pairs(show).values()) else None,
        *(invariance.limitations() if invariance else []),
        None if record.retest else own("limit-retest"),
        None if record.criteria else own("limit-criteria"),
    ]
    methods = [
        *_methods(view, evidence),
        [*(invariance.methods() if invariance else []), view.say("methods-alpha")],
    ]
    sections = [Section(own(f"heading-{code}"), paragraphs) for code, paragraphs in results.items()]
    return Draft(own("paper-title"), methods, sections, EXHIBITS, limitations=doubts)


def _methods(view: ValidationView, evidence: ScaleEvidence) -> list[Sentences]:
    own, record, show = view.own, view.record, evidence.show
    classical: Sentences = [own("methods-items")]
    if content := record.content:
        rule = (
            own("rated-relevant")
            if content.top == 1
            else own("rated-from", least=RELEVANT[content.top], top=content.top)
        )
        classical += [
            own("methods-content", experts=content.experts, rule=rule),
            Advice(own("advice-experts")),
        ]
    structure: Sentences = []
    if record.exploration:
        structure = [
            halves_sentence(view),
            own("methods-polychoric" if show.solution.ordered else "methods-exploratory"),
        ]
    rivals = [own(f"a-{rival.name}") for rival in record.rivals]
    structure += [own("methods-rivals" if rivals else "methods-confirmatory", rivals=rivals)]
    structure += [*structural.estimation_methods(view, show), *structural.validity_methods(show)]
    further: Sentences = [
        own("methods-criteria", criteria=view.named(view.results.roles["criteria"]))
        if record.criteria
        else None,
        own("methods-reliability"),
        *([own("methods-retest"), Advice(own("advice-retest"))] if record.retest else []),
    ]
    return [classical, structure, further]
