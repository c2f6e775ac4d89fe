"""What the paper on trajectories has of its own."""

import numpy as np

from latentia.analyses.mixture.manuscript import mixture_draft
from latentia.analyses.mixture.manuscript.portraits import portraits
from latentia.analyses.mixture.report.choice import criterion
from latentia.analyses.trajectories.view import TrajectoryView
from latentia.analyses.waves.attrition import attrition_sentences
from latentia.document.blocks import bounded, fixed
from latentia.document.cells import p_in_text, stated
from latentia.study.manuscript.draft import Draft, Section, Sentences


def trajectories_draft(view: TrajectoryView) -> Draft:
    own, record, options = view.own, view.record, view.record.structure
    classes = portraits(view, lambda _, c: _course(view, c)) or [[_course(view, 0)]]
    described: Sentences = [own("results-curves")]
    described += [sentence for paragraph in classes for sentence in paragraph]
    if record.outcome == "scores":
        described.append(own("results-variances"))
    if fit := record.curve_fit:
        figures = view.say.figures(
            stated(f"χ²({fit.df})", fixed(fit.chi_square)),
            p_in_text(fit.p),
            *(stated(name, bounded(v, 3)) for name, v in (("CFI", fit.cfi), ("RMSEA", fit.rmsea))),
        )
        described.append(own("results-curve-fit", figures=figures))
    compared = own("methods-compared", criterion=criterion(view)) if record.structures else None
    draft = Draft(
        own("paper-title"),
        [[timing(view), own(f"methods-{record.outcome}"), compared], []],
        [Section(own("heading-portraits"), [described])],
        ["trajectories", "growth"],
        limitations=[
            own("limitation-classes") if view.k > 1 else None,
            own("limitation-lcga")
            if view.k > 1 and options.random_effects == "none" and not _tried_effects(view)
            else None,
            view.say("waves-limitation") if record.attrition.is_selective else None,
        ],
    )
    structure = [retained(view), own("results-structures") if record.structures else None]
    follow_up = attrition_sentences(view, record.attrition)
    follow_up = (
        follow_up if record.own_times is None else [own("results-own-times"), *follow_up[1:]]
    )
    return mixture_draft(
        view,
        draft,
        Section(own("heading-model"), [follow_up, structure]),
    )


def timing(view: TrajectoryView) -> str:
    own, shape = view.own, view.shape
    times, knots = ([f"{time:.10g}" for time in given] for given in (shape.times, shape.knots))
    is_given = getattr(view.settings, "times", None) or len(set(np.diff(shape.times))) > 1
    code = (
        "times-own"
        if view.record.own_times is not None
        else "times-given"
        if is_given
        else "times-equal"
    )
    return own.prose(own(code, times=times), own("knots", knots=knots) if knots else None)


def retained(view: TrajectoryView) -> str:
    own, options = view.own, view.record.structure
    compared = view.record.structures
    k = compared[0].k if compared else view.k
    about = {"model": view.model_name(options, k), "criterion": criterion(view), "k": k}
    is_beaten = any(fit.k > k and fit.bic < compared[0].bic for fit in compared)
    code = "simplest" if is_beaten else "retained" if compared else "stated"
    model = own(code, **about)
    if view.record.outcome != "scores":
        return model
    sharing = options.variances if view.k > 1 else "single"
    has_effects = view.k > 1 and options.random_effects != "none"
    effects = own(f"growth-variances-{options.growth_variances}") if has_effects else None
    return own.prose(model, own(f"residuals-{options.residuals}-{sharing}"), effects)


def _tried_effects(view: TrajectoryView) -> bool:
    return any(fit.structure.random_effects != "none" for fit in view.record.structures)


def _course(view: TrajectoryView, c: int) -> str:
    """A change is named only if its interval excludes zero."""
    own, curves, show = view.own, view.record.curves, view.show
    values, (change, _, lower, upper) = (
        curves.at_waves.value[c],
        (part[c] for part in curves.change),
    )
    course = (
        "rose" if lower > 0 else "fell" if upper < 0 else "level" if np.isfinite(lower) else "went"
    )
    interval = view.say.confidence(show(lower), show(upper))
    about = {"first": show(values[0]), "last": show(values[-1]), "level": view.level}
    figures = view.say.bracketed(own("change-by", change=show(change)), interval)
    if view.record.own_times is not None:
        ends = {"start": view.points[0], "end": view.points[-1]}
        return own("course-between-times", **about, **ends, figures=figures)
    sentence = own(f"course-{course}", **about, figures=figures)
    if (wave := curves.turns[c]) is None:
        return sentence
    turn = "peak" if values[wave - 1] > values[0] else "trough"
    return own.prose(sentence, own(f"course-{turn}", value=show(values[wave - 1]), wave=wave))
