"""The data before any model: who was analysed, how scales were scored, and descriptives."""

import math

from latentia.data.source import Source
from latentia.report.cells import headers, marked, suited
from latentia.report.document import Block, Cell, Paragraph, Table, fixed, percent
from latentia.report.view import Record, View

STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
# Beyond this many variables, their correlations get a table of their own.
SIDE_BY_SIDE = 6


def opening_blocks(view: View, *answer: Block, correlations: bool = True) -> list[Block]:
    """How every report begins: its ``answer``, the warnings, and the data."""
    say = view.say
    blocks = [say.heading("answer"), *answer, *view.warnings()]
    blocks += [say.heading("data"), reading(view), say.paragraph(*sample_sentences(view))]
    if not (description := view.results.get("description")):
        return blocks
    if description["scales"]:
        blocks.append(_scales(view))
    if harman := harman_sentence(view):
        blocks.append(Paragraph(harman))
    return [*blocks, *_descriptives(view, correlations)]


def reading(view: View) -> Paragraph:
    return Paragraph(Source(**view["data"]["source"]).summary(view.say.lang))


def sample_sentences(view: View) -> list[str]:
    """From the rows of the file to the N of the analysis."""
    say, data, settings = view.say, view["data"], view.settings
    rules, weightless = data["exclusions"], data["rows_weightless"]
    excluded = sum(rule["excluded"] for rule in rules)
    unanswered = data["rows"] - excluded - weightless - data["rows_used"]
    found = [say("rows", rows=data["rows"])] if rules or weightless or unanswered else []
    if rules:
        listed = say.clauses(say("exclusion", **rule) for rule in rules)
        code = "rows-excluded-in-turn" if rules[1:] else "rows-excluded"
        found.append(say(code, rules=listed))
    for code, count in {"rows-unusable": unanswered, "rows-weightless": weightless}.items():
        if count:
            found.append(say(code, count=count))
    found.append(say("rows-used", n=view.n))
    if settings["frequency"]:
        found.append(say("rows-frequency", rows=data["rows_used"], column=settings["frequency"]))
    found += _gap_sentences(view)
    for key in ("weights", "cluster"):
        if settings[key]:
            found.append(say(f"rows-{key}", column=settings[key]))
    for scored in data.get("factor_scores", []):
        found.append(say("factor-scores", count=len(scored["items"]), **scored))
    if settings.get("standardize"):
        found.append(say("rows-standardised"))
    return found


def _gap_sentences(view: View) -> list[str]:
    """A score can be there although some of its items were skipped."""
    say, data = view.say, view["data"]

    def shown(share: float) -> str:
        return str(percent(share, max(1, -math.floor(math.log10(share)) - 2)))

    found = []
    if (skipped := data["skipped_items"]) and skipped["rows"]:
        found.append(say("rows-skipped", **{**skipped, "share": shown(skipped["share"])}))
    if count := data["rows_incomplete"]:
        found.append(say("rows-incomplete", count=count, share=shown(data["missing_share"])))
    return found or [say("rows-complete")]


def harman_sentence(view: View) -> str | None:
    harman = view["description"]["harman"]
    if not harman or harman["share"] is None:
        return None
    return view.say("harman", **harman)


def unweighted_note(view: View) -> str | None:
    return view.say("unweighted") if view.is_complex else None


def _scales(view: View) -> Table:
    say = view.say

    def row(scale: Record) -> list[Cell]:
        scoring = say(f"score-{scale['score']}", least=scale["min_answered"])
        items = [
            say("reversed", item=view.label(item)) if item in scale["reverse"] else view.label(item)
            for item in scale["items"]
        ]
        # Whole questions are easier to tell apart on lines of their own.
        listed = "\n".join(items) if max(map(len, items)) > 12 else say("list", items=items)
        reliability = fixed(scale["alpha"], 3), fixed(scale["omega"], 3)
        return [view.label(scale["name"]), listed, scoring, len(items), scale["n"], *reliability]

    return Table(
        "scales",
        say("scales-title"),
        [*say.each("scale", "items", "scoring", "item-count"), *headers("n", "α", "ω")],
        [row(scale) for scale in view["description"]["scales"]],
        view.note(say("scales-note"), unweighted_note(view)),
        text_columns=3,
    )


def _descriptives(view: View, correlations: bool) -> list[Block]:
    say, description = view.say, view["description"]
    variables, count = description["variables"], len(description["variables"])
    if not variables:
        return []
    alphas = {scale["name"]: fixed(scale["alpha"]) for scale in description["scales"]}
    names = [f"{i}. {view.label(one['name'])}" for i, one in enumerate(variables, 1)]
    header = [say("variable"), *headers("n", "M", "SD"), *["α"] * bool(alphas)]
    rows: list[list[Cell]] = []
    for name, one in zip(names, variables, strict=True):
        show = suited(one["sd"])
        row = [name, one["n"], show(one["mean"]), show(one["sd"]), alphas.get(one["name"])]
        rows.append(row[: len(header)])

    r, p = (description["correlations"][key] for key in ("r", "p"))
    numbers = [str(j) for j in range(1, count)]
    by_design = description["design_correlations"]
    allowance = say("correlations-design") if by_design else None
    pearson = say.prose(say("correlations-note"), allowance, say("correlations-stars"))
    triangle = [
        [_starred(r[i][j], p[i][j]) if j < i else "" for j in range(count - 1)]
        for i in range(count)
    ]
    plain_note = view.note(say("descriptives-note"), unweighted_note(view))
    if 1 < count <= SIDE_BY_SIDE:
        both = [[*row, *cells] for row, cells in zip(rows, triangle, strict=True)]
        if by_design:
            plain_note = view.note(say("descriptives-note"), say("unweighted-means"))
        note = say.prose(plain_note, pearson)
        return [Table("descriptives", say("descriptives-both"), header + numbers, both, note)]

    for row, one in zip(rows, variables, strict=True):
        row += [suited(one["sd"])(one[key]) for key in ("min", "max")]
        row += [fixed(one["skewness"]), fixed(one["kurtosis"])]
    header += say.each("minimum", "maximum", "skewness", "kurtosis")
    blocks: list[Block] = [Table("descriptives", say("descriptives"), header, rows, plain_note)]
    if count > 1 and correlations:
        names, key = view.numbered([one["name"] for one in variables])
        lines = [[name, *cells] for name, cells in zip(names, triangle, strict=True)]
        note = view.note(key, pearson, None if by_design else unweighted_note(view))
        blocks.append(Table("correlations", say("correlations"), header[:1] + numbers, lines, note))
    return blocks


def _starred(r: float | None, p: float | None) -> Cell:
    stars = (mark for level, mark in STARS.items() if p is not None and p < level)
    return marked(fixed(r), next(stars, ""))
