"""An option is declared once, as a field of its settings, by `option`.

The command line, the page's form, the docs' tables and what works in chunks all follow from that.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field

from latentia.messages import Language, say

# What is entered. The first four follow from a field's type.
Kind = Literal[
    "switch", "choice", "number", "text",
    "column", "columns", "scores",  # the last are columns of numbers
    "codes", "header", "names", "limits",
    "lines", "table",  # text; a file's name stands for what it holds
    "rules", "scales", "levels", "periods", "links", "item-sets", "item-models",  # rows of fields
    "waves",
]  # fmt: skip

FIRST, LAST = ("variables", "model"), ("sample", "preparation", "reading", "large", "output")


@dataclass(frozen=True)
class Option:
    """How a setting is offered.

    Attributes
    ----------
    group
        Its heading, by the wording ``group-NAME``. With none, it belongs to the study file alone.
    chunks
        Whether it works on a table that is read in chunks, or with which of its values.
    main
        The page shows it beside the variables, and not among the advanced options.
    concluding
        No search depends on it, so it can change between the conclusions of one study.
    on_page
        Whether the form before a run has it.
    among
        The setting whose columns it picks from.
    choices
        What the page's menu offers, if the type does not say.
    typed_as, metavar
        Its name on the command line, if that is not its key; the settings take either. And its
        value's name in the help.
    """

    group: str | None
    kind: Kind = "text"
    chunks: bool | Collection[Any] = False
    main: bool = False
    concluding: bool = False
    on_page: bool = True
    among: str | None = None
    choices: Sequence[str] = ()
    typed_as: str | None = None
    metavar: str | None = None
    # From the field:
    key: str = ""
    default: Any = None
    required: bool = False
    many: bool = False

    @property
    def name(self) -> str:
        return self.typed_as or self.key

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def typed_default(self) -> str:
        default = self.default
        if isinstance(default, list) and default:
            return f"{default[0]}-{default[-1]}" if default[1:] else str(default[0])
        return "" if default in (None, [], {}) or self.kind == "switch" else str(default)

    def help(self, lang: Language, analysis: str) -> str:
        return say(f"option-{self.key}", lang, noun=analysis, default=self.typed_default)

    def works_in_chunks(self, value: Any) -> bool:
        """A value such as the 0 of ``--blrt 0`` asks for nothing."""
        return not value or (self.chunks if isinstance(self.chunks, bool) else value in self.chunks)


# Of `predict`, on the command line and the page. No analysis has it as a setting.
CONTRIBUTIONS = Option("output", "switch", key="contributions", default=False)


def option(default: Any, group: str | None, kind: Kind = "text", **more: Any) -> Any:
    """A field with an `Option`'s attributes and pydantic's limits. A required one has ``...``."""
    offered = {key: more.pop(key) for key in list(more) if key in Option.__annotations__}
    field = Field(default, **more)
    field.metadata.append(Option(group, kind, **offered))
    return field


@cache
def options_of(settings: type[BaseModel]) -> dict[str, Option]:
    options = {}
    for key, field in settings.model_fields.items():
        for declared in (part for part in field.metadata if isinstance(part, Option)):
            parts = list(_parts(field.annotation))
            choices = [part for part in parts if isinstance(part, str)]
            options[key] = replace(
                declared,
                key=key,
                kind=_kind(parts, choices) if declared.kind == "text" else declared.kind,
                choices=declared.choices or choices,
                default=None if field.is_required() else field.default,
                required=field.is_required(),
                many=any(container in parts for container in (list, tuple, dict)),
            )
    return options


def grouped(options: Collection[Option]) -> dict[str, list[Option]]:
    """By heading, with an analysis's own groups between those that all have."""
    own = [one.group for one in options if one.group and one.group not in LAST]
    groups = {name: [one for one in options if one.group == name] for name in (*FIRST, *own, *LAST)}
    return {name: members for name, members in groups.items() if members}


def _parts(annotation: Any) -> Iterator[Any]:
    """The types and literal values in an annotation."""
    yield (origin := get_origin(annotation)) or annotation
    for argument in get_args(annotation)[: 1 if origin is Annotated else None]:
        yield from _parts(argument)


def _kind(parts: list[Any], choices: list[str]) -> Kind:
    if bool in parts:
        return "choice" if type(None) in parts else "switch"
    if str in parts:
        return "text"
    return "number" if int in parts or float in parts else "choice" if choices else "text"
