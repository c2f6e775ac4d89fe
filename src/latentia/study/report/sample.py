"""The data before any model: who was analysed, how scales were scored, and descriptives."""

import math
from collections.abc import Sequence
from functools import partial

from latentia.document.blocks import Block, Cell, Figure, Paragraph, Table, bounded, fixed, percent
from latentia.document.cells import headers, marked, paired, suited
from latentia.models.factor.options import NORMALIZED
from latentia.models.recipe import FactorScoreRecipe
from latentia.study.records import Exclusion, SampleDescription, ScaleDescription, Screening
from latentia.study.report.variables import codebook_blocks
from latentia.study.report.view import View

STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
# Beyond this many variables, their correlations get a table of their own.
SIDE_BY_SIDE = 6
MOST_CORRELATED = 12  # items whose correlations still fit across a page
ONE_FACTOR = 0.4  # the customary mark for Harman's test


def opening_blocks(view: View, *answer: Block, correlations: bool = True) -> list[Block]:
    """How every report begins: its ``answer``, the warnings, and the data."""
    say = view.say
    described = *sample_sentences(view), *_screened_items(view), *score_sentences(view)
    blocks = [say.heading("answer"), *answer, *view.warnings()]
    blocks += [say.heading("data"), reading(view), say.paragraph(*described)]
    blocks += codebook_blocks(view)
    if not (description := view.record.description):
        return blocks
    if description.scales:
        blocks.append(_scales(view, description))
    if harman := harman_sentence(view):
        blocks.append(Paragraph(harman))
    return [*blocks, *descriptive_tables(view, description, correlations)]


def main_figure_first(view: View, blocks: Sequence[Block]) -> list[Block]:
    """Close the summary with the figure that is named after the analysis, or else the first."""
    figures = {block.key: block for block in blocks if isinstance(block, Figure)}
    main = figures.get(view.settings.analysis) or next(iter(figures.values()), None)
    others = [block for block in blocks if block is not main]
    end = others.index(view.say.heading("data"))
    return [*others[:end], main, *others[end:]] if main else others


def reading(view: View) -> Paragraph:
    return Paragraph(view.results.analysed.source.summary(view.say.lang))


def exclusions(view: View) -> list[Block]:
    """For the terminal, if any rule was applied or the rows are visits."""
    return (
        [view.say.paragraph(*_flow(view), *_screened_items(view))]
        if view.results.analysed.exclusions or view.results.analysed.visits
        else []
    )


def sample_sentences(view: View) -> list[str]:
    say, data, settings = view.say, view.results.analysed, view.settings
    sentences = _flow(view)
    if settings.frequency:
        sentences.append(say("rows-frequency", rows=data.rows_used))
    sentences += _gap_sentences(view)
    for key in ("weights", "cluster", "strata"):
        if column := getattr(settings, key):
            sentences.append(say(f"rows-{key}", column=view.named([column])))
    if settings.strata and any(rule.excluded for rule in data.exclusions):
        sentences.append(say("rows-subpopulation"))
    return sentences


def score_sentences(view: View) -> list[str]:
    """How the indicators were made, other than as scales."""
    say, settings = view.say, view.settings
    sentences = [_factor_scores(view, recipe) for recipe in view.results.analysed.factor_scores]
    if getattr(settings, "standardize", False):
        sentences.append(say("rows-standardised"))
    return sentences


def _factor_scores(view: View, recipe: FactorScoreRecipe) -> str:
    factors, turn = view.say.under("report-factors"), recipe.rotation
    code = "rotated-kaiser" if turn in NORMALIZED else "rotated"
    extraction = factors(
        code if recipe.names[1:] else "extracted",
        method=view.sourced(factors("method-ml"), "ml"),
        rotation=view.sourced(factors(f"rotation-{turn}"), turn),
    )
    return view.say(
        "factor-scores",
        names=view.named(recipe.names),
        count=len(recipe.items),
        extraction=extraction,
        explained=recipe.explained,
    )


def _flow(view: View) -> list[str]:
    """From the rows of the file to the N of the analysis."""
    say, data = view.say, view.results.analysed
    rules, weightless = data.exclusions, data.rows_weightless or 0
    excluded = sum(rule.excluded for rule in rules)
    visits = data.visits
    unanswered = (visits.people if visits else data.rows - excluded) - weightless - data.rows_used
    is_told = rules or weightless or unanswered or visits
    sentences = [say("rows", rows=data.rows)] if is_told else []
    if rules:
        listed = say.clauses(_exclusion(view, rule) for rule in rules)
        alone = "rows-screened" if isinstance(rules[0], Screening) else "rows-excluded"
        code = "rows-excluded-in-turn" if rules[1:] else alone
        sentences.append(say(code, rules=listed))
    if visits:
        sentences.append(say("rows-visits", **visits._asdict()))
    unusable = "rows-listwise" if view.warned("factors-listwise") else "rows-unusable"
    for code, count in {unusable: unanswered, "rows-weightless": weightless}.items():
        if count:
            code = f"{code}-people" if visits else code
            sentences.append(say(code, count=count, measure=say("measure")))
    share = percent(data.rows_used / max(data.rows, 1))
    closing = "rows-kept" if sentences and not visits else "rows-used"
    return [*sentences, say(closing, n=view.n, share=share)]


def _exclusion(view: View, rule: Exclusion | Screening) -> str:
    if isinstance(rule, Exclusion):
        return view.say("exclusion", **rule._asdict())
    about = {"count": len(_items_of(view, rule)), "columns": view.labels(rule.columns)}
    values = rule._asdict() | about | {"percent": 100 * rule.threshold}
    return view.say(f"screen-{rule.method}", **values)


