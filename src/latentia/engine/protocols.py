"""What the engine asks of the two halves of a mixture, p(y | x) = Σₖ gateₖ(x) · familyₖ(y).

Gates and families are stateless and know arrays alone. Their parameters are immutable values whose
arrays all have the leading axes (starts, components); a single fit is a batch of one start.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # float32 while starts race, float64 for everything that is reported
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]


class Pass(NamedTuple):
    """A forward pass over one block of rows, and the way back.

    Attributes
    ----------
    log_density
        Shape (starts, components, rows), or broadcastable to it for a gate. The engine overwrites
        a family's array.
    statistics
        Maps weighted posteriors of that shape to sums over the rows, so blocks combine by addition.
    """

    log_density: Floats
    statistics: Callable[[Floats], Floats]


class Part(Protocol):
    """A gate, or the part of a family that every routine needs."""

    @property
    def n_components(self) -> int: ...

    @property
    def n_parameters(self) -> int: ...

    def prepare(self, rows: Floats, /) -> Any:
        """Build features, in the precision of ``rows``, from one block. NaN is a missing value."""
        ...

    def pack(self, params: Any, /) -> Floats:
        """Return the free parameters, shape (starts, n_parameters)."""
        ...

    def unpack(self, theta: Floats, /) -> Any:
        """Invert `pack`."""
        ...

    def natural(self, params: Any, /) -> Floats:
        """Work out, once for all blocks, the coefficients that `forward` multiplies features by."""
        ...

    def forward(self, natural: Floats, features: Any, /) -> Pass:
        """Evaluate log p(row | component), or for a gate log p(component | row)."""
        ...

    def score(self, params: Any, statistics: Floats, /) -> Floats:
        """Differentiate the posterior-weighted log-density by the packed parameters.

        By Fisher's identity this is also the gradient of the mixture's log-likelihood. One start's
        parameters may come with a whole batch of statistics.
        """
        ...


class Improvable(Part, Protocol):
    """A part that EM can fit."""

    def neutral(self) -> Any:
        """One start's worth of valid parameters, alike in all components."""
        ...

    def improve(self, params: Any, statistics: Floats, /) -> Any:
        """The M-step. It need only raise the expected log-likelihood, not maximise it."""
        ...


class Family(Improvable, Protocol):
    """How the indicators are distributed inside each component.

    Four further members are optional, and only make a family faster:

    matrix(features)
        Gives the compiled E-step, if the log-density is ``natural @ matrix``. It returns None for
        features where that does not hold.
    common
        Marks the features whose coefficients are alike in all components, and of whose statistics
        `improve` and `score` need only the total over the components.
    feature_set
        Is equal in families that have the same features, which are then built once.
    steps
        Gives the whole EM step in compiled code: see `families.kernels`. A subclass that packs or
        improves in another way must replace it, or set it to None.
    """

    def valid(self, params: Any, /) -> Booleans:
        """Which starts have not collapsed. The others are discarded at once."""
        ...

    def spurious(self, params: Any, sizes: Floats, /) -> Booleans:
        """Which converged starts owe their likelihood to a spike, given the components' sizes."""
        ...

    def pinned(self, params: Any, /) -> Booleans:
        """Which of one start's packed parameters lie on a boundary, with no standard error."""
        ...

    def sample(self, params: Any, components: Integers, rng: np.random.Generator, /) -> Floats:
        """Draw one row from each of ``components``, under the first start's parameters."""
        ...


class Step(NamedTuple):
    theta: Floats  # after the step
    valid: Booleans  # of the parameters after the step
    loglik: Floats  # before the step
    sizes: Floats  # of the components


class Stepper(Protocol):
    """A model on its samples, as the EM loop sees it."""

    def unpack(self, theta: Floats, /) -> Any: ...

    def valid(self, params: Any, /) -> Booleans: ...

    def step(self, theta: Floats, params: Any, source: Integers, /) -> Step:
        """One EM step for each start, on the sample that ``source`` names."""
        ...
