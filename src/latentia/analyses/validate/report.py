"""The order of the report's sections, and its plain answer."""

from collections.abc import Sequence

from latentia.analyses.sem.report import estimates, fit, invariance_of
from latentia.analyses.sem.report.diagrams import diagrams
from latentia.analyses.validate import tables
from latentia.analyses.validate.evidence import ScaleEvidence
from latentia.analyses.validate.tables import ValidationView
from latentia.document.blocks import Block, Bullets, Document, Figure
from latentia.study.report.sample import opening_blocks


def validation_document(view: ValidationView) -> Document:
    own, record, evidence = view.own, view.record, ScaleEvidence(view, cite=False)
    show, invariance = evidence.show, invariance_of(view, evidence.show)

    def section(code: str, sentences: Sequence[str | None], *exhibits: Block) -> list[Block]:
        return [own.heading(code), own.paragraph(*sentences), *exhibits]

    models = (
        own("correlated" if len(record.scales) > 1 else "one-factor", k=len(record.scales)),
        record.rivals,
    )
    names = [own(rival.name) for rival in record.rivals]
    figures: list[Figure] = diagrams(show)
    blocks = [
        *opening_blocks(view, *validation_summary(view)),
        *section("items", evidence.items(), tables.item_table(view, show)),
    ]
    if record.content:
        blocks += section(
            "content", evidence.content(), tables.content_table(view, show, record.content)
        )
    if found := record.exploration:
        blocks += section(
            "exploratory",
            evidence.exploration(),
            tables.scree_figure(view, found),
            tables.exploratory_table(view, show, found),
        )
    told = [fit.fit_sentence(show, evidence.model), *evidence.rivals()]
    compared = [fit.comparison_table(show, *models, names)] if record.rivals else []
    blocks += section(
        "confirmatory",
        told,
        fit.fit_table(show, *models, names),
        *compared,
        *figures,
        *fit.detail_blocks(show),
    )
    blocks += [
        own.heading("construct"),
        *estimates.measurement_blocks(show),
        *estimates.other_tables(show),
    ]
    if record.criteria:
        blocks += section("criteria", evidence.criteria(), tables.criterion_table(view))
    blocks += section("reliability", evidence.reliability(), tables.reliability_table(view))
    return view.document(own("title"), [*blocks, *(invariance.blocks() if invariance else [])])


def validation_summary(view: ValidationView) -> list[Block]:
    """A line for each kind of evidence."""
    own, record, evidence = view.own, view.record, ScaleEvidence(view, cite=False)
    show, invariance = evidence.show, invariance_of(view, evidence.show)
    points = {
        "items": evidence.items()[1:2],
        "content": evidence.content(),
        "exploratory": evidence.exploration()[1:],
        "confirmatory": [
            fit.fit_sentence(show, evidence.model),
            *estimates.loading_sentences(show, cite=False),
        ],
        "construct": estimates.validity_sentences(show, cite=False),
        "criteria": evidence.criteria(),
        "reliability": evidence.reliability(),
        "invariance": [invariance.conclusion()] if invariance else [],
    }
    bullets = [
        own("point", topic=own(f"heading-{code}"), text=own.prose(*told))
        for code, told in points.items()
        if any(told)
    ]
    return [
        own.paragraph(halves_sentence(view) if record.exploration else None, own("summary-lead")),
        Bullets(bullets),
    ]


def halves_sentence(view: ValidationView) -> str:
    record = view.record
    if not record.is_split:
        return view.own("unsplit")
    return view.own("split", first=record.n - record.n_confirmatory, second=record.n_confirmatory)
