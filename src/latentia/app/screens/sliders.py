"""Sliders for the predictors, and what the model expects for them."""

import math
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from latentia.app.exhibits import data_address
from latentia.app.screens.contributions import breakdown_table
from latentia.app.screens.controls import card, group, menu
from latentia.app.words import PageWords
from latentia.data.keyboard import in_plain_digits
from latentia.document.blocks import percent, plain
from latentia.document.drawing.panels import COLOURS
from latentia.study.outlines import Slider, WhatIf
from latentia.study.registry import study_class
from latentia.study.results import Results


def _what_if(results: Results, say: PageWords) -> WhatIf | None:
    return study_class(results.settings.analysis).what_if(results, say.lang)


def slider_card(results: Results, form: Mapping[str, Any], say: PageWords) -> TagChild:
    if not (what_if := _what_if(results, say)):
        return None
    typed = form.get("sliders", {})
    unused = [slider.label for slider in what_if.sliders if not slider.matters]
    controls = [_control(s, typed.get(s.name)) for s in what_if.sliders if s.matters]
    remark = tags.p(plain(say("what-if-unused", names=unused)), class_="hint") if unused else None
    sliders = tags.div(*controls, remark, group("sliders"), class_="sliders")
    return card(
        say("what-if"),
        tags.p(say("what-if-hint"), class_="hint"),
        tags.div(sliders, ui.output_ui("prediction"), class_="what-if"),
    )


def prediction(results: Results, values: Mapping[str, Any], say: PageWords) -> TagChild:
    if not (what_if := _what_if(results, say)):
        return None
    values = dict(values)
    for dial in what_if.sliders:
        if not dial.levels and dial.name in values:
            values[dial.name] = _number(values[dial.name])
            if not dial.low <= values[dial.name] <= dial.high:
                text = say("slider-range", name=dial.label, low=dial.low, high=dial.high)
                return tags.p(plain(text), class_="refusal", role="alert")
    probabilities, figure = what_if.prediction(values, say("predicted"))
    figure.savefig(svg := BytesIO(), format="svg")
    bars = [
        tags.div(
            tags.span(plain(name)),
            tags.b(str(percent(share))),
            tags.i(style=f"--bar: {COLOURS[c % len(COLOURS)]}; --share: {share:.1%}"),
        )
        for c, (name, share) in enumerate(probabilities)
    ]
    return TagList(
        tags.img(src=data_address(svg.getvalue()), alt=say("predicted")),
        tags.div(tags.span(say("chances"), class_="label"), *bars, class_="chances"),
        breakdown_table(what_if.breakdown(values), probabilities, say),
    )


def _number(typed: str) -> float:
    try:
        return float(in_plain_digits(typed))
    except ValueError:
        return math.nan


def _control(dial: Slider, typed: str | None) -> Tag:
    """A number is read from its box, which the slider only fills in."""
    label = plain(dial.label)
    own: dict[str, Any] = {"data-key": dial.name}
    if dial.levels:
        options = {level: plain(text) for level, text in dial.levels.items()}
        control = menu(options, typed or str(dial.usual), own)
        return tags.label(tags.span(label, class_="label"), control)
    value = typed or f"{dial.usual:.10g}"
    box = tags.input(own, type="text", inputmode="decimal", value=value, autocomplete="off")
    ends: dict[str, Any] = {"min": dial.low, "max": dial.high, "step": dial.step}
    slider = tags.input(ends, type="range", value=value, aria_label=label)
    return tags.div(tags.label(tags.span(label), box, class_="label"), slider)
