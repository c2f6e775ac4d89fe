"""What a study's RBF-LPA expects of a person with given predictors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latentia.analyses.mixture.report.charts import sketch
from latentia.analyses.mixture.report.view import MixtureView
from latentia.data.arrays import columns_of
from latentia.data.codebook.coding import value_labels
from latentia.data.predictors import Nominal, Numeric
from latentia.document.charts import LineChart
from latentia.document.drawing import draw
from latentia.document.drawing.canvas import Canvas
from latentia.engine.protocols import Floats
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.outlines import Breakdown, Slider
from latentia.study.preparation import level_labels

FAINT = 0.4
BOLD = {"color": "black", "lw": 2.6, "linestyle": "-", "marker": "o", "markerfacecolor": "black"}


class RBFLPAWhatIf:
    def __init__(self, view: MixtureView, model: RBFLPA) -> None:
        self.view, self.model = view, model
        self.sliders: Sequence[Slider] = list(map(self._slider, model.network_.coding.predictors))

    def prediction(
        self, values: Mapping[str, Any], name: str
    ) -> tuple[Sequence[tuple[str, float]], Canvas]:
        """Predictors without a value are as usual."""
        trained, x = self.model.network_, self._coded(values)
        figure = self._figure(name, trained.expected(x))
        return list(zip(self.view.names, trained.priors(x)[0], strict=True)), figure

    def breakdown(self, values: Mapping[str, Any]) -> Breakdown:
        explainer = self.model.explainer()
        parts = zip(explainer.names, explainer(self._coded(values))[0].T.tolist(), strict=True)
        kept = [(self.view.label(name), part) for name, part in parts if name in self.model.kept_]
        return Breakdown(explainer.base.tolist(), kept)

    def _coded(self, values: Mapping[str, Any]) -> Floats:
        person = {}
        for slider in self.sliders:
            value = values.get(slider.name, slider.usual)
            person[slider.name] = [value if slider.levels else float(value)]
        return self.model.network_.coding.encode(columns_of(pd.DataFrame(person)))[0]

    def _figure(self, name: str, expected: Floats) -> Canvas:
        """The ``expected`` outputs in bold, over RBF-LPA's profiles."""
        view, outputs = self.view, np.vstack([self.model.components_.outputs, expected])
        if not isinstance(chart := sketch(view, [*view.names, name], outputs), LineChart):
            return draw(sketch(view, [name], expected))
        figure = draw(replace(chart, zero_line=False))
        for *profiles, bold in (figure.axes[0].get_lines(), figure.legends[0].get_lines()):
            bold.set(**BOLD)
            for line in profiles:
                line.set_alpha(FAINT)
        return figure

    def _slider(self, predictor: Numeric | Nominal) -> Slider:
        """``usual`` is the mean, or the commonest category."""
        name, model = predictor.name, self.model
        about = name, self.view.label(name), model.direct_effects or name in model.kept_
        if isinstance(predictor, Numeric):
            decimals = 1 - math.floor(math.log10(predictor.high - predictor.low))
            decimals = 0 if name in self.view.results.whole else decimals
            unit, usual = 10**decimals, round(predictor.mean, decimals)
            low = round(math.floor(predictor.low * unit) / unit, decimals)
            high = round(math.ceil(predictor.high * unit) / unit, decimals)
            return Slider(*about, usual, None, low, high, 10**-decimals)
        entries = {
            variable.name: variable.entry for variable in self.view.results.analysed.codebook
        }
        labels = level_labels(
            value_labels(entries[name]) if name in entries else {}, predictor.levels
        )
        levels = dict(zip(predictor.levels, labels, strict=True))
        return Slider(*about, predictor.levels[np.argmax(predictor.shares)], levels)
