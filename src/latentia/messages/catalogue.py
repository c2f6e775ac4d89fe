"""Every sentence that a user reads, looked up by code in the folders named ``wording``.

An entry holds both languages side by side::

    [constant-column]
    en = "Column {column:q} holds only the value {value}."
    zh = "列{column:q}只有一个取值 {value}。"

A table within it, such as ``label``, is the entry ``constant-column.label``.

Fields take Python's format specifications, and ``q`` puts the value in the language's quotation
marks. A list is joined with the language's comma, each member formatted by the specification.
``clauses`` joins a list with semicolons, and ``lines`` sets out findings one under another.
``pairs`` quotes a list of pairs of names, and keeps a text among them, such as "…", as it is.

For prose, ``{items:and}`` and ``{items:or}`` end a list on that word, and ``{items:was|were}``
agrees with a list or a count. ``{count:words}`` and ``{count:Words}`` spell out a small number in
English. ``{cite:lo}`` or ``{cite:akaike,schwarz}`` is a citation with its own brackets and space,
and ``{see:fit}`` the name of a table or a figure; the document fills these in.

``{noun}``, ``{noun:many}``, ``{noun:some}`` and ``{noun:title}`` are the word for a component in
the analysis that the value ``noun`` names, by default "profile". An analysis that needs more than
another word has an entry of its own, such as ``too-few-rows--classes``.

Settings are named by fields too, which each front end words in its own `Voice`. One that needs
another sentence has it in a table of its name.

======================== ================== ======================== ================
Field                    command            page                     python
======================== ================== ======================== ================
``{--missing:{value}}``  --missing 99       'Missing-value codes' =… missing=99
``{setting:k}``          k                  'Number of profiles'     k
``{subject:k}``          k: …               (it stands at the field) k: …
``{choice:equal}``       equal              'Equal'                  equal
``{latentia:factors}``   latentia factors   'Factor analysis (EFA)'  analysis="factors"
``{python:n_starts}``    (in Python, …)                              (for an estimator, …)
======================== ================== ======================== ================

A value that holds a setting's name is ``{key:--}``, ``{key:setting}`` or ``{key:subject}``, and
one that holds a choice is ``{value:choice}``. ``{latentia!q:factors}`` is in quotation marks. An
entry's ``setting`` is the one that mends it, where the sentence names none or another first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal

import tomli  # compiled, and so several times as fast as tomllib

from latentia.messages.context import holding
from latentia.messages.marks import citation, cross_reference, joined, symbols

Language = Literal["en", "zh"]
Voice = Literal["command", "page", "python"]

QUOTES = {"en": "'{}'", "zh": "“{}”"}
COMMAS = {"en": ", ", "zh": "、"}
SEMICOLONS = {"en": "; ", "zh": "；"}
COLONS = {"en": ": ", "zh": "："}
PAIRS = {"en": "{} with {}", "zh": "{}与{}"}  # a dash or a tilde would read as a range
NUMERALS = "no one two three four five six seven eight nine"
NAMING = "subject", "setting", "--"  # the ways to name a setting, from the one most concerned
_TABLE = re.compile(rb"\n\[(\w+(?:-\w+)*)")  # up to a part's dot or an analysis's dashes
_NUMBER, _SPECIAL = re.compile(r"-?\d+(\.\d+)?"), re.compile(r"[\s<>|&()=]")  # to a shell

# Files and reports speak as the command line does, whichever front end made them.
_voice: ContextVar[tuple[Voice, str]] = ContextVar("voice", default=("command", ""))


def say(code: str, lang: Language = "en", /, **values: Any) -> str:
    """Word the entry ``code``. Values are inserted as text and never interpreted."""
    return str(typeset(code, lang, **values))


def typeset(code: str, lang: Language, /, **values: Any) -> str:
    """`say` for a document: the entry's statistical symbols are in italics."""
    analysis = values.get("noun", "profiles")
    if (
        entry := entry_of(f"{code}.{_voice.get()[0]}", analysis) or entry_of(code, analysis)
    ) is None:
        raise KeyError(code)
    return _Wording(lang, *_voice.get()).fill(entry[lang], values | {"noun": _Noun(analysis, lang)})


def speaking_to(voice: Voice, analysis: str = "") -> AbstractContextManager[None]:
    """The page's labels are those of its ``analysis``."""
    return holding(_voice, (voice, analysis))


def entry_of(code: str, analysis: str) -> dict[str, str] | None:
    return _entry(f"{code}--{analysis}") or _entry(code)


