"""The options of `latentia compare`."""

from latentia.cli.options import OUTPUT, PREPARATION, READING, SCORES

OPTIONS = {
    "variables": {
        "indicators": "COLUMN...",
        "treat-as": "categories|scores",
        "frequency": "COLUMN",
        "weights": "COLUMN",
        "cluster": "COLUMN",
    },
    "rivals": {"k": "1-5...", "factors": "1-3...", "folds": "N", "starts": "N", "seed": "N"},
    "preparation": PREPARATION,
    "reading": READING,
    "output": OUTPUT | SCORES,
}
