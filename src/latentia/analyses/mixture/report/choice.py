"""The answer in plain words: how many classes, why, and what speaks against it."""

from latentia.analyses.mixture.choice import substantive
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Bullets, fixed, percent

TOO_MANY_PARAMETERS = "too-few-rows", "not-identified"


def answer(view: MixtureView) -> list[Block]:
    say = view.say
    overruled = say("why-user", k=view.k) if view.record.choice.suggested != view.k else None
    blocks: list[Block] = [say.paragraph(_verdict(view), *reasons(view), overruled, *doubts(view))]
    if view.k > 1:
        sizes = zip(view.names, view.chosen.proportions, view.chosen.counts, strict=True)
        lines = [say("answer-class", name=a, share=str(percent(b)), count=c) for a, b, c in sizes]
        blocks += [Bullets(lines)]
    return blocks


def reasons(view: MixtureView) -> list[str]:
    """Why this K was chosen. The sentences also suit a manuscript."""
    say, choice = view.say, view.record.choice
    if known := view.record.known:
        return [say("why-known", column=view.named([known.column]))]
    if len(view.models) == 1:
        return [say("why-only" if len(view.settings.k) == 1 else "why-only-solved")]
    suggested = next(fit for fit in view.models if fit.k == choice.suggested)
    rule = "heldout" if choice.heldout else "bic"
    if choice.passed_over:
        rule = "sizeable" if substantive(suggested.proportions).all() else "smallest"
    about = {"criterion": criterion(view), "bic": fixed(suggested.design_bic)}
    sentences = [say(f"why-{rule}", k=suggested.k, **about)]
    if choice.passed_over:
        sentences.append(say("why-passed-over", ks=say.counts(choice.passed_over), **about))
    return sentences


def doubts(view: MixtureView) -> list[str]:
    """What a reader should know before accepting the choice."""
    say, choice = view.say, view.record.choice
    fitted = [fit.k for fit in view.models]
    sentences = []
    lowest = choice.lowest
    usual = {"AIC": lowest.aic, "BIC": lowest.bic, "aBIC": lowest.sabic}
    dissent = [
        say("doubt-favours", criteria=[name for name in usual if usual[name] == k], k=k)
        for k in sorted(set(usual.values()) - {lowest.design_bic})
    ]
    if dissent:
        code = "doubt-design" if view.is_complex else "doubt-disagree"
        sentences.append(say(code, criteria=dissent))
    if choice.still_falling:
        sentences.append(say("doubt-falling", k=fitted[-1], criterion=criterion(view)))
    too_large = {f.values["k"] for f in view.results.findings if f.code in TOO_MANY_PARAMETERS}
    missing = [k for k in view.settings.k if k not in fitted]
    if unfitted := [k for k in missing if k in too_large]:
        sentences.append(say("doubt-unfitted", ks=say.counts(unfitted)))
    if skipped := [k for k in missing if k not in too_large]:
        sentences.append(say("doubt-skipped", ks=say.counts(skipped)))
    return sentences


def criterion(view: MixtureView) -> str:
    """The name of the BIC that the suggestion follows."""
    return "dBIC" if view.is_complex else "BIC"


def design_note(view: MixtureView) -> str | None:
    effect = view.record.choice.design_effect
    return view.say("design-bic", effect=effect) if view.is_complex else None


def _verdict(view: MixtureView) -> str:
    strays, about = view.record.chosen_strays, {"n": view.n, "k": view.k}
    if view.k == 1:
        unopposed = len(view.models) > 1 and view.record.choice.lowest.design_bic == 1
        return view.say("answer-none" if unopposed else "answer-one", **about)
    if strays:
        large = view.k - len(strays.classes)
        return view.say("answer-strays", large=large, count=strays.count, **about)
    return view.say("answer", **about)
