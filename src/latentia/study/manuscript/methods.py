"""Who took part and what was measured, as every manuscript begins."""

from itertools import groupby
from math import isfinite

from latentia.data.codebook.coding import value_labels
from latentia.data.io.cells import as_text
from latentia.document.blocks import bounded
from latentia.document.cells import stated
from latentia.study.manuscript.draft import Advice, Section, Sentences
from latentia.study.records import CodedVariable, Exclusion, ScaleDescription
from latentia.study.report.sample import harman_sentence, sample_sentences, score_sentences
from latentia.study.report.variables import may_be_codes
from latentia.study.report.view import View

MOST_NAMED = 4


def participants(view: View) -> Sentences:
    say, rules = view.say, view.results.analysed.exclusions
    typed = any(isinstance(rule, Exclusion) for rule in rules)
    return [
        *sample_sentences(view),
        Advice(say("advice-participants")),
        Advice(say("advice-rules")) if typed else None,
    ]


def measures(view: View) -> Sentences:
    """The scales, and then how the other variables' answers were scored."""
    say, description = view.say, view.record.description
    scales = description.scales if description else ()
    in_scales = {item for described in scales for item in described.scale.items}
    others = [v for v in view.results.analysed.codebook if v.name not in in_scales]
    sentences: Sentences = [part for scale in scales for part in _scale(view, scale)]
    if scales:
        sentences.append(say("methods-scales"))
    sentences += score_sentences(view)
    scored = [variable for variable in others if variable.treated_as != "categories"]
    for anchors, alike in groupby(scored, lambda variable: _anchors(view, variable)):
        if anchors:
            sentences.append(_scoring(view, [variable.name for variable in alike], anchors))
    if turned := [variable.name for variable in others if variable.entry.reverse]:
        sentences.append(say("methods-reversed", items=view.named(turned)))
    if coded := [variable.name for variable in others if may_be_codes(view, variable)]:
        sentences.append(say("methods-steps", variables=view.named(coded)))
        sentences.append(Advice(say("treated-codes", variables=view.labels(coded))))
    return [*sentences, Advice(say("advice-measures"))]


def method_bias(view: View) -> Section:
    """Chinese journals ask for it at the head of the results."""
    return Section(view.say("heading-method-bias"), [[harman_sentence(view)]])


def _scale(view: View, described: ScaleDescription) -> Sentences:
    say, scale = view.say, described.scale
    items = [v for v in view.results.analysed.codebook if v.name in scale.items]
    anchors = {_anchors(view, item) for item in items}
    turned = {*scale.reverse} ^ {item.name for item in items if item.entry.reverse}
    details = [
        say("scale-rated", anchors=shared)
        if len(anchors) == 1 and (shared := min(anchors))
        else "",
        say("scale-reversed", count=len(turned)) if turned else "",
    ]
    values = {"Cronbach's α": described.alpha, "McDonald's ω": described.omega}
    reliability = [stated(name, bounded(v, 3)) for name, v in values.items() if isfinite(v)]
    return [
        say(
            f"methods-scale-{scale.score}",
            scale=view.label(scale.name),
            count=len(scale.items),
            details=say.prose(*details, separator=""),
            reliability=say.bracketed(*reliability),
        )
    ]


def _anchors(view: View, variable: CodedVariable) -> str:
    """Such as "1 (never) to 5 (always)", if the answers have words."""
    labels = value_labels(variable.entry) if variable.entry.is_scored else {}
    scored = sorted(pair for pair in labels.items() if isinstance(pair[0], float))
    if len(scored) < 2 or variable.entry.bands:
        return ""
    (low, first), *_, (high, last) = scored
    return view.say("anchors", low=as_text(low), first=first, high=as_text(high), last=last)


def _scoring(view: View, names: list[str], anchors: str) -> str:
    if len(names) > MOST_NAMED or (names[1:] and view.are_long(names)):
        return view.say("methods-rated-items", count=len(names), anchors=anchors)
    return view.say("methods-rated", variables=view.named(names), anchors=anchors)
