"""The report on transitions: the order of its sections, and its summary on the terminal."""

import numpy as np

from latentia.analyses.classes.report.answers import compact_estimates
from latentia.analyses.classes.report.manuscript import kinds
from latentia.analyses.mixture.manuscript.outcomes import differences
from latentia.analyses.mixture.report.choice import doubts, reasons
from latentia.analyses.mixture.report.fit import elbow_figure, search_table
from latentia.analyses.mixture.report.model import fit_table
from latentia.analyses.mixture.report.outcomes import outcome_blocks
from latentia.analyses.transitions.report import findings, models, moves
from latentia.analyses.transitions.report.predictors import (
    associations,
    imputed_sentence,
    predictor_blocks,
)
from latentia.analyses.transitions.report.view import TransitionView
from latentia.analyses.waves.attrition import attrition_table
from latentia.document.blocks import (
    Block,
    Bullets,
    Cell,
    Document,
    Figure,
    Table,
    bounded,
    fixed,
    percent,
)
from latentia.document.charts import Flows
from latentia.messages import Language
from latentia.models.longitudinal.transitions.latent_transitions import LatentTransitions
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import Words


def transitions_document(view: TransitionView) -> Document:
    say, own, record = view.say, view.own, view.record
    blocks: list[Block | None] = [
        *opening_blocks(view, *_answer(view)),
        own.heading("waves"),
        say.paragraph(kinds(view)),
        models.waves_table(view),
        attrition_table(view, record.attrition) if record.attrition.comparisons else None,
        say.heading("fit"),
        models.fit_table(view),
        elbow_figure(view) if view.models[1:] else None,
        models.wave_fits_table(view) if record.by_wave else None,
        search_table(view),
    ]
    if record.structures:
        blocks += [
            own.heading("structures"),
            say.paragraph(findings.retained(view), *findings.comparisons(view)),
        ]
        blocks += [
            models.structures_table(view),
            models.tests_table(view) if record.structure_tests else None,
        ]
    blocks += [say.heading("profiles"), *moves.measurement_blocks(view), moves.wave_figure(view)]
    if view.k > 1:
        blocks += [own.heading("moves"), moves.flow_figure(view), moves.shares_table(view)]
        blocks += [moves.transitions_table(view), moves.paths_table(view)]
    blocks += [*predictor_blocks(view), *outcome_blocks(view)]
    return view.document(own("title"), main_figure_first(view, list(filter(None, blocks))))


def transitions_summary(view: TransitionView) -> list[Block]:
    """What the terminal shows."""
    say = view.say
    blocks = [models.fit_table(view, compact=True), say.paragraph(kinds(view)), *_answer(view)]
    blocks += compact_estimates(view)
    if view.k > 1:
        blocks.append(moves.transitions_table(view, compact=True))
    if said := [say.prose(*(s for s in own if isinstance(s, str))) for own in associations(view)]:
        blocks += [view.own.heading("predictors", 2), Bullets(said)]
    if view.record.moves and (imputed := imputed_sentence(view, view.record.moves)):
        blocks.append(say.paragraph(imputed))
    if said := differences(view, "bch"):
        blocks += [say.heading("outcomes", 2), Bullets(said)]
    return blocks


def model_document(model: LatentTransitions, lang: Language = "en") -> Document:
    """A fitted model on its own, without its data: the estimates, but no standard errors."""
    say, solution = Words(lang, "transitions"), model.solution_
    own, (count, k) = say.under("report-transitions"), model.weights_.shape
    names = say.class_names(model.recipe_.class_names or [""] * k)
    waves = [f"T{t}" for t in range(1, count + 1)]
    sets = 1 if solution.options.invariance == "full" else count
    means: list[list[Cell]] = [
        [name, wave if sets > 1 else say("all"), *(fixed(value, 3) for value in row)]
        for wave, components in zip(waves[:sets], solution.components, strict=False)
        for name, row in zip(solution.measurement.outputs, components.outputs.T, strict=True)
    ]
    steps: list[list[Cell]] = [
        [f"{waves[s]}→{waves[s + 1]}", names[c], *(bounded(p, 3) for p in model.transitions_[s, c])]
        for s, c in np.ndindex(count - 1, k)
    ]
    blocks: list[Block] = [
        fit_table(model, say, say("n", n=round(model.n_samples_))),
        Table(
            "classes",
            own("model-means"),
            [say("indicator"), own("wave"), *names],
            means,
            text_columns=2,
        ),
        Table(
            "transition-probabilities",
            own("table-title"),
            [*own.each("step", "from"), *names],
            steps,
            text_columns=2,
        ),
        Figure(
            "transitions",
            own("flows-title"),
            Flows(waves, names, model.weights_, model.transitions_),
            own("flows-note"),
        ),
        *say.warnings(model.findings_),
    ]
    return Document(own("title"), "", lang, blocks)


def _answer(view: TransitionView) -> list[Block]:
    say, own = view.say, view.own
    overruled = say("why-user", k=view.k) if view.record.choice.suggested != view.k else None
    verdict = own(
        "answer" if view.k > 1 else "answer-one", n=view.n, k=view.k, waves=len(view.waves)
    )
    opening = verdict, *reasons(view), overruled, findings.wave_agreement(view), *doubts(view)
    if view.k == 1:
        return [say.paragraph(*opening)]
    lines = [
        own("answer-class", name=name, shares=" → ".join(str(percent(share)) for share in shares))
        for name, shares in zip(view.names, view.record.estimates.shares.value.T, strict=True)
    ]
    said = say.paragraph(*findings.movements(view)), say.paragraph(*findings.comparisons(view))
    return [say.paragraph(*opening), Bullets(lines), *said]
