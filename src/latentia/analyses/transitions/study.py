"""A whole study of transitions, from the table to the results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from latentia.analyses.mixture import solution, steps
from latentia.analyses.mixture.base import LatentClassStudy
from latentia.analyses.mixture.choice import SMALL_COUNT, SMALL_SHARE
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.outcomes import outcome_comparison
from latentia.analyses.mixture.relations.results import Relations
from latentia.analyses.mixture.relations.study import BACKGROUND
from latentia.analyses.mixture.report.interim import InterimTable
from latentia.analyses.mixture.results import ClassEstimates, ClassificationQuality, TestedFit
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
from latentia.analyses.transitions.results import MovePredictors, TransitionRecord, WaveFits
from latentia.analyses.transitions.scoring import add_classes, score_waves
from latentia.analyses.transitions.settings import TransitionSettings
from latentia.analyses.transitions.structures import compare_structures
from latentia.analyses.waves.attrition import Attrition, attrition_of
from latentia.analyses.waves.layout import refuse_types, take_visits
from latentia.data.limits import MOST_PANEL_WAVES
from latentia.document.blocks import Block, Document
from latentia.engine.compute.parallel import one_thread
from latentia.inference.uncertainty import Resampled
from latentia.messages import Finding, SettingsError, speaking_of
from latentia.models.longitudinal.transitions import estimates
from latentia.models.longitudinal.transitions.latent_transitions import LatentTransitions
from latentia.models.longitudinal.transitions.regression import assigned_classes
from latentia.study.description import describe_sample
from latentia.study.results import Progress, Results, silent
from latentia.study.roles import resolved
from latentia.study.scoring import ScoreSheet

MOST_DESCRIBED = 60  # columns of scores


class TransitionStudy(LatentClassStudy[TransitionSettings]):
    view = TransitionView
    document = staticmethod(transitions_document)
    summary = staticmethod(transitions_summary)
    manuscript = staticmethod(transitions_draft)
    model_document = staticmethod(model_document)
    score = staticmethod(score_waves)

    @classmethod
    def closer_look(cls, view: TransitionView, report: Document) -> Sequence[Block]:
        return [report.figures["classes"]]

    def search(self, progress: Progress) -> None:
        self._assessed: dict[int, tuple[TransitionRecord, list[Finding]]] = {}
        self._related: dict[tuple, tuple[MovePredictors | None, Relations, list[Finding]]] = {}
        with speaking_of("transitions"), one_thread():
            self._check()
            assert self.panel.design is not None
            path = self._estimator(1).path_of(self.panel)
            solved = InterimTable(self.settings).solved
            task = path, self.panel.design, self.settings.k, progress
            self.enumeration = ChainEnumeration(*task, solved=solved)
            stage = partial(progress, "stage-waves")
            self.by_wave: list[WaveFits] = list(
                self.enumeration.by_wave(self.settings.k, self.settings.blrt, stage)
            )
            self.enumeration.progress = silent

    def results(self, settings: TransitionSettings, progress: Progress) -> Results:
        self.enumeration.progress = progress
        try:
            with speaking_of("transitions"), one_thread():
                return self._results(settings)
        finally:
            self.enumeration.progress = silent  # a study outlives the display of its progress

    def _check(self) -> None:
        """Everything before any fit, so that a refusal comes at once."""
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

    @cached_property
    def _table(self) -> list[TestedFit]:
        return self.enumeration.table()

    def _results(self, settings: TransitionSettings) -> Results:
        enumeration, prepared, panel = self.enumeration, self.draft(settings), self.panel
        path, choice = enumeration.path, enumeration.choice(settings.chosen)
        k = steps.chosen_k(settings, choice)
        if k not in self._assessed:
            self._assessed[k] = self._assess(k, settings)
        if (key := (k, settings.reference)) not in self._related:
            self._related[key] = self._relate(k, settings)
        (record, findings), (moves, relations, doubts) = self._assessed[k], self._related[key]
        names = steps.class_names(
            settings.classes, record.outputs, path.measurement, record.chosen_fit.means
        )
        record = replace(record, choice=choice, class_names=names, moves=moves, relations=relations)

        model = self._estimator(k).adopt(path)
        model.follow_recipe(prepared.recipe(class_names=names))
        prepared.findings = [finding.about("transitions") for finding in (*findings, *doubts)]
        sheet, used = ScoreSheet(prepared.original, prepared.added, prepared.visits), panel.used
        answered = np.zeros((len(used), len(panel.waves)), dtype=bool)
        posteriors, fit = np.zeros((*answered.shape, k)), path.solution(k)
        answered[used] = panel.answered
        posteriors[used] = fit.mixture.posteriors(fit.theta, panel.rows)[0]
        add_classes(sheet, posteriors, answered, names, settings.lang)
        prepared.settings = settings.model_copy(update={"classes": steps.anchors(record)})
        variables = pd.DataFrame(panel.values[used], columns=self.roles["indicators"])
        kept = {"model": model, "scores": sheet.table(), "variables": variables}
        kept["whole"] = [name for name, one in self.background.items() if one.is_whole]
        return prepared.results(record, self.roles, panel.values, used, **kept)

    def _assess(
        self, k: int, settings: TransitionSettings
    ) -> tuple[TransitionRecord, list[Finding]]:
        """All about the solution for one K that depends on neither names nor a reference class."""
        enumeration, path, panel = self.enumeration, self.enumeration.path, self.panel
        findings = [*self.findings, *enumeration.findings, *path.boundaries(k)]
        model, measurement = enumeration.information(k), path.measurement
        chain, errors = model.mixture, solution.uncertainty_of(enumeration, k, settings, findings)
        chances = estimates.chance_estimate(errors, partial(estimates.mean_chances, chain))
        found = estimates.transition_estimates(
            measurement, chain, chances, errors, model.observed, findings
        )
        found = found.without_empty_origins(enumeration.design.n, path.options.moves)
        compared = compare_structures(
            enumeration, k, partial(enumeration.progress, "stage-comparisons")
        )
        items = described_items(self.prepared, panel, bool(settings.treat_as))
        names, classes = [item.name for item in items], enumeration.classification(k)
        drawn = errors if isinstance(errors, Resampled) else None
        se = ("bootstrap", len(drawn.draws)) if drawn else (settings.se, None)
        fit = next(fit for fit in self._table if fit.k == k)
        record = TransitionRecord(
            n=round(enumeration.design.n),
            description=self.description,
            chosen=k,
            models=self._table,
            indicators=names,
            outputs=measurement.renamed(names).outputs,
            choice=enumeration.choice(None),
            class_names=[],
            strays=None,
            classification=ClassificationQuality.of(classes, fit.counts),
            solution=ClassEstimates(*se, *found.measurement[0]),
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
        return record, [*findings, *compared.findings, *_weaknesses(record)]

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
        given = {role: [self.background[name] for name in self.roles[role]] for role in BACKGROUND}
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
