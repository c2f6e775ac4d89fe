"""Rewrites the tables of docs/settings.md from the settings' own declarations."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from latentia.analyses import ANALYSES
from latentia.messages import say
from latentia.messages.catalogue import entry_of
from latentia.study.options import Option, grouped, options_of
from latentia.study.registry import settings_class
from latentia.study.settings import ScaleSettings, Settings

PAGE = Path(__file__).resolve().parents[1] / "docs/settings.md"
MARK = "<!-- scripts/settings_page.py writes what follows. -->\n"


def table(options: Collection[Option], analysis: str, in_chunks: bool) -> str:
    lines = [["Key", "On the page", "Meaning", "In chunks"], ["---"] * 4]
    for option in (one for members in grouped(options).values() for one in members):
        meaning, label = (
            option.help("en", analysis),
            entry_of(f"option-{option.key}.label", analysis),
        )
        choices = [choice for choice in option.choices if option.key != "encoding"]
        if any(choice not in meaning for choice in choices):
            meaning += ": " + ", ".join(f"`{choice}`" for choice in choices)
        name = f"`{option.name if option.kind == 'names' else option.key}`"
        if option.typed_as and option.kind != "names":
            name += f" (`{option.flag}`)"
        shown = say(f"option-{option.key}.label", noun=analysis) if label else ""
        meaning = meaning.replace("<", "&lt;").replace("|", "&#124;")
        lines.append([name, shown, meaning, chunks(option)])
    return "".join(f"| {' | '.join(line[: 4 if in_chunks else 3])} |\n" for line in lines)


def chunks(option: Option) -> str:
    if isinstance(option.chunks, bool):
        return "yes" if option.chunks else ""
    refused = [f"`{choice}`" for choice in option.choices if choice not in option.chunks]
    return f"not {', '.join(refused)}"


def listed(keys: Iterable[str]) -> str:
    *others, last = (f"`{key}`" for key in keys)
    return f"{', '.join(others)} and {last}" if others else last


def entry(option: Option, analysis: str) -> tuple[Any, ...]:
    """What a row says, but for the word for a class."""
    wording = entry_of(f"option-{option.key}", analysis)
    return option.name, option.default, option.choices, wording


def section(name: str, earlier: Sequence[str]) -> str:
    """An analysis that extends the same settings as an earlier one lists only what differs."""
    settings, shared, title = settings_class(name), Settings.options(), say(f"command-{name}.title")
    own = {key: one for key, one in settings.options().items() if key not in shared}
    sentences = [title if title.endswith("?") else f"{title}."]
    lacking = [key for key in shared if key in settings.UNUSED]
    family = settings.__mro__[settings.__mro__.index(Settings) - 1]
    if twin := next((one for one in earlier if issubclass(settings_class(one), family)), None):
        theirs = {
            key: one for key, one in settings_class(twin).options().items() if key not in shared
        }
        others = listed(key for key in theirs if key not in own)
        sentences.append(f"The rest are those of [`{twin}`](#{twin}), less {others}.")
        own = {
            key: one
            for key, one in own.items()
            if key not in theirs or entry(one, name) != entry(theirs[key], twin)
        }
    if lacking:
        sentences.append(f"It does not take {listed(lacking)}.")
    return f"{' '.join(sentences)}\n\n{table(own.values(), name, settings.works_in_chunks())}"


def text() -> str:
    shared = Settings.options()
    parts = [one for one in options_of(ScaleSettings).values() if not one.required]
    sections = {
        "Every analysis": table(shared.values(), "", True),
        "A scale": table(parts, "", False),
    }
    for place, name in enumerate(ANALYSES):
        sections[f"`{name}`"] = section(name, ANALYSES[:place])
    opening = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return opening + MARK + "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
