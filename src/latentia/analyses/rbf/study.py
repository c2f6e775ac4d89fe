"""A whole RBF study, from the table to the results."""

import numpy as np
import pandas as pd

from latentia.analyses.rbf.partial_dependence import partial_dependence, summarise_network
from latentia.analyses.rbf.performance import group_means, performance
from latentia.analyses.rbf.report import rbf_document, rbf_model_document, rbf_summary
from latentia.analyses.rbf.report.manuscript import rbf_draft
from latentia.analyses.rbf.results import CategoryCounts, RBFRecord
from latentia.analyses.rbf.scoring import add_predictions, predictions
from latentia.analyses.rbf.settings import RBFSettings
from latentia.analyses.rbf.task import Task, task_of
from latentia.analyses.rbf.validation import Validation, cross_validate
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Booleans, Floats
from latentia.messages.context import Progress
from latentia.models.rbf.base import RBFEstimator
from latentia.study.base import Study
from latentia.study.description import describe_sample
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.roles import resolved
from latentia.study.scoring import ScoreSheet

ROLES = "inputs", "target"


class RBFStudy(Study[RBFSettings]):
    document = staticmethod(rbf_document)
    manuscript = staticmethod(rbf_draft)
    summary = staticmethod(rbf_summary)
    model_document = staticmethod(rbf_model_document)

    def search(self, progress: Progress) -> None:
        """Fit to everybody, then cross-validate the same procedure."""
        prepared, settings = self.prepared, self.settings
        roles = resolved(prepared, ROLES, clashes=[ROLES])
        task, used = task_of(prepared, roles, settings)
        design, inputs = task.design, roles["inputs"]

        with one_thread():
            numeric = [name for name in (*roles["target"], *inputs) if name not in task.nominal]
            described = numeric or prepared.scales
            description = describe_sample(prepared, numeric, used, design) if described else None
            model, validation = cross_validate(task, progress)
            x = model.inputs_.encode(task.columns)[0]
            heldout = performance(validation, bool(task.classes))
            ranked, curves = [inputs[i] for i in heldout.ranked], []
            if len(inputs) > 2:  # or the surface shows everything
                curves = partial_dependence(model, x, design.weights, ranked, settings.seed)

        levels = {
            name: dict(zip(codes, prepared.level_labels(name, codes), strict=True))
            for name, codes in ((p.name, p.levels) for p in model.inputs_.coding.nominal)
        }
        model.recipe_ = prepared.recipe(class_names=task.classes, levels=levels)
        # The verdict of cross-validation replaces the learner's own rough doubt.
        doubts = [finding for finding in model.findings_ if finding.code != "rbf-poor-fit"]
        findings = *prepared.findings, *doubts, *model.disclosures()
        prepared.findings = [finding.about("rbf") for finding in findings]
        self.record = RBFRecord(
            n=round(design.n),
            chosen=model.n_units_,
            inputs=inputs,
            targets=roles["target"],
            class_names=task.classes or [],
            levels=levels,
            categories=_categories(task, model, levels),
            models=(summarise_network(model),),
            validation=heldout,
            curves=curves,
            observed=_observed(task, validation),
            description=description,
        )
        self.model, self.scores = model, _scores(prepared, model, validation, used)
        self.roles, self.used = roles, used
        self.variables = pd.concat([task.inputs, task.targets], axis=1)

    def results(self, settings: RBFSettings, progress: Progress) -> Results:
        gaps = np.where(self.prepared.table[self.roles["inputs"]].isna(), np.nan, 0)
        kept = {"model": self.model, "scores": self.scores, "variables": self.variables}
        return self.draft(settings).results(self.record, self.roles, gaps, self.used, **kept)


def _categories(
    task: Task, model: RBFEstimator, levels: dict[str, dict[str, str]]
) -> list[CategoryCounts]:
    def counted(name: str, labels: list[str], codes: Floats) -> CategoryCounts:
        counts = [round(task.design.frequency @ (codes == i)) for i in range(len(labels))]
        totals = task.design.weights @ (codes[:, None] == np.arange(len(labels)))
        return CategoryCounts(name, labels, counts, totals / totals.sum())

    coding = model.inputs_.coding
    coded = zip(coding.coded, coding.encode(task.columns)[0].T, strict=True)
    inputs = [counted(p.name, [*levels[p.name].values()], x) for p, x in coded if p.name in levels]
    if not task.classes:
        return inputs
    return [counted(model.targets_[0], task.classes, task.y.argmax(axis=1)), *inputs]


def _observed(task: Task, validation: Validation) -> Floats | None:
    """With a single numeric input, the targets' means in groups along it."""
    if len(task.columns) > 1 or task.columns[0].name in task.nominal:
        return None
    values = task.columns[0].values[validation.row]
    return group_means(values, validation.y, validation.design.weights, 60)


def _scores(
    prepared: Prepared, model: RBFEstimator, validation: Validation, used: Booleans
) -> pd.DataFrame:
    """Rows without a target are predicted too. Held-out predictions exist for the others."""
    inputs = prepared.table[model.inputs_.coding.names]
    predicted, doubts = predictions(model, inputs, prepared.settings.keep)
    prepared.findings += doubts
    held_out = np.full_like(predicted, np.nan)
    held_out[used] = pd.DataFrame(validation.predicted["network"]).groupby(validation.row).mean()
    sheet = ScoreSheet(prepared.original, prepared.added)
    add_predictions(sheet, model, predicted, "predicted")
    add_predictions(sheet, model, held_out, "heldout")
    return sheet.table()
