"""lavaan's model syntax, read into statements. Nothing in it is ever executed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import combinations
from math import isfinite, nan
from typing import NamedTuple

from latentia.messages import LatentiaError, SettingsError
from latentia.models.sem.specification.expressions import NUMBER, Expression

LONGEST = 200_000  # characters
RELATIONS = "=~", "~", "~~", "~*~", "|"
UNSUPPORTED = "<~", "<", ">"
MEAN = "~1"
# What a Chinese keyboard types for the signs, and what a PDF gives for the tilde.
_SIGNS = str.maketrans("＝～˜∼＋＊：（），｜；＃－−＜＞／", "=~~~+*:(),|;#--<>/")
_WORD = r"[^\s=~+*:(),|;#!<>/^`\"'“-]"
_TOKEN = re.compile(
    rf"(?P<quoted>`[^`\n]+`|\"[^\"\n]+\"|'[^'\n]+'|“[^”\n]+”)|(?P<end>[\n;])|(?P<skip>[#!].*|[^\S\n]+)"
    rf"|(?P<sign>= *~|~\*~|~ *~|: *=|==|<~|[=~+*:(),|<>/^-])"
    rf"|(?P<number>{NUMBER}(?!{_WORD}))|(?P<name>{_WORD}+(?:-{_WORD}+)*)|(?P<other>.)"
)

Modifier = tuple[float | str, ...]  # a value, NaN for "free", or a label; one, or one a group


class Token(NamedTuple):
    kind: str
    text: str
    line: int


@dataclass(frozen=True)
class Statement:
    """One relation between two names. With ``last``, the right side is a range of columns."""

    lhs: str
    op: str
    rhs: str = ""
    modifiers: tuple[Modifier, ...] = ()
    start: Modifier = ()
    line: int = 0
    last: str = ""


@dataclass(frozen=True)
class Syntax:
    """A model's relations, its ``defined`` effects, and the pairs of labels that are ``equal``."""

    statements: Sequence[Statement]
    defined: Sequence[tuple[str, Expression]] = ()
    equal: Sequence[Statement] = ()

    @property
    def indicators(self) -> dict[str, list[str]]:
        """Of each factor, in the order of their first mention."""
        measured: dict[str, dict[str, None]] = {}
        for statement in self.statements:
            if statement.op == "=~":
                measured.setdefault(statement.lhs, {})[statement.rhs] = None
        return {factor: list(names) for factor, names in measured.items()}

    @property
    def observed(self) -> list[str]:
        """The indicators, then what is predicted, then the rest."""
        names = [s.rhs for s in self.statements if s.op == "=~"]
        names += [s.lhs for s in self.statements if s.op == "~"]
        names += [name for s in self.statements for name in _variables(s)]
        factors = self.indicators
        return [name for name in dict.fromkeys(names) if name not in factors]

    @property
    def exogenous(self) -> list[str]:
        """The observed variables that predict, and that nothing explains."""
        explained = self.explained
        predictors = {s.rhs for s in self.statements if s.op == "~"}
        return [name for name in self.observed if name in predictors and name not in explained]

    @property
    def given(self) -> list[str]:
        """The exogenous variables, unless the model speaks of a mean or a covariance of one."""
        named = {name for s in self.statements if s.op in ("~~", MEAN) for name in (s.lhs, s.rhs)}
        return self.exogenous if named.isdisjoint(self.exogenous) else []

    @property
    def explained(self) -> set[str]:
        """All variables that an arrow points to."""
        return {s.rhs if s.op == "=~" else s.lhs for s in self.statements if s.op in ("=~", "~")}

    def measurement(self) -> "Syntax":
        """With a covariance of every two variables in the place of their regressions."""
        items = {name for names in self.indicators.values() for name in names}
        paths = [s for s in self.statements if s.op == "~" and not {s.lhs, s.rhs} & items]
        if not paths:
            return self
        names = [name for name in (*self.indicators, *self.observed) if name not in items]
        kept = [s for s in self.statements if s not in paths]
        labels = {label for s in kept for modifier in s.modifiers for label in modifier}
        equal = [
            s
            for s in self.equal
            if all(n in labels for n in (s.lhs, *s.modifiers[0]) if isinstance(n, str))
        ]
        return Syntax(
            [*kept, *(Statement(a, "~~", b) for a, b in combinations(names, 2))], (), equal
        )

    def resolved(self, columns: Sequence[str], find: Callable[[str], str | None]) -> "Syntax":
        """With the ``columns`` that ``find`` gives for the names. A factor hides a column."""
        factors, position = self.indicators, {name: i for i, name in enumerate(columns)}

        def column(name: str, line: int) -> str:
            if name in factors:
                return name
            if known := name if name in position else find(name):
                return known
            first, _, last = name.partition("-")
            if first in position and last in position:
                raise SettingsError(
                    "sem-unknown-name", name=name, line=line, nearest=[f"{first}:{last}"]
                )
            raise unknown("sem-unknown-name", name, line, [*factors, *columns])

        statements = []
        for s in self.statements:
            sides = dict(
                zip(("lhs", "rhs"), (column(n, s.line) for n in _variables(s)), strict=False)
            )
            names = [sides.get("rhs", s.rhs)]
            if s.last:
                first, last = (position.get(column(n, s.line), -1) for n in (s.rhs, s.last))
                if not 0 <= first <= last:
                    raise SettingsError("sem-range", line=s.line, first=s.rhs, last=s.last)
                names = columns[first : last + 1]
            statements += [replace(s, lhs=sides["lhs"], rhs=name, last="") for name in names]
        return replace(self, statements=statements)


