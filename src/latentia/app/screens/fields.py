"""The form's fields as HTML. ``app.js`` reads them back by their ``data-key``."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from htmltools import Tag, TagChild, tags

from latentia.app.codebook.usable import Obstacle, obstacle
from latentia.app.feeding import names_of
from latentia.app.form import ROWS, SECOND
from latentia.app.screens.controls import menu
from latentia.app.screens.opening import kept_setting
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.overview import InspectedColumn
from latentia.data.source import source_of
from latentia.document.blocks import plain
from latentia.study.options import Option

SEARCHED = 9  # entries, from which on a list has a search box
CONTROLS = {
    "columns": "list",
    "scores": "list",
    "number": "text",
    "codes": "text",
    "header": "text",
    "table": "lines",
}


class OfferedColumn(NamedTuple):
    name: str
    shown: str
    type: str
    column: InspectedColumn | None = None
    obstacle: Obstacle | None = None


class Fields:
    """Draws any field with its label, its hint and the refusals that it can mend."""

    def __init__(self, visit: Visit) -> None:
        project = visit.project
        self.visit, self.form = visit, project.form
        self.say = PageWords(project.lang, project.analysis)
        columns = project.table.columns if project.table else []
        self.variables = list(map(offered, columns))
        if project.step == "analyse" and project.preview:
            scales = project.preview.settings.scales
            self.variables[:0] = [OfferedColumn(one.name, one.name, "scale") for one in scales]
            factors = names_of(project.inputs.factor_scores)
            self.variables[:0] = [OfferedColumn(name, plain(name), "factor") for name in factors]

    @property
    def sheets(self) -> list[str]:
        """A workbook's sheets are known from what the reader says about them."""
        project, sheets = self.visit.project, []
        read = (
            source_of(project.table.frame).findings if project.table and not project.offered else ()
        )
        for finding in (*read, *(one.finding for one in self.visit.refusals)):
            if finding.code == "read-sheet-chosen":
                sheets = [finding.values["sheet"], *finding.values["others"]]
            sheets = finding.values.get("sheets", sheets)
        chosen = self.form.get("sheet")
        return [*sheets, chosen] if sheets and chosen and chosen not in sheets else sheets

    def __call__(self, option: Option) -> Tag:
        unlisted = self.visit.project.unlisted  # which a field cannot hold, and would overrule
        if any(SECOND.get(key) is option for key in unlisted):
            return tags.div(hidden=True)
        if option.key in unlisted:
            kept = kept_setting(option.key, unlisted[option.key], self.say)
            return tags.div(kept, *self.refusals(option.key), class_="field", data_field=option.key)
        default = option.default if option.kind == "switch" else option.typed_default
        typed = self.form.get(option.key, default)
        return self._field(option, typed, self.say.hint(option), self.refusals(option.key))

    def refusals(self, key: str, row: int | None = None) -> list[Tag]:
        return [
            tags.p(
                plain(self.say.finding(one.finding)),
                class_="refusal",
                role="alert",
            )
            for one in self.visit.refusals
            if (one.field, one.row) == (key, row)
        ]

    def folded(self, name: str, options: Sequence[Option], *content: TagChild) -> Tag:
        """Tucked away, until the user opens it or a refusal falls inside."""
        refused = any(one.field == option.key for one in self.visit.refusals for option in options)
        return tags.details(
            tags.summary(self.say(name)),
            *content,
            open=refused or bool(self.form.get(f"open-{name}")),
            data_key=f"open-{name}",
            data_kind="folded",
        )

    def _field(self, option: Option, typed: Any, hint: str, refusals: list[Tag]) -> Tag:
        key, label = option.key, self.say.label(option.key)
        kind = "rows" if option.kind in ROWS else CONTROLS.get(option.kind, option.kind)
        kind = "choice" if key == "sheet" and self.sheets else kind
        attributes: dict[str, Any] = {"data-key": key, "data-kind": kind, "aria-label": label}
        title = tags.span(label, class_="label")
        remark = tags.p(hint, class_="hint") if hint else None
        match kind:
            case "switch":
                box = tags.input(attributes, type="checkbox", checked=bool(typed))
                parts = [tags.label(box, title), remark, *refusals]
            case "list":
                listed = self._offered(option, typed or [])
                ticks = self.ticks(listed, typed or [], attributes, option.among)
                parts = [title, remark, *refusals, ticks]
            case "rows":
                parts = [title, remark, *refusals, self._rows(option, typed or [], attributes)]
            case "limits":
                parts = [title, self._limits(typed or ["", ""], attributes), remark, *refusals]
            case _:
                parts = [
                    tags.label(title, self._control(option, typed, attributes)),
                    remark,
                    *refusals,
                ]
        return tags.div(*parts, class_=f"field {kind}{' refused' * bool(refusals)}", data_field=key)

    def _control(self, option: Option, typed: str, attributes: dict[str, Any]) -> Tag:
        key = option.key
        example = self.say.first(f"option-{key}.example")
        if attributes["data-kind"] == "lines":
            return tags.textarea(attributes, typed, placeholder=example, spellcheck="false")
        if attributes["data-kind"] == "text":
            return tags.input(
                attributes, type="text", value=typed, placeholder=example, autocomplete="off"
            )
        if attributes["data-kind"] == "column":
            return self._menu(self._offered(option, [typed]), typed, attributes)
        if key == "sheet":
            options = {"": self.say.choice(key, "")} | {name: name for name in self.sheets}
        else:  # the empty choice leaves it to the analysis
            choices = option.choices if option.default else ["", *option.choices]
            options = {one: self.say.choice(key, one) for one in choices}
        return menu(options, typed, attributes)

    def _menu(self, listed: list[OfferedColumn], typed: str, attributes: dict[str, Any]) -> Tag:
        entries = (
            tags.option(
                f"{one.shown} ({self._remark(one)})"
                if one.obstacle or one.type == "lost"
                else one.shown,
                value=one.name,
                selected=one.name == typed,
                disabled=bool(one.obstacle) and one.name != typed,
            )
            for one in listed
        )
        return tags.select(attributes, tags.option("—", value=""), *entries)

    def _offered(self, option: Option, chosen: list[str]) -> list[OfferedColumn]:
        """All variables, each with what keeps it from this part."""
        return self._lost(chosen) + [
            one._replace(obstacle=obstacle(one.column, option)) if one.column else one
            for one in self.variables
        ]

    def _remark(self, one: OfferedColumn) -> str:
        if one.obstacle:
            return self.say(f"barred-{one.obstacle}")
        return "" if one.type == "number" else self.say(f"type-{one.type}")

    def _lost(self, chosen: list[str]) -> list[OfferedColumn]:
        """What was chosen in another sheet or version of the file must not drop out unnoticed."""
        known = {"", *(one.name for one in self.variables)}
        return [OfferedColumn(name, plain(name), "lost") for name in chosen if name not in known]

    def _limits(self, typed: list[str], attributes: dict[str, Any]) -> Tag:
        low, high = (
            tags.input(type="text", value=value, placeholder=name, aria_label=name)
            for value, name in zip(typed, (self.say("lowest"), self.say("highest")), strict=True)
        )
        return tags.div(attributes, low, "–", high, role="group")

    def ticks(
        self,
        listed: list[OfferedColumn],
        typed: list[str],
        attributes: dict[str, Any],
        among: str | None = None,
    ) -> Tag:
        """A variable that cannot be used can lose its tick, but not get one."""
        entries = (
            tags.label(
                tags.input(
                    type="checkbox",
                    value=one.name,
                    checked=one.name in typed,
                    disabled=bool(one.obstacle and not among) and one.name not in typed,
                ),
                tags.span(one.shown),
                tags.small(remark, class_="barred" if one.obstacle else None) if remark else None,
                title=one.shown,
            )
            for one, remark in zip(listed, map(self._remark, listed), strict=True)
        )
        search = self.say("search")
        tools = tags.div(
            tags.input(type="search", placeholder=search, aria_label=search)
            if len(listed) >= SEARCHED
            else None,
            tags.output(data_wording=self.say("ticked", count="#")),
            tags.button(self.say("all"), type="button", data_tick="all"),
            tags.button(self.say("none"), type="button", data_tick="none"),
            class_="tools",
        )
        empty = self.say("tick-first" if among else "none-listed")
        entries = tags.div(*entries, class_="entries", data_empty=empty)
        return tags.div(attributes, tools, entries, data_among=among, role="group")

    def _rows(self, option: Option, typed: list[dict[str, Any]], attributes: dict[str, Any]) -> Tag:
        def row(values: dict[str, Any], refusals: list[Tag]) -> Tag:
            parts = (
                self._field(part, values.get(part.key, ""), "", []) for part in ROWS[option.kind]
            )
            remove = tags.button(self.say("remove"), type="button", data_remove=True)
            check = tags.div(class_="check", role="status") if option.kind == "scales" else None
            return tags.div(*refusals, *parts, remove, check, class_="row")

        return tags.div(
            attributes,
            *(row(values, self.refusals(option.key, i)) for i, values in enumerate(typed)),
            tags.template(row({}, [])),
            tags.button(self.say.first(f"option-{option.key}.add"), type="button", data_add=True),
            role="group",
        )


def offered(column: InspectedColumn) -> OfferedColumn:
    entry = column.entry
    label = (entry.name and entry.label) or column.label or (entry.name and entry.column)
    shown = f"{label} [{column.name}]" if label else column.name
    is_category = column.type != "number" and entry.kind == "category"
    return OfferedColumn(column.name, plain(shown), "category" if is_category else "number", column)
