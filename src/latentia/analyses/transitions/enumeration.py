"""How many classes? For all waves together, and for each on its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from latentia.analyses.mixture.enumeration import ClassEnumeration, ProfileEnumeration
from latentia.analyses.transitions.results import WaveFits
from latentia.engine.protocols import Floats
from latentia.inference.classification import Classification
from latentia.inference.criteria import Criteria, summed_criteria
from latentia.messages import FitError
from latentia.models.longitudinal.transitions.path import TransitionPath
from latentia.models.mixture.profile_path import ProfilePath


class ChainEnumeration(ClassEnumeration[TransitionPath]):
    def means(self, k: int) -> Floats:
        return self.path.wave_means(k).mean(axis=0)

    def classification(self, k: int) -> Classification:
        """Of each person at each wave that they answered."""
        model, answered = self.information(k), self.path.data.answered
        posteriors = model.mixture.posteriors(model.theta, model.sample)[0]
        return Classification(posteriors[answered], model.sample.weights[answered.nonzero()[0]])

    def by_wave(
        self, ks: Sequence[int], draws: int, progress: Callable[[int, int], None]
    ) -> Iterator[WaveFits]:
        """For the waves whose own items identify more than one class."""
        path, panel = self.path, self.path.data
        for t, answered in enumerate(panel.answered.T):
            progress(t, len(panel.waves))
            design, wave = self.design.take(answered), panel.wave(t)
            weights = np.zeros(len(wave.weights))
            weights[wave.used] = design.weights
            wave = replace(wave, weights=weights, design=design)
            own = ProfilePath(wave, path.measurement.structure, path.effort.random, path.seed)
            with suppress(FitError):
                if (found := ProfileEnumeration(own, design, ks, draws=draws)).ks != [1]:
                    suggested = found.choice(None).suggested
                    yield WaveFits(t + 1, round(design.n), suggested, found.table)
        progress(len(panel.waves), len(panel.waves))

    def _criteria(self, k: int) -> Criteria:
        model = self.information(k)
        paths = model.sample.weights @ model.mixture.path_entropies(model.theta, model.sample)
        count = k**model.mixture.n_waves
        return summed_criteria(self.loglik(k), self.n_parameters(k), self.design.n, count, paths)

    @property
    def _classified(self) -> Floats:
        return self.design.frequency[self.path.data.answered.nonzero()[0]]
