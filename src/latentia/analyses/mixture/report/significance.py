"""How tests, and the comparisons that follow them, are written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isfinite

from latentia.analyses.mixture.relations.results import PairwiseTest
from latentia.document.blocks import UNDEFINED, Cell, Compound, Number, fixed, p_value
from latentia.document.cells import ALPHA, marked, p_in_text
from latentia.inference.three_step.uncorrected import PairwiseOrder
from latentia.inference.uncertainty import Test
from latentia.study.report.view import Words

CHANGED = "†"
TEST_HEADERS = "χ²/F", "df", "P"


def marked_p(p: float, changed: bool | None) -> Number:
    """A p value, marked if correcting for classification error changes its conclusion."""
    return marked(p_value(p), CHANGED if changed else "")


def cells_of_test(test: Test, changed: bool | None = None) -> list[Cell]:
    """The cells under `TEST_HEADERS`. An F shows in its two degrees of freedom."""
    p = marked_p(test.p, changed)
    if test.method == "fisher":
        return ["Fisher", None, p]
    if not isfinite(test.p):
        return [None] * 3
    if not test.f_df:
        return [fixed(test.chi_square), int(test.df), p]
    return [fixed(test.f), _f_df(test.f_df), p]


def statistic_with_df(test: Test) -> Compound | None:
    """Such as ``F(2, 41.3) = 3.20``. An exact test has none."""
    if test.f_df:
        parts = "F", _f_df(test.f_df), fixed(test.f)
    elif isfinite(test.chi_square):
        parts = "χ²", test.df, fixed(test.chi_square)
    else:
        return None
    return Compound("{}({}) = {}", parts, ("kind", "df", ""))


def in_text(say: Words, test: Test) -> str:
    statistic = statistic_with_df(test)
    return say.figures(format(statistic) if statistic else say("exact-test"), p_in_text(test.p))


def _f_df(both: tuple[float, float]) -> Compound:
    rounded = (f"{round(df, 2 if df < 10 else 1 if df < 100 else 0):.10g}" for df in both)
    decimals = (len(text.partition(".")[2]) for text in rounded)
    return Compound("{}, {}", tuple(map(fixed, both, decimals)), ("", "denominator"))


def ordering(pairs: Sequence[PairwiseTest | PairwiseOrder]) -> str:
    """The significant differences, as ``1>2,3`` if they form one chain and otherwise one by one."""
    above: dict[int, set[int]] = defaultdict(set)
    unordered: dict[int, set[int]] = defaultdict(set)
    for pair in (pair for pair in pairs if pair.p < ALPHA):
        first, second = pair.classes[::-1] if pair.direction < 0 else pair.classes
        (above if pair.direction else unordered)[first].add(second)

    # Classes that exceed the same others form a tier.
    tiers: dict[frozenset[int], set[int]] = defaultdict(set)
    for number in set(above).union(*above.values()):
        tiers[frozenset(above.get(number, ()))].add(number)
    lower = sorted(tiers, key=len, reverse=True)

    def listed(numbers: Iterable[int]) -> str:
        return ",".join(map(str, sorted(numbers)))

    if all(
        tier == set().union(*map(tiers.__getitem__, lower[i + 1 :])) for i, tier in enumerate(lower)
    ):
        parts = [">".join(listed(tiers[tier]) for tier in lower)]
    else:
        parts = [f"{listed(tiers[tier])}>{listed(tier)}" for tier in lower if tier]
    parts += [f"{first}≠{listed(others)}" for first, others in unordered.items()]
    return "\n".join(filter(None, parts)) or UNDEFINED