def settings_named(code: str, values: Mapping[str, Any]) -> list[str]:
    """The settings that an entry is about or advises, the one that mends it first."""
    entry = entry_of(code, values.get("noun", "profiles")) or {}
    fields = (_named(name, spec, values) for _, name, spec, _ in Formatter().parse(entry["en"]))
    named = sorted(filter(None, fields), key=lambda way_and_key: NAMING.index(way_and_key[0]))
    mending = entry.get("setting", "").format_map(values)
    return [key for key in (mending, *(key for _, key in named)) if key]


def typed_values(code: str, analysis: str) -> set[str]:
    """The values that an entry shows as something to type after an option."""
    fields = Formatter().parse((entry_of(code, analysis) or {}).get("en", ""))
    specs = (spec or "" for _, name, spec, _ in fields if name and name.startswith("--"))
    return {key for spec in specs for key in re.findall(r"\{(\w+)", spec)}


def wording_files() -> list[Path]:
    package = Path(__file__).parents[1]
    return [*package.glob("*/wording/*.toml"), *package.glob("analyses/*/wording/*.toml")]


@cache
def entries_in(file: Path) -> dict[str, dict[str, str]]:
    entries = {}
    for name, table in tomli.loads(file.read_text(encoding="utf-8")).items():
        code, dashes, analysis = name.partition("--")
        entries |= {f"{path}{dashes}{analysis}": entry for path, entry in _entries(code, table)}
    return entries