def parse(text: str) -> Syntax:
    """Read a model. A mistake is refused with its line."""
    if not isinstance(text, str) or len(text) > LONGEST:
        raise SettingsError("sem-empty")
    statements, defined, equal = [], [], []
    for tokens in _formulas(text):
        signs = [(i, t.text) for i, t in enumerate(tokens) if t.kind == "sign"]
        ops = [(i, op) for i, op in signs if op in (*RELATIONS, ":=", "==", *UNSUPPORTED)]
        if len(ops) != 1:
            raise _mistake("sem-two-operators" if ops else "sem-no-operator", tokens)
        ((at, op),) = ops
        left, right, line = tokens[:at], tokens[at + 1 :], tokens[0].line
        if op in UNSUPPORTED or (op == "==" and len(tokens) > 3):
            raise _mistake("sem-unsupported", tokens)
        if op == ":=":
            defined.append((_name(left, tokens), Expression(_text(right), line)))
        elif op == "==":
            equal.append(
                Statement(_name(left, tokens), op, "", (_values(right, tokens),), line=line)
            )
        else:
            for lhs in _split(left, "+"):
                name = _name(lhs, tokens)
                statements += [_term(name, op, term, tokens) for term in _split(right, "+")]
    if not statements:
        raise SettingsError("sem-empty")
    return Syntax(statements, defined, equal)


def quoted(name: str) -> str:
    """A name as the syntax must spell it."""
    token = _TOKEN.fullmatch(name) if name == name.translate(_SIGNS) else None
    return (
        name if token and token.lastgroup == "name" else f"`{name}`" if '"' in name else f'"{name}"'
    )


def with_names(text: str, names: Mapping[str, str]) -> str:
    """The model with new names for some of its columns."""
    pieces, end = [], 0
    for match in _TOKEN.finditer(text.translate(_SIGNS)):
        name = text[slice(*match.span())]
        name = name[1:-1] if match.lastgroup == "quoted" else name
        if match.lastgroup in ("name", "quoted") and name in names:
            pieces += [text[end : match.start()], quoted(names[name])]
            end = match.end()
    return "".join([*pieces, text[end:]])


def unknown(code: str, name: str, line: int, known: Sequence[str]) -> LatentiaError:
    folded = {other.casefold(): other for other in reversed(known)}
    starting = [other for other in folded if other.startswith(name.casefold())]
    near = get_close_matches(name.casefold(), folded, 1, 0.7) or starting[:1]
    near = near or get_close_matches(name.casefold(), folded, 1, 0)
    return SettingsError(code, name=name, line=line, nearest=[folded[n] for n in near])


def _variables(statement: Statement) -> tuple[str, ...]:
    return (statement.lhs,) if statement.op in (MEAN, "|") else (statement.lhs, statement.rhs)


def _formulas(text: str) -> Iterator[list[Token]]:
    """A formula goes on where a line ends on a sign, or the next one begins with a plus."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    formula, line, is_ended = [], 1, False
    for match in _TOKEN.finditer(text.translate(_SIGNS)):
        kind, piece = match.lastgroup or "", match[0].replace(" ", "")
        if kind == "end":
            line, is_ended = line + (piece == "\n"), True
        elif kind != "skip":
            is_open = formula and formula[-1].kind == "sign" and formula[-1].text != ")"
            if is_ended and formula and not is_open and piece != "+":
                yield formula
                formula = []
            if kind == "quoted":
                kind, piece = "name", text[match.start() + 1 : match.end() - 1]
            formula.append(Token(kind, piece, line))
            is_ended = False
    if formula:
        yield formula


def _split(tokens: list[Token], sign: str) -> list[list[Token]]:
    parts, depth = [[]], 0
    for token in tokens:
        text = token.text if token.kind == "sign" else ""
        depth += (text == "(") - (text == ")")
        if text == sign and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _term(lhs: str, op: str, term: list[Token], formula: list[Token]) -> Statement:
    *before, target = _split(term, "*")
    modifiers, start, line = [], (), (term or formula)[0].line
    for part in before:
        call = part[0].text if part[2:] and (part[1].text, part[-1].text) == ("(", ")") else None
        if call == "start":
            start = _values(part[2:-1], formula)
            if not all(isinstance(value, float) for value in start):
                raise _mistake("sem-unreadable", formula)
        else:
            modifiers.append(_values(part[2:-1] if call == "label" else part, formula))
    rhs, *last = _split(target, ":")
    if op == "~" and [token[:2] for token in target] == [("number", "1")]:
        return Statement(lhs, MEAN, "", tuple(modifiers), start, line)
    if last and (op != "=~" or last[1:]):
        raise _mistake("sem-product", formula)
    end = _name(last[0], formula) if last else ""
    return Statement(lhs, op, _name(rhs, formula), tuple(modifiers), start, line, end)


def _values(tokens: list[Token], formula: list[Token]) -> Modifier:
    texts = [token.text for token in tokens]
    if texts[:1] == ["("] and texts[-1] == ")":
        return _values(tokens[1:-1], formula)
    if texts[:2] == ["c", "("] and texts[-1] == ")":
        return tuple(v for part in _split(tokens[2:-1], ",") for v in _values(part, formula))
    is_number = tokens and tokens[-1].kind == "number" and texts[:-1] in ([], ["-"])
    if is_number and isfinite(number := float("".join(texts))):
        return (number,)
    return (nan if texts == ["NA"] else _name(tokens, formula),)


def _name(tokens: list[Token], formula: list[Token]) -> str:
    if len(tokens) != 1 or tokens[0].kind != "name":
        raise _mistake("sem-unreadable", tokens or formula[-1:], _text(formula))
    return tokens[0].text


def _text(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _mistake(code: str, tokens: list[Token], text: str = "") -> SettingsError:
    return SettingsError(code, line=tokens[0].line, text=(text or _text(tokens))[:80])
