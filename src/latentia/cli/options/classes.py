"""The options of `latentia classes`."""

from latentia.cli.options import OUTPUT, PREPARATION, SCORES, profiles

OPTIONS = profiles.OPTIONS | {
    "variables": profiles.OPTIONS["variables"]
    | {"ordinal": "COLUMN...", "counts": "COLUMN...", "known": "COLUMN"},
    "tests": profiles.OPTIONS["tests"] | {"reference": "CLASS", "fit-draws": "DRAWS"},
    "preparation": PREPARATION,
    "output": OUTPUT | SCORES,
}
