"""Warnings as a paper's limitations. One that a reader must know has a ``limitation`` entry."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from latentia.messages import Finding, typeset
from latentia.messages.catalogue import entry_of
from latentia.study.manuscript.draft import Advice, Sentences
from latentia.study.report.view import View

VARIABLES = "column", "columns", "item", "items", "scale"  # the values that are shown by label


def limitations(view: View, moot: Sequence[str] = ()) -> Sentences:
    """A sentence for each kind, and the warnings themselves as advice on what to do."""
    kinds: dict[str, list[Finding]] = defaultdict(list)
    for finding in view.results.findings:
        if _is_limitation(view, finding, moot):
            kinds[finding.code].append(finding)
    sentences: Sentences = [
        typeset(f"{code}.limitation", view.say.lang, **_gathered(view, findings))
        for code, findings in kinds.items()
    ]
    warned = (view.worded(finding) for findings in kinds.values() for finding in findings)
    return [*dict.fromkeys(sentences), *map(Advice, warned)]


def other_warnings(view: View, moot: Sequence[str] = ()) -> list[str]:
    """Those that concern the author alone."""
    return [view.worded(f) for f in view.results.findings if not _is_limitation(view, f, moot)]


def _is_limitation(view: View, finding: Finding, moot: Sequence[str]) -> bool:
    """A doubt about a solution that was not retained is none. Factor scores have their own k."""
    if finding.code in moot:
        return False
    k = None if "scores" in finding.values else finding.values.get("k")
    is_retained = not isinstance(k, int) or k == getattr(view.record, "chosen", k)
    return is_retained and bool(entry_of(f"{finding.code}.limitation", view.settings.analysis))


def _gathered(view: View, findings: Sequence[Finding]) -> dict[str, Any]:
    """Where the findings differ, and for variables and classes always, a value is a list."""
    gathered: dict[str, Any] = {"noun": view.settings.analysis}
    for key in findings[0].values:
        values = [finding.values[key] for finding in findings]
        members = [m for value in values for m in (value if isinstance(value, list) else [value])]
        if key in VARIABLES:
            gathered[key] = view.named(dict.fromkeys(map(str, members)))
        elif key == "profile":
            gathered[key] = [view.component(c) for c in dict.fromkeys(members)]
        else:
            gathered[key] = values[0] if all(value == values[0] for value in values) else members
    return gathered