def _entries(code: str, table: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    if "en" in table:
        yield code, {key: text for key, text in table.items() if isinstance(text, str)}
    for part, inner in table.items():
        if isinstance(inner, dict):
            yield from _entries(f"{code}.{part}", inner)


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """All entries of all wording files."""
    return {code: entry for file in wording_files() for code, entry in entries_in(file).items()}


def _entry(code: str) -> dict[str, str] | None:
    """A command needs few of the files, so only those are parsed that have the code's table."""
    files = _files_by_table().get(code.partition(".")[0].partition("--")[0], ())
    return next(filter(None, (entries_in(file).get(code) for file in files)), None)


@cache
def _files_by_table() -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in wording_files():
        for name in set(_TABLE.findall(b"\n" + file.read_bytes())):
            files.setdefault(name.decode(), []).append(file)
    return files


def _named(name: str | None, spec: str | None, values: Mapping[str, Any]) -> tuple[str, str] | None:
    """If a field names a setting: in which of the ways in `NAMING`, and the setting."""
    if name and name.startswith("--"):
        return "--", name[2:].replace("-", "_")
    if name in NAMING and spec:
        return name, spec
    return (spec, str(values[name])) if name and spec in NAMING else None


@dataclass(frozen=True)
class _Noun:
    analysis: str
    lang: Language

    def __format__(self, form: str) -> str:
        codes = (f"report-noun-{name}-{form or 'one'}" for name in (self.analysis, "profiles"))
        return next(filter(None, map(_entry, codes)))[self.lang]


class _Wording(Formatter):
    def __init__(self, lang: Language, voice: Voice, analysis: str) -> None:
        self.lang, self.voice, self.analysis = lang, voice, analysis

    def fill(self, template: str, values: dict[str, Any]) -> str:
        parts, field = [], ""
        for literal, name, spec, conversion in self.parse(template):
            before, field = field, self._field(name, spec or "", conversion, values) if name else ""
            if self.voice == "page":  # Chinese sets an option off by spaces, but not a quotation
                literal = literal.lstrip(" ") if before.endswith("”") else literal
                literal = literal.rstrip(" ") if field.startswith("“") else literal
            parts += [symbols(literal), field]
        return joined(parts)

    def _field(self, name: str, spec: str, conversion: str | None, values: dict[str, Any]) -> str:
        if named := _named(name, spec, values):
            return self._setting(*named, spec if name.startswith("--") else "", values)
        if name == "latentia":
            return self._command(self.fill(spec, values), is_quoted=conversion == "q")
        if name in ("cite", "see"):
            keys = str(self.fill(spec, values))
            return citation(*keys.split(",")) if name == "cite" else cross_reference(keys)
        if name == "choice":
            return self.format_field(spec, "choice")
        if name == "python":  # an aside that ends in = is how Python has named the setting already
            needless = self.voice == "page" or (self.voice == "python" and spec.endswith("="))
            return "" if needless else say("python-aside", self.lang, text=spec)
        value = self.convert_field(self.get_field(name, (), values)[0], conversion)
        return self.format_field(value, spec)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str) and not format_spec:
            return value  # with its italics, which `format` would drop
        if format_spec == "lines":
            return "".join(f"\n- {finding.message(self.lang)}" for finding in value)
        if "|" in format_spec:
            count = len(value) if isinstance(value, list | tuple) else value
            return format_spec.split("|")[int(count != 1)]
        if format_spec in ("words", "Words"):
            spelled = NUMERALS.split()[value] if value in range(10) else f"{value:,}"
            spelled = spelled.capitalize() if format_spec == "Words" else spelled
            return spelled if self.lang == "en" else str(value)
        if format_spec == "clauses":
            return joined(value, SEMICOLONS[self.lang])
        if format_spec == "pairs":
            pairs = value if isinstance(value, list | tuple) else [value]
            return joined(map(self._pair, pairs), COMMAS[self.lang])
        if format_spec in ("and", "or"):
            return self._series(value if isinstance(value, list | tuple) else [value], format_spec)
        if isinstance(value, list | tuple):
            return joined((self.format_field(one, format_spec) for one in value), COMMAS[self.lang])
        if format_spec == "choice":
            shown = self._on_page(f"choice.{value}")
            return self.format_field(shown, "q") if shown else str(value)
        if format_spec == "q":
            return QUOTES[self.lang].format(self.format_field(value, ""))
        if isinstance(value, float) and not format_spec:
            return f"{value:.10g}"  # -99.0 reads as the -99 that the user typed
        return format(value, format_spec)

    def _pair(self, names: Any) -> str:
        if not isinstance(names, list | tuple):
            return str(names)
        return PAIRS[self.lang].format(*(self.format_field(name, "q") for name in names))

    def _series(self, members: Sequence[Any], word: str) -> str:
        """Chinese negates a whole list, where English has "or"."""
        last = "和" if self.lang == "zh" else f", {word} " if members[2:] else f" {word} "
        parts = (members[:-1], members[-1:]) if members[1:] else [members]
        return joined((self.format_field(part, "") for part in parts), last)

    def _setting(self, way: str, key: str, spec: str, values: dict[str, Any]) -> str:
        # A list is several values, and a user's text is one, whatever it holds.
        given = values.get(spec.strip("{}")) if spec.startswith("{") else spec.split()
        typed = list(map(str, given)) if isinstance(given, list) else [str(self.fill(spec, values))]
        if all(map(_NUMBER.fullmatch, " ".join(typed).split())):
            typed = " ".join(typed).split()
        value = ("; " if self.voice == "page" and "=" in "".join(typed) else " ").join(typed)
        colon = COLONS[self.lang] if way == "subject" else ""
        if self.voice == "page" and way == "subject" and "." not in key:
            return ""
        # A key within a setting, such as scales[2].items, is called by its last part.
        name, _, wanted = key.rpartition(".")[2].partition("[")[0].partition(" = ")
        if label := self._on_page(f"option-{name}.label"):
            value = value or wanted
            shown = " / ".join(self._choice(name, one) for one in value.split(" / "))
            return QUOTES[self.lang].format(label) + (f" = {shown}" if value else colon)
        if way != "--":
            return key + colon
        if self.voice == "python":
            return f"{key}={_literal(typed)}"
        quoted = (f'"{word}"' if _SPECIAL.search(word) else word for word in typed)
        return " ".join([f"--{key.replace('_', '-')}", *quoted])

    def _choice(self, key: str, value: str) -> str:
        return self._on_page(f"choice.{key}-{value}") or self._on_page(f"choice.{value}") or value

    def _command(self, analysis: str, is_quoted: bool) -> str:
        if title := self._on_page(f"command-{analysis}.title"):
            return self.format_field(title, "q")
        if self.voice == "python":
            return f'analysis="{analysis}"'
        return self.format_field(f"latentia {analysis}", "q" if is_quoted else "")

    def _on_page(self, code: str) -> str | None:
        known = self.voice == "page" and entry_of(code, self.analysis)
        return say(code, self.lang, noun=self.analysis) if known else None


def _literal(typed: list[str]) -> str:
    """What is typed after an option, as Python writes it."""
    words = [word if _NUMBER.fullmatch(word) else '"{}"'.format(word.strip('"')) for word in typed]
    return f"[{', '.join(words)}]" if words[1:] else "".join(words)