def _screened_items(view: View) -> list[str]:
    """For the user to check, and too much for a manuscript."""
    rules = (rule for rule in view.results.analysed.exclusions if isinstance(rule, Screening))
    judged = (
        _items_of(view, rule) for rule in rules if rule.method not in ("speeding", "repeated")
    )
    spans = dict.fromkeys((items[0], items[-1]) for items in judged)
    return [view.say("screened-items", first=first, last=last) for first, last in spans]


def _items_of(view: View, rule: Screening) -> list[str]:
    return view.labels(rule.columns[1:] if rule.method == "speeding-items" else rule.columns)


def _gap_sentences(view: View) -> list[str]:
    """A score can be there although some of its items were skipped."""
    say, data = view.say, view.results.analysed

    def shown(share: float) -> str:
        return str(percent(share, max(1, -math.floor(math.log10(share)) - 2)))

    sentences = []
    if (skipped := data.skipped_items) and skipped.rows:
        sentences.append(
            say("rows-skipped", **{**skipped._asdict(), "share": shown(skipped.share)})
        )
    if count := data.rows_incomplete:
        sentences.append(
            say(
                "rows-incomplete",
                count=count,
                share=shown(data.missing_share),
                measure=say("measure"),
            )
        )
    return sentences or [say("rows-complete", measure=say("measure"))]


def harman_sentence(view: View) -> str | None:
    harman = view.record.description.harman if view.record.description else None
    if not harman or not math.isfinite(harman.share):
        return None
    verdict = view.say("harman-low" if harman.share < ONE_FACTOR else "harman-high")
    return view.say(
        "harman", count=harman.n_components, share=percent(harman.share), verdict=verdict
    )


def weighted_note(view: View) -> str | None:
    return view.say("weighted") if view.settings.weights else None


def _scales(view: View, description: SampleDescription) -> Table:
    say = view.say

    def row(described: ScaleDescription) -> list[Cell]:
        scale = described.scale
        scoring = say(f"score-{scale.score}", least=scale.min_answered)
        items = [
            say("reversed", item=view.label(item)) if item in scale.reverse else view.label(item)
            for item in scale.items
        ]
        # Whole questions are easier to tell apart on lines of their own.
        listed = "\n".join(items) if max(map(len, items)) > 12 else say("list", items=items)
        reliability = bounded(described.alpha, 3), bounded(described.omega, 3)
        return [view.label(scale.name), listed, scoring, len(items), described.n, *reliability]

    pooled = say("scales-visits") if view.results.analysed.visits else None
    return Table(
        "scales",
        say("scales-title"),
        [*say.each("scale", "items", "scoring", "item-count"), *headers("n", "α", "ω")],
        [row(scale) for scale in description.scales],
        view.note(say("scales-note"), pooled, weighted_note(view)),
        text_columns=3,
    )


def descriptive_tables(
    view: View,
    description: SampleDescription,
    correlations: bool = True,
    together: int = SIDE_BY_SIDE,
) -> list[Table]:
    """Up to ``together`` variables have their correlations in the same table."""
    say = view.say
    variables, count = description.variables, len(description.variables)
    if not variables:
        return []
    alphas = {one.scale.name: bounded(one.alpha, 3) for one in description.scales}
    labels = view.labels(one.name for one in variables)
    names = [f"{i}. {label}" for i, label in enumerate(labels, 1)]
    table = partial(Table, variables=labels)
    by_design = description.design_correlations
    header = [
        say("variable"),
        *headers("n", "M (SE)" if by_design else "M", "SD"),
    ]
    if alphas:
        header.append("α")
    rows: list[list[Cell]] = []
    for name, one in zip(names, variables, strict=True):
        show = suited(one.moments.sd)
        row: list[Cell] = [
            name,
            one.moments.n,
            show(one.moments.mean)
            if one.se is None
            else paired(show(one.moments.mean), show(one.se)),
            show(one.moments.sd),
            alphas.get(one.name),
        ]
        rows.append(row[: len(header)])

    r, _, p = description.correlations
    numbers = [str(j) for j in range(1, count)]
    allowance = say("correlations-design") if by_design else None
    pearson = say.prose(say("correlations-note"), allowance, say("correlations-stars"))
    triangle = [
        [_starred(r[i][j], p[i][j]) if j < i else "" for j in range(count - 1)]
        for i in range(count)
    ]
    errors = say("descriptives-errors") if by_design else None
    plain_note = view.note(say("descriptives-note"), weighted_note(view), errors)
    if 1 < count <= together:
        both = [[*row, *cells] for row, cells in zip(rows, triangle, strict=True)]
        note = say.prose(plain_note, pearson)
        return [table("descriptives", say("descriptives-both"), header + numbers, both, note)]

    for row, one in zip(rows, variables, strict=True):
        row += map(suited(one.moments.sd), (one.moments.min, one.moments.max))
        row += [fixed(one.moments.skewness), fixed(one.moments.kurtosis)]
    header += say.each("minimum", "maximum", "skewness", "kurtosis")
    blocks = [table("descriptives", say("descriptives"), header, rows, plain_note)]
    if count > 1 and correlations:
        names, key = view.numbered([one.name for one in variables])
        lines = [[name, *cells] for name, cells in zip(names, triangle, strict=True)]
        note = view.note(key, pearson)
        blocks.append(table("correlations", say("correlations"), header[:1] + numbers, lines, note))
    return blocks


def stars(p: float) -> str:
    return next((mark for level, mark in STARS.items() if p < level), "")


def _starred(r: float, p: float) -> Cell:
    return marked(bounded(r), stars(p))
