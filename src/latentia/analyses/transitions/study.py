"""A whole study of transitions, from the table to the results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from latentia.analyses.mixture import solution, steps
from latentia.analyses.mixture.base import LatentClassStudy
from latentia.analyses.mixture.choice import SMALL_COUNT, SMALL_SHARE
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.outcomes import outcome_comparison
from latentia.analyses.mixture.relations.results import Relations
from latentia.analyses.mixture.relations.study import BACKGROUND
from latentia.analyses.mixture.report.interim import InterimTable
from latentia.analyses.mixture.results import Choice, ClassificationQuality
from latentia.analyses.transitions import paths
from latentia.analyses.transitions.enumeration import ChainEnumeration
from latentia.analyses.transitions.items import described_items, prepared_panel
from latentia.analyses.transitions.predictors import move_predictors
from latentia.analyses.transitions.report import (
    model_document,
    transitions_document,
    transitions_summary,
)
from latentia.analyses.transitions.report.manuscript import transitions_draft
from latentia.analyses.transitions.report.view import TransitionView
from latentia.analyses.transitions.results import MovePredictors, TransitionRecord
from latentia.analyses.transitions.scoring import add_classes
from latentia.analyses.transitions.settings import TransitionSettings
from latentia.analyses.transitions.structures import compare_structures
from latentia.analyses.waves.attrition import Attrition, attrition_of
from latentia.analyses.waves.layout import refuse_types, take_visits
from latentia.data.limits import MOST_PANEL_WAVES
from latentia.document.blocks import Block, Document
from latentia.inference.design import Design
from latentia.inference.uncertainty import estimate_shares
from latentia.messages import Finding, Language, SettingsError
from latentia.messages.context import Progress
from latentia.models.longitudinal.transitions import estimates
from latentia.models.longitudinal.transitions.latent_transitions import LatentTransitions
from latentia.models.longitudinal.transitions.regression import assigned_classes
from latentia.study.description import describe_sample
from latentia.study.results import Results
from latentia.study.roles import resolved
from latentia.study.scoring import ScoreSheet

MOST_DESCRIBED = 60  # columns of scores


class TransitionStudy(LatentClassStudy[TransitionSettings, ChainEnumeration]):
    view = TransitionView
    document = staticmethod(transitions_document)
    summary = staticmethod(transitions_summary)
    manuscript = staticmethod(transitions_draft)
    model_document = staticmethod(model_document)

    @classmethod
    def closer_look(cls, view: TransitionView, report: Document) -> Sequence[Block]:
        return [report.figures["classes"]]

    def _search(self, progress: Progress) -> None:
        self._assessed: dict[int, tuple[TransitionRecord, list[Finding]]] = {}
        self._related: dict[tuple, tuple[MovePredictors | None, Relations, list[Finding]]] = {}
        design, settings = self._checked(), self.settings
        path, interim = (
            self._estimator(1).path_of(self.panel),
            InterimTable(settings, has_tests=False),
        )
        self.enumeration = ChainEnumeration(
            path, design, settings.k, progress, solved=interim.solved
        )
        stage = partial(progress, "stage-waves")
        self.by_wave = list(self.enumeration.by_wave(settings.k, settings.blrt, stage))

    def _checked(self) -> Design:
        """Check everything before any fit, so that a refusal comes at once."""
        prepared, settings = self.prepared, self.settings
        listed = [prepared.select(wave) for wave in settings.waves]
        refuse_types(prepared, names := [name for wave in listed for name in wave])
        roles = resolved(prepared, BACKGROUND, combinations(BACKGROUND[1:], 2))
        for role, others in roles.items():
            if both := [name for name in others if name in names]:
                raise SettingsError("two-roles", column=both[0], first="waves", second=role)
        take_visits(prepared, {"indicators": names} | roles, MOST_PANEL_WAVES)
        self.panel = panel = prepared_panel(prepared, settings, listed)
        data, design = panel.side_by_side, panel.design
        assert design is not None
        self.roles = {"indicators": list(data.names)} | roles
        others = self._take_background(data, design)
        self._drop_circular(data)
        scores = [name for name in data.names if name not in data.levels][:MOST_DESCRIBED]
        numeric = scores + [name for name in others if name not in self.nominal]
        self.description = describe_sample(prepared, numeric, data.used, design)
        return design

    def _estimator(self, k: int) -> LatentTransitions:
        settings = self.settings
        options = {"treat_as", "stationary", "invariance", "variances", "random_intercept"}
        return LatentTransitions(
            k,
            waves=list(map(list, self.panel.waves)),
            n_starts=settings.starts,
            keep_codes=tuple(settings.keep),
            random_state=settings.seed,
            **settings.model_dump(include=options),
        )

    def _results(self, settings: TransitionSettings) -> Results:
        path, choice = self.enumeration.path, self.enumeration.choice(settings.chosen)
        k = steps.chosen_k(settings, choice)
        if k not in self._assessed:
            self._assessed[k] = self._assess(k, choice, settings)
        if (key := (k, settings.reference)) not in self._related:
            self._related[key] = self._relate(k, settings)
        (record, findings), (moves, relations, doubts) = self._assessed[k], self._related[key]
        names = steps.class_names(
            settings.classes, record.outputs, path.measurement, record.chosen_fit.means
        )
        record = replace(record, choice=choice, class_names=names, moves=moves, relations=relations)
        model, data = self._estimator(k).adopt(path), self.panel.side_by_side
        return self._concluded(settings, record, model, [*findings, *doubts], data)

    def _add_scores(self, sheet: ScoreSheet, record: TransitionRecord, lang: Language) -> None:
        panel, fit = self.panel, self.enumeration.path.solution(record.chosen)
        answered = np.zeros((len(panel.used), len(panel.waves)), dtype=bool)
        posteriors = np.zeros((*answered.shape, record.chosen))
        answered[panel.used] = panel.answered
        posteriors[panel.used] = fit.mixture.posteriors(fit.theta, panel.rows)[0]
        add_classes(sheet, posteriors, answered, record.class_names, lang)

    def _assess(
        self, k: int, choice: Choice, settings: TransitionSettings
    ) -> tuple[TransitionRecord, list[Finding]]:
        """All about the solution for one K that depends on neither names nor a reference class."""
        enumeration, path, panel = self.enumeration, self.enumeration.path, self.panel
        findings = [*self.findings, *enumeration.findings, *path.boundaries(k)]
        model, measurement = enumeration.information(k), path.measurement
        chain, errors = model.mixture, solution.uncertainty_of(enumeration, k, settings, findings)
        chances = estimate_shares(errors, partial(estimates.mean_chances, chain))
        found = estimates.transition_estimates(
            measurement, panel.waves, chain, chances, errors, model.observed, findings
        )
        found = found.without_empty_origins(enumeration.design.n, path.options.moves)
        compared = compare_structures(
            enumeration, k, partial(enumeration.progress, "stage-comparisons")
        )
        items = described_items(self.prepared, panel, bool(settings.treat_as))
        names, classes = [item.name for item in items], enumeration.classification(k)
        fit = next(fit for fit in enumeration.table if fit.k == k)
        record = TransitionRecord(
            n=round(enumeration.design.n),
            description=self.description,
            chosen=k,
            models=enumeration.table,
            indicators=names,
            outputs=measurement.renamed(names).outputs,
            choice=choice,
            class_names=[],
            strays=None,
            classification=ClassificationQuality.of(classes, fit.counts),
            solution=solution.class_estimates(found.measurement[0], errors, settings),
            items=items,
            waves=panel.waves,
            structure=path.options,
            estimates=found,
            wave_entropies=estimates.entropies(model)[1],
            staying=paths.staying(chain, errors),
            paths=paths.commonest_paths(chain, errors),
            by_wave=self.by_wave,
            structures=compared.fits,
            structure_tests=compared.tests,
            trait_gain=compared.trait_gain,
            wave_means=compared.wave_means,
            moves=None,
            attrition=self._attrition(),
            means_and_sds=np.array(
                [measurement.continuous_scale.centre, measurement.continuous_scale.spread]
            ),
            rows=list(found.parameters(measurement, panel.waves)),
        )
        return record, [
            *findings,
            *compared.findings,
            *self._skipped(k, names),
            *_weaknesses(record),
        ]

    def _skipped(self, k: int, items: Sequence[str]) -> list[Finding]:
        """Over all waves that people answered, since a missed one says nothing of any item."""
        panel, classes = self.panel, self.enumeration.classification(k)
        gaps = np.isnan(panel.rows.y).reshape(*panel.answered.shape, -1)[panel.answered]
        members = classes.posteriors.T * classes.weights
        measurement = self.enumeration.path.measurement.renamed(items)
        return measurement.skipped(members @ ~gaps, members @ gaps)

    def _attrition(self) -> Attrition:
        wave, used = self.panel.wave(0), self.panel.used
        sources = self.prepared.spread_variables or wave.names
        baseline = [
            Variable(
                name, values, self.prepared.level_labels(source, wave.levels.get(name, ())) or None
            )
            for name, source, values in zip(wave.names, sources, wave.values[used].T, strict=True)
        ]
        baseline += [self.background[name] for name in self.roles["predictors"]]
        return attrition_of(self.panel.answered, baseline, self.enumeration.design)

    def _relate(
        self, k: int, settings: TransitionSettings
    ) -> tuple[MovePredictors | None, Relations, list[Finding]]:
        """A trait ties one wave's wrong assignments to the next's, which rules out three steps."""
        if not self.background or k == 1:
            return None, Relations(), [Finding("one-profile")] if self.background else []
        enumeration, findings, moves, compared = self.enumeration, [], None, []
        enumeration.progress("stage-relations", 0, 1)
        model = enumeration.information(k)
        given = self._by_role(*BACKGROUND)
        assigned = [] if settings.random_intercept else assigned_classes(model)
        if given["predictors"]:
            usable = assigned if all(step.correctable for step in assigned) else []
            moves = move_predictors(model, usable, given["predictors"], settings, findings)
        if given["outcomes"] and not assigned[-1].correctable:
            findings.append(Finding("not-correctable"))
            assigned = []
        last, equal_slopes = self.panel.answered[:, -1], settings.slopes == "equal"
        held = [replace(one, values=one.values[last]) for one in given["covariates"]]
        for outcome in given["outcomes"] if assigned else ():
            y = replace(outcome, values=outcome.values[last])
            if y.levels is not None and not equal_slopes:
                findings.append(Finding("slopes-categorical", {"column": y.name}))
            compared.append(
                outcome_comparison(y, held, assigned[-1].take(last), equal_slopes, findings)
            )
        enumeration.progress("stage-relations", 1, 1)
        return moves, Relations(outcomes=compared), findings


def _weaknesses(record: TransitionRecord) -> list[Finding]:
    """Classes that are small at every wave, and waves whose classes overlap."""
    shares, findings = record.estimates.shares.value.max(axis=0), []
    for c, share in enumerate(shares.tolist() if record.chosen > 1 else (), 1):
        if share < SMALL_SHARE or share * record.n < SMALL_COUNT:
            evidence = {"profile": c, "share": share, "count": round(share * record.n)}
            findings.append(Finding("small-class", evidence))
    if (entropy := float(record.wave_entropies.max())) < solution.LOW_ENTROPY:
        findings.append(Finding("low-entropy", {"entropy": entropy}))
    return findings
