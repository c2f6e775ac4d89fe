"""What the user asked for. The command line, the study file and Python all fill these objects."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from latentia.data.codebook.entry import LISTED, Code, Entry, Names, Strict, listed
from latentia.data.keyboard import in_plain_digits, separated
from latentia.data.limits import MOST_COMPONENTS, MOST_DRAWS
from latentia.messages import Finding, Language, SettingsError
from latentia.messages.stops import acceptable
from latentia.study.options import Option, option, options_of

FORMAT = 2
ENCODINGS = "utf-8", "gb18030", "big5", "cp1252", "cp1251", "shift_jis", "euc-kr"
TYPES = "categorical", "continuous"


def _counts(value: Any) -> Any:
    """Read 3, "1-6", "2 4 6" or a list of these as a sorted list of numbers."""
    found: set[int] = set()
    for part in listed(value) if isinstance(listed(value), Iterable) else [value]:
        text = re.sub(r"\s*(?:[-–:~～]|\.\.)\s*", "-", in_plain_digits(str(part)))
        for span in re.split(r"[\s,，]+", text.strip()):
            ends = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", span)
            if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= MOST_COMPONENTS:
                raise ValueError("setting-k")
            found.update(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
    return sorted(found)


def _word_scales(value: Any) -> Any:
    """Several may share one text, with | between them."""
    if not (isinstance(texts := listed(value), list) and all(isinstance(t, str) for t in texts)):
        return value
    scales = [scale.strip() for text in texts for scale in text.split("|")]
    if any(len(set(words_of(scale)) - {""}) < max(2, len(words_of(scale))) for scale in scales):
        raise ValueError("setting-answers")
    return scales


def words_of(scale: str) -> list[str]:
    """An answer may itself hold the sign, as in "<1 hour < 1-2 hours"."""
    sign = r"\s+[<＜]\s+" if re.search(r"\s[<＜]\s", scale) else "[<＜]"
    return [word.strip() for word in re.split(sign, scale)]


def _two_by_two(value: Any) -> Any:
    """A flat list of names is read in twos."""
    flat = isinstance(value, list | tuple) and all(isinstance(one, str) for one in value)
    return [value[i : i + 2] for i in range(0, len(value), 2)] if flat else value


Links = Annotated[list[list[str]], BeforeValidator(_two_by_two)]
Numbers = Annotated[list[float], BeforeValidator(separated)]
Count = Annotated[int, Field(ge=1, le=MOST_COMPONENTS)]
Counts = Annotated[list[int], BeforeValidator(_counts)]
Draws = Annotated[int, Field(ge=0, le=MOST_DRAWS)]


class ScaleSettings(Strict):
    """A score computed from items."""

    name: str = option(..., "preparation", min_length=1)
    items: Names = option(..., "preparation", "scores", min_length=1)
    reverse: Names = option([], "preparation", "scores", among="items", metavar="ITEM")
    limits: tuple[float, float] | None = option(None, "preparation", "limits")
    score: Literal["mean", "sum"] = option("mean", "preparation")
    min_answered: int | None = option(None, "preparation", ge=1)


class FactorScoreSettings(Strict):
    """Factor scores. ``markers`` gives each factor a name and a typical item."""

    items: Names = Field(min_length=1)
    markers: dict[str, str] = Field(min_length=1, max_length=MOST_COMPONENTS)
    rotation: Literal[
        "oblimin", "geomin", "promax", "promax-r", "varimax", "quartimax", "equamax"
    ] = "oblimin"


class Settings(Strict):
    """What every analysis has: the file, its preparation, and the output."""

    UNUSED: ClassVar[Collection[str]] = ()  # inherited, but refused and not offered
    USES_CLUSTER: ClassVar[bool] = False
    TAKES_SCALES: ClassVar[bool] = True  # on the command line
    READING: ClassVar[Sequence[str]] = "sheet", "names", "encoding", "decimal", "missing"

    format: Literal[1, 2] = FORMAT
    analysis: str
    data: str | None = None
    sheet: str | int | None = option(None, "reading")
    names: Names | None = option(None, "reading", "header", chunks=True)
    encoding: str | None = option(None, "reading", "choice", chunks=True, choices=ENCODINGS)
    decimal: Literal[".", ","] | None = option(None, "reading", chunks=True, metavar="MARK")
    missing: Annotated[list[Code], LISTED] = option([], "reading", "codes", chunks=True)
    keep: Numbers = option([], "reading", "codes", chunks=True)
    answers: Annotated[list[str], BeforeValidator(_word_scales)] = option(
        [], "reading", chunks=True, metavar="WORDS"
    )
    codebook: str | None = option(None, "reading", chunks=True, on_page=False, metavar="FILE")
    accept: Names = option([], "reading", "codes", chunks=True)
    exclude: Names = option([], "preparation", "rules", chunks=True)
    frequency: str | None = option(None, "sample", "column", chunks=True)
    weights: str | None = option(None, "sample", "column", chunks=True)
    cluster: str | None = option(None, "sample", "column")
    strata: str | None = option(None, "sample", "column")
    categorical: Names = option([], "types", "columns", chunks=True)
    continuous: Names = option([], "types", "columns", chunks=True)
    ratings: Literal["scores", "categories"] = option("scores", "types", chunks=True)
    seed: int = option(0, "search", chunks=True, ge=0, lt=2**63)
    lang: Language = option("en", "output", chunks=True, concluding=True)
    style: Literal["apa", "gb"] | None = option(None, "output", concluding=True)
    in_manuscript: Names = option([], "output", concluding=True, metavar="EXHIBIT")
    in_supplement: Names = option([], "output", concluding=True, metavar="EXHIBIT")
    out: str | None = option(None, "output", chunks=True, on_page=False, metavar="DIR")
    scores_as: Annotated[list[Literal["xlsx", "sav"]], LISTED] = option([], "output", on_page=False)
    variables: list[Entry] = option([], None, chunks=True)
    scales: list[ScaleSettings] = option([], "preparation", "scales", chunks=True, typed_as="scale")
    factor_scores: list[FactorScoreSettings] = option([], None)

    @model_validator(mode="before")
    @classmethod
    def _by_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        """An option may also go by the name that it has on the command line."""
        keys = {one.name: key for key, one in options_of(cls).items() if key not in values}
        return {keys.get(name, name): value for name, value in values.items()}

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {key: one for key, one in options_of(cls).items() if key not in cls.UNUSED}

    @classmethod
    def works_in_chunks(cls) -> bool:
        return bool((indicators := cls.options().get("indicators")) and indicators.chunks)

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Validate ``values``, and report all their mistakes together, by key."""
        try:
            settings = cls.model_validate(values)
        except ValidationError as error:
            keys = [*cls.model_fields, *ScaleSettings.model_fields, *Entry.model_fields, "means"]
            found = {_key(problem["loc"]): _problem(problem, keys) for problem in error.errors()}
            problems = list(found.values())
        else:
            if not (problems := settings.conflicts()):
                return settings
        raise SettingsError("settings-invalid", problems=problems)

    def conflicts(self) -> list[Finding]:
        """Options that are valid alone but not together, or that would have no effect."""
        unused = filter(self.changes, self.UNUSED)
        problems = [
            Finding("setting-no-effect", {"key": key, "analysis": self.analysis}) for key in unused
        ]
        unknown = [code for code in self.accept if code not in acceptable()]
        return problems + [
            Finding("setting-accept", {"value": code, "codes": acceptable()}) for code in unknown
        ]

    def beyond_chunks(self, typed: Collection[str]) -> list[str]:
        """What was asked for that needs all rows in memory. ``typed`` keys count at any value."""
        return [
            one.flag + (f" {getattr(self, key)}" if one.chunks else "")
            for key, one in self.options().items()
            if (key in typed or self.changes(key)) and not one.works_in_chunks(getattr(self, key))
        ]

    def changes(self, key: str) -> bool:
        return getattr(self, key) != type(self).model_fields[key].default

    def lacking(self, needs: Mapping[str, str]) -> list[Finding]:
        """Refuse each setting that was given without the other that it needs."""
        return [
            Finding("setting-needs", {"key": key, "other": other})
            for key, other in needs.items()
            if self.changes(key) and not getattr(self, other)
        ]

    def zero_or(self, least: Mapping[str, int]) -> list[Finding]:
        """Refuse each number of draws or folds that is too small, but for the 0 that skips them."""
        return [
            Finding("setting-zero-or", {"key": key, "least": fewest})
            for key, fewest in least.items()
            if 0 < (getattr(self, key) or 0) < fewest
        ]

    @property
    def is_complex(self) -> bool:
        """Whether the sample has sampling weights, clusters or strata."""
        return bool(self.weights or self.cluster or self.strata)

    @property
    def reversal(self) -> Entry | None:
        """What the analysis's own settings add to the codebook. It selects variables by name."""
        return None

    @property
    def later_files(self) -> Sequence[str]:
        """Those of further waves, whose people are matched by the `identifier`."""
        return ()

    @property
    def read_files(self) -> list[Path]:
        """No output may replace these."""
        named = self.data, self.codebook, *self.later_files
        return [Path(name).expanduser() for name in named if name]

    @property
    def identifier(self) -> str | None:
        return None

    @property
    def periods(self) -> Mapping[str, float]:
        """Of the variables that were declared cyclic, by their selectors."""
        return {}

    def with_codebook(self, entries: list[Entry]) -> Self:
        """With ``entries`` in place of all that was said of the variables, so it is said once."""
        said = {"reverse": [], "limits": None} if self.reversal else {}
        return self.model_copy(update={"variables": entries, "codebook": None, **said})

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_table`."""
        return self.model_dump(include={*self.READING})


def reversal_of(items: list[str], limits: tuple[float, float] | None) -> Entry | None:
    """For an analysis with its own ``reverse`` and ``limits``."""
    if not items:
        return None
    entry = Entry(columns=items, reverse=True)
    return entry.having(limits=limits) if limits else entry


def reversal_conflicts(items: list[str], limits: tuple[float, float] | None) -> list[Finding]:
    problems = []
    if limits and not items:
        problems.append(Finding("setting-needs", {"key": "limits", "other": "reverse"}))
    if limits and not limits[0] < limits[1]:
        problems.append(Finding("item-limits-form", {"value": limits}))
    return problems


def _key(location: tuple[int | str, ...]) -> str:
    """Such as scales[2].items, counted from 1 and without pydantic's names for a union's arms."""
    parts = [f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in location]
    return "".join(p for p in parts if p not in (".str", ".int", ".float")).lstrip(".")


def _problem(problem: Any, keys: list[str]) -> Finding:
    kind, context = problem["type"], problem.get("ctx", {})
    values = {
        "key": _key(problem["loc"]),
        "path": problem["loc"],
        "value": str(problem["input"])[:60],
    }
    if kind == "extra_forbidden":
        if problem["loc"] == ("class_names",):
            return Finding("setting-names-twice")
        near = get_close_matches(str(problem["loc"][-1]), keys, n=1)
        if near == [problem["loc"][-1]]:
            return Finding("setting-misplaced", values)
        return Finding("setting-misspelt" if near else "setting-unknown", values | {"near": near})
    if kind == "literal_error":
        return Finding(
            "setting-choice", values | {"choices": re.split(", | or ", context["expected"])}
        )
    if kind == "value_error":
        return Finding(str(context["error"]), values | {"most": MOST_COMPONENTS})
    if kind in ("missing", "too_short", "string_too_short"):
        return Finding("setting-missing", values)
    if kind.startswith(("greater", "less")):
        code = "setting-low" if kind.startswith("greater") else "setting-high"
        return Finding(code, values | {"limit": next(iter(context.values()))})
    wanted = {"int": "whole", "float": "number", "bool": "switch", "string": "text"}
    return Finding(f"setting-{wanted.get(kind.partition('_')[0], 'form')}", values)
