"""The variance guard's thresholds.

A Gaussian mixture's likelihood is unbounded: a component that shrinks onto tied scores beats any
real solution. Nothing is clamped or added to prevent that, since both bias good solutions and let
spikes through. Bad starts are discarded instead. A component's *tightness* is its smallest variance
in any direction, as a share of the whole sample's variance in that direction.
"""

COLLAPSED = 1e-6  # any tighter, at any iteration, and the start is discarded
TIGHT = 0.01  # a component may end tighter than this only if enough people support it:
PEOPLE_PER_PARAMETER = 2  # this many for each of its own means, variances and covariances
NOBODY = 1e-2  # people; an item that a component all but skipped keeps its estimates there
