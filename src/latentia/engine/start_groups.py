"""An E-step on a few starts at a time, so that their posteriors stay in the processor's cache."""

from collections.abc import Callable

from latentia.engine.compute.parallel import in_stretches
from latentia.engine.latent import Expectation
from latentia.engine.protocols import Floats


def add_by_groups(
    total: Expectation,
    sums: Callable[[Floats, Floats], Expectation],
    gate: Floats,
    family: Floats,
    size: int,
    cost: int,
) -> None:
    """Add the ``sums`` of each group of ``size`` starts to the ``total``, on as many threads as
    they are worth. ``cost`` is that of one start."""

    def add(groups: slice) -> None:
        for group in range(groups.start, groups.stop):
            starts = slice(group * size, (group + 1) * size)
            for whole, part in zip(total, sums(gate[starts], family[starts]), strict=True):
                whole[starts] += part

    in_stretches(add, -(-len(family) // size), size * cost)
