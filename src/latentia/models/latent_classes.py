"""Latent class analysis."""

from collections.abc import Sequence
from typing import Any

from latentia.models.latent_profiles import LatentProfiles


class LatentClasses(LatentProfiles):
    """A mixture of categorical indicators that are independent within classes."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_starts: int = 100,
        keep_codes: Sequence[float] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.n_starts = n_starts
        self.keep_codes = keep_codes
        self.random_state = random_state

    variances, covariances = "equal", "zero"

    @property
    def categorical(self) -> Sequence[int]:
        return range(getattr(self, "n_features_in_", 1))
