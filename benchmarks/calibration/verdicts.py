"""What a simulated study hands to the calibration table."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import numpy as np


class Verdict(NamedTuple):
    """One result of one simulated study. A ``value`` of None or NaN was withheld.

    For "size" it is the p of a true null, and for "power" that of a false one. For "coverage" it
    is whether a 95% interval holds the truth, and for "rate" whether the named thing happened.
    """

    name: str
    kind: Literal["size", "power", "coverage", "rate"]
    value: float | None


class Cell(NamedTuple):
    """A condition and its number of samples. ``run`` simulates and analyses one of them."""

    condition: str
    samples: int
    run: Callable[[np.random.Generator], Iterable[Verdict]]
