"""The options of `latentia rbf`."""

from latentia.cli.options import OUTPUT, PREPARATION, READING, SCORES

OPTIONS = {
    "variables": {
        **dict.fromkeys(["inputs", "target", "categorical", "continuous"], "COLUMN..."),
        **dict.fromkeys(["frequency", "weights", "cluster"], "COLUMN"),
    },
    "rbf-network": {"learner": "NAME", "n-units": "N", "folds": "N", "seed": "N"},
    "rbf-classical": {
        "centres": "kmeans|random|competitive|ols",
        "widths": "RULE",
        "overlap": "X",
        "penalty": "X",
        "training": "closed|gradient|full",
        "learning-rate": "X",
        "epochs": "N",
        "tolerance": "X",
        "memory": "ROWS",
        "raw-units": "",
    },
    "preparation": PREPARATION,
    "reading": READING,
    "output": OUTPUT | SCORES,
}
