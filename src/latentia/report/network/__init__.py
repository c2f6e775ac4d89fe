"""RBF-LPA's part of a report, made from the plain results alone.

Where the results hold no network there is nothing to say, and every function returns nothing.
"""

from collections.abc import Mapping
from typing import Any

from latentia.messages import Language
from latentia.report.document import Block, Heading, Notice, Paragraph
from latentia.report.network import comparison, explanation
from latentia.report.network.subject import Subject

__all__ = ["network_blocks", "network_methods", "network_summary"]


def network_blocks(results: Mapping[str, Any], lang: Language) -> list[Block]:
    """The whole section: what was fitted, whether it was worth it, and what it has learned."""
    if not results.get("network"):
        return []
    subject = Subject(results, lang)
    return [
        Heading(subject.say("heading")),
        Paragraph(subject.join(subject.say("idea"), *_fitted(subject))),
        explanation.diagram(subject),
        Heading(subject.say("heading-comparison"), 2),
        *comparison.blocks(subject),
        Heading(subject.say("heading-explanation"), 2),
        *explanation.blocks(subject),
        Heading(subject.say("heading-drift"), 2),
        *explanation.drift(subject),
    ]


def network_summary(results: Mapping[str, Any], lang: Language) -> list[Block]:
    """A few lines and a narrow table, for the terminal."""
    if not results.get("network"):
        return []
    subject = Subject(results, lang)
    opening = [Heading(subject.say("heading"), 2), Paragraph(subject.join(*_fitted(subject)))]
    if not subject.comparison:
        return [*opening, Notice(subject.say("no-comparison"))]
    verdicts = comparison.nonlinearity(subject), comparison.advice(subject)
    return [*opening, comparison.narrow_table(subject), *map(Paragraph, verdicts)]


def network_methods(results: Mapping[str, Any], lang: Language) -> str:
    """A draft paragraph for the Methods section of a paper."""
    if not results.get("network"):
        return ""
    subject = Subject(results, lang)
    network, say = subject.network, subject.say
    sentences = [
        say("methods-model", predictors=[subject.label(name) for name in network["predictors"]]),
        say("methods-frozen" if network["frozen"] else "methods-joint"),
        say("methods-choice"),
        *_fitted(subject),
    ]
    if subject.comparison:
        sentences.append(say("methods-comparison", folds=subject.comparison["folds"]))
    sentences.append(say("methods-curves"))
    if subject.has_bands:
        sentences.append(say("methods-bands", resamples=network["resamples"]))
    return subject.join(*sentences)


def _fitted(subject: Subject) -> list[str]:
    network, say, total = subject.network, subject.say, len(subject.network["predictors"])
    size = {0: "fitted-linear", 1: "fitted-unit"}.get(network["units"], "fitted-units")
    sentences = [say(size, **network, k=len(subject.profiles))]
    if subject.dropped:
        kept = [subject.label(name) for name in network["kept"]]
        sentences.append(say("fitted-kept", kept=kept, count=len(kept), total=total))
    if network["direct_effects"]:
        sentences.append(say("fitted-direct"))
    return sentences
