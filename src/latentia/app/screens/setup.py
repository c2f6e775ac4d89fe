"""The steps that lead up to a run: exclusions and scales, and the analysis with its options."""

from htmltools import TagChild, TagList, tags

from latentia.analyses import ANALYSES
from latentia.app.form import PREPARATION, analysis_fields
from latentia.app.project import Project
from latentia.app.screens import opening
from latentia.app.screens.controls import button, card
from latentia.app.screens.feeding import fed_scores
from latentia.app.screens.fields import Fields
from latentia.app.words import PageWords
from latentia.document.blocks import plain
from latentia.study.options import grouped


def prepare_step(project: Project, field: Fields) -> TagChild:
    lead = tags.p(field.say("prepare-lead"), class_="lead")
    return TagList(lead, *(card(None, field(option)) for option in PREPARATION.values()))


def analyse_step(project: Project, field: Fields) -> TagChild:
    say, fields = field.say, analysis_fields(project.analysis).values()
    kinds = [
        button(
            TagList(
                tags.b(say.first(f"command-{name}.title")),
                tags.small(say.first(f"command-{name}.about")),
                _state(project, name, say),
            ),
            "analysis",
            name,
            aria_pressed=str(name == project.analysis).lower(),
        )
        for name in ANALYSES
    ]
    roles, main = (
        [one for one in fields if one.group == "variables"],
        [one for one in fields if one.main],
    )
    advanced = [one for one in fields if one not in roles + main]
    groups = [
        TagList(tags.h3(say.first(f"group-{name}")), tags.div(*map(field, members), class_="grid"))
        for name, members in grouped(advanced).items()
    ]
    beside = tags.div(*map(field, main), class_="options") if main else None
    remarks = _sample(project, say), fed_scores(project, say)
    return TagList(
        tags.div(*kinds, class_="analyses"),
        opening.kept_settings(project, say),
        card(None, tags.div(*map(field, roles), beside, class_="roles"), *remarks),
        card(None, field.folded("advanced", advanced, *groups)),
    )


def _state(project: Project, analysis: str, say: PageWords) -> TagChild:
    if not ((run := project.runs.get(analysis)) and run.outcome):
        return None
    return tags.small(
        say("has-stale" if run.is_stale(project.inputs) else "has-results"), class_="state"
    )


def _sample(project: Project, say: PageWords) -> TagChild:
    if not (project.table and (preview := project.preview)):
        return None
    rows, code = len(project.table.frame), "sample-kept" if preview.settings.exclude else "sample"
    said = [say(code, rows=rows, kept=preview.included), *map(say.finding, preview.findings)]
    return tags.p(plain(" ".join(said)), class_="hint sample")
