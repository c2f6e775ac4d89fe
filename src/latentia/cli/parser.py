"""The commands and their options. Values stay text here; the settings check them."""

import re
from argparse import SUPPRESS, ArgumentError, ArgumentParser
from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from latentia import __version__
from latentia.analyses import ANALYSES
from latentia.data.keyboard import in_plain_digits
from latentia.messages import Language, SettingsError, say

if TYPE_CHECKING:
    from latentia.study.options import Option

# What each command takes before its options.
COMMANDS = {
    "demo": (),
    "app": (),
    "inspect": ("data",),
    **dict.fromkeys(ANALYSES, ("data",)),
    "run": ("study",),
    "predict": ("model", "data"),
}
PLACEHOLDERS = {"data": "FILE", "study": "STUDY.toml", "model": "MODEL"}
METAVARS = {
    **dict.fromkeys(["column", "columns", "scores", "links"], "COLUMN"),
    **{"number": "N", "codes": "CODE", "limits": "LIMIT", "rules": "RULE"},
    **{"levels": "COLUMN=LEVEL", "periods": "COLUMN=PERIOD", "item-sets": "ITEMS"},
    **{"lines": "TEXT_OR_FILE", "table": "FILE"},
}


def language_of(argv: Sequence[str]) -> Language:
    """Known before parsing, so that help and the parser's own refusals can use it."""
    return "zh" if re.search(r"--lang[= ]zh\b", " ".join(argv)) else "en"


def parse(argv: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """Return the command, and the options that were given."""
    lang, name = language_of(argv), argv[0] if argv else "--help"
    if name.startswith("-"):
        _overview(lang).parse_known_args([word for word in argv or [name] if word.startswith("-")])
    if name not in COMMANDS:
        raise SettingsError("cli-command", name=name, commands=list(COMMANDS))
    parser, options = _command(name, lang)
    try:
        namespace, unknown = parser.parse_known_args(argv[1:])
    except ArgumentError as error:
        if (at_fault := options.get(error.argument_name or "")) and at_fault.kind != "switch":
            raise SettingsError("cli-needs-value", option=at_fault.flag) from None
        raise SettingsError("cli-usage", reason=str(error), command=parser.prog) from None
    given = vars(namespace)
    if absent := [PLACEHOLDERS[key] for key in COMMANDS[name] if key not in given]:
        raise SettingsError("cli-required", names=absent, command=parser.prog)
    if unknown:
        # Without their dashes, which make any two short options look alike.
        typed, names = unknown[0].partition("=")[0].lstrip("-"), [flag[2:] for flag in options]
        near = [f"--{name}" for name in get_close_matches(typed, names, n=1, cutoff=0.7)]
        is_option = unknown[0].startswith("--")
        code = "cli-misspelt" if near else "cli-no-option" if is_option else "cli-unknown"
        raise SettingsError(code, near=near, name=unknown[0], command=parser.prog)
    if given.get("lang", lang) not in (known := ["en", "zh"]):
        raise SettingsError("option-choice", option="--lang", value=given["lang"], choices=known)
    return name, given


def _overview(lang: Language) -> ArgumentParser:
    """For --help and --version alone."""
    parser = ArgumentParser("latentia", description=say("command", lang), allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"latentia {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in COMMANDS:
        commands.add_parser(name, help=say(f"command-{name}", lang))
    return parser


def _command(name: str, lang: Language) -> tuple[ArgumentParser, dict[str, "Option"]]:
    from latentia.cli.options import groups_of  # only now, since the overview needs no settings

    parser = ArgumentParser(
        f"latentia {name}",
        " ".join(["%(prog)s", *(PLACEHOLDERS[key] for key in COMMANDS[name]), "[options]"]),
        say(f"command-{name}", lang),
        argument_default=SUPPRESS,
        add_help=False,
        allow_abbrev=False,
        exit_on_error=False,
    )
    files = parser.add_argument_group(say("group-files", lang))
    for key in COMMANDS[name]:
        # `parse` asks for a missing one, in the user's language.
        text = say(f"option-{key}", lang)
        files.add_argument(key, metavar=PLACEHOLDERS[key], help=text).required = False
    options = {}
    for title, members in groups_of(name).items():
        remark = say("cli-columns", lang) if title == "variables" else None
        group = parser.add_argument_group(say(f"group-{title}", lang, noun=name), remark)
        for option in members:
            text = option.help(lang, name).replace("%", "%%")
            group.add_argument(option.flag, help=text, **_form(option))
            options[option.flag] = option
    group.add_argument("-h", "--help", action="help", help=say("option-help", lang))
    return parser, options


def _form(option: "Option") -> dict[str, Any]:
    if option.kind == "switch":
        return {"action": "store_true"}
    if option.kind == "scales":  # each is a list of its own
        return {"nargs": "+", "action": "append", "metavar": ("NAME", "ITEM")}
    if option.kind == "waves":
        return {"nargs": "+", "action": "append", "metavar": "COLUMN"}
    listed = "|".join(option.choices) if option.kind == "choice" and not option.choices[4:] else ""
    form = {
        "metavar": option.metavar or METAVARS.get(option.kind) or listed or "NAME",
        "type": in_plain_digits if option.kind in ("number", "limits", "rules") else str,
    }
    return form | {"nargs": "+", "action": "extend"} if option.many else form
