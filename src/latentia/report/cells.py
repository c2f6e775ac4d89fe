"""How estimates, tests and comparisons are written."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from latentia.messages.italics import symbols
from latentia.report.document import UNDEFINED, Cell, Number, fixed, p_value

ALPHA = 0.05
CHANGED = "†"
TEST_HEADERS = "χ²/F", "df", "P"

Format = Callable[[float | None], Number]


def suited(scale: float | None, usual: int = 2) -> Format:
    """Write numbers with the usual decimals, or with enough to show two digits of ``scale``."""
    magnitude = math.floor(math.log10(abs(scale))) if scale else 0
    if not -7 <= magnitude <= 7:
        return scientific
    return lambda value: fixed(value, 0 if magnitude >= 3 else max(usual, 1 - magnitude))


def suited_to_errors(
    values: Iterable[float | None], errors: Iterable[float | None], usual: int = 2
) -> Format:
    """Write estimates so that none of their standard errors rounds to zero."""
    largest = max((abs(value) for value in values if value), default=None)
    return suited(min((10 * error for error in errors if error), default=largest), usual)


def scientific(value: float | None) -> Number:
    return fixed(None) if value is None else Number(value, f"{value:.2e}")


def with_errors(
    values: Sequence[float | None], errors: Sequence[float | None], usual: int = 2
) -> list[str]:
    """Cells such as ``3.21 (0.04)``, all with the same decimals."""
    show = suited_to_errors(values, errors, usual)
    return [
        UNDEFINED if value is None else f"{show(value)} ({show(error)})"
        for value, error in zip(values, errors, strict=True)
    ]


def count_and_share(count: int, total: int) -> str:
    """The cell under a heading of n (%)."""
    return f"{count} ({100 * count / total:.1f})" if total else UNDEFINED


def headers(*own: str) -> list[str]:
    """Column headings that are alike in every language, with their symbols in italics."""
    return [symbols(text) for text in own]


def column(matrix: Sequence[Sequence[Any]], index: int) -> list[Any]:
    return [row[index] for row in matrix]


def marked(number: Number, mark: str) -> Number:
    return Number(number.value, number.text + mark)


def marked_p(test: Mapping[str, Any]) -> Number:
    """A p value, marked if correcting for classification error changes its conclusion."""
    return marked(p_value(test["p"]), CHANGED if test.get("changed") else "")


def p_in_text(p: float | None, at_most: bool = False) -> str:
    """Such as ``P = 0.023`` or ``P < 0.001``."""
    text = p_value(p, at_most).text
    return symbols(f"P {text[0]} {text[1:]}" if text[0] in "<≤" else f"P = {text}")


def cells_of_test(test: Mapping[str, Any]) -> list[Cell]:
    """The cells under `TEST_HEADERS`. An F shows in its two degrees of freedom."""
    if test["method"] == "fisher":
        return ["Fisher", None, marked_p(test)]
    if test["p"] is None:
        return [None] * 3
    if not test["f_df"]:
        return [fixed(test["chi_square"]), test["df"], marked_p(test)]
    return [fixed(test["f"]), _f_df(test), marked_p(test)]


def statistic_in_text(test: Mapping[str, Any]) -> str | None:
    """Such as ``F(2, 41.3) = 3.20``. An exact test has none."""
    if test["f_df"]:
        return symbols(f"F({_f_df(test)}) = {fixed(test['f'])}")
    return None if test["chi_square"] is None else f"χ²({test['df']}) = {fixed(test['chi_square'])}"


def _f_df(test: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{round(df, 2 if df < 10 else 1 if df < 100 else 0):.10g}" for df in test["f_df"]
    )


def signed(value: float, decimals: int = 2) -> str:
    """For running text, with a true minus sign, since a line may end after a hyphen."""
    return fixed(value, decimals).text.replace("-", "−")


def significant(test: Mapping[str, Any]) -> bool:
    return test["p"] is not None and test["p"] < ALPHA


def ordering(pairs: Sequence[Mapping[str, Any]]) -> str:
    """The significant differences, as ``1>2,3`` if they form one chain and otherwise one by one."""
    above: dict[int, set[int]] = defaultdict(set)
    unordered: dict[int, set[int]] = defaultdict(set)
    for pair in filter(significant, pairs):
        first, second = pair["classes"][:: -1 if pair["direction"] < 0 else 1]
        (above if pair["direction"] else unordered)[first].add(second)

    # Classes that exceed the same others form a tier.
    tiers: dict[frozenset[int], set[int]] = defaultdict(set)
    for number in set(above).union(*above.values()):
        tiers[frozenset(above.get(number, ()))].add(number)
    lower = sorted(tiers, key=len, reverse=True)

    def listed(numbers: Iterable[int]) -> str:
        return ",".join(map(str, sorted(numbers)))

    if all(
        one == set().union(*map(tiers.__getitem__, lower[i + 1 :])) for i, one in enumerate(lower)
    ):
        parts = [">".join(listed(tiers[one]) for one in lower)]
    else:
        parts = [f"{listed(tiers[one])}>{listed(one)}" for one in lower if one]
    parts += [f"{first}≠{listed(others)}" for first, others in unordered.items()]
    return "\n".join(filter(None, parts)) or UNDEFINED
