"""A stop ends a run whose result would probably be wrong, unless the user has accepted its code.

What can be accepted has a second wording, ``accepted``, which the report then carries.
"""

from collections.abc import Collection, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from latentia.messages.catalogue import catalogue
from latentia.messages.context import holding
from latentia.messages.findings import Finding, LatentiaError

ACCEPTED = ".accepted"

_accepted: ContextVar[tuple[Collection[str], list[Finding]] | None] = ContextVar(
    "accepted", default=None
)


def acceptable() -> list[str]:
    return sorted(code.removesuffix(ACCEPTED) for code in catalogue() if code.endswith(ACCEPTED))


@contextmanager
def accepting(codes: Collection[str]) -> Generator[list[Finding]]:
    """Go on past ``codes``. What was passed collects in the list, to be reported."""
    try:
        with holding(_accepted, (codes, passed := [])):
            yield passed
    except LatentiaError as refusal:
        refusal.reword(replace(refusal.finding, is_stop=refusal.finding.code in acceptable()))
        raise


def is_accepted(finding: Finding) -> bool:
    codes, passed = _accepted.get() or ((), [])
    if finding.code in codes:
        passed.append(Finding(finding.code + ACCEPTED, finding.values))
    return finding.code in codes


def stop(refusal: LatentiaError) -> None:
    """Raise it, unless the user has accepted its code."""
    if not is_accepted(refusal.finding):
        raise refusal


def recorded(codes: Collection[str], passed: list[Finding]) -> list[Finding]:
    """What was passed, once for each column, and the codes that met nothing."""
    met = {finding.code.removesuffix(ACCEPTED) for finding in passed}
    first: dict[tuple[str, str], Finding] = {}
    for finding in passed:  # the first check of a column sees all its rows, a later one a fold
        first.setdefault((finding.code, finding.values["column"]), finding)
    unused = [code for code in dict.fromkeys(codes) if code not in met]
    return [*first.values(), *(Finding("accept-unused", {"code": code}) for code in unused)]
