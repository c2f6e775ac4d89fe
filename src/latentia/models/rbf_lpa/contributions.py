"""Each predictor's contribution to a person's profile probabilities."""

from functools import partial

import numpy as np

from latentia.engine.protocols import Floats
from latentia.inference.shapley import ShapleyValues
from latentia.models.rbf_lpa.background import Background, priors_of_kept
from latentia.models.rbf_lpa.trained import TrainedRBFLPA


class Contributions:
    """Shapley values of the gate. A category is one player, and a gap a value like any other."""

    def __init__(self, trained: TrainedRBFLPA, background: Background) -> None:
        self.background, self.names, self._kept = background, trained.coding.names, trained.kept
        self._places = [self.names.index(trained.coding.coded[i].name) for i in trained.kept]
        self._values = ShapleyValues(partial(priors_of_kept, trained), *background)
        self.base, self.exact, self.cost = self._values.base, self._values.exact, self._values.cost

    def __call__(self, x: Floats) -> Floats:
        """Of coded rows, with shape (people, profiles, predictors in the order of ``names``)."""
        values = np.zeros((len(x), len(self.base), len(self.names)))
        values[..., self._places] = self._values(x[:, self._kept]).swapaxes(1, 2)
        return values
