"""The options of `latentia factors`."""

from latentia.cli.options import CHUNKS, OUTPUT, PREPARATION, READING, SCORES

OPTIONS = {
    "variables": {
        "indicators": "COLUMN...",
        "frequency": "COLUMN",
        "weights": "COLUMN",
        "cluster": "COLUMN",
    },
    "extraction": {
        "k": "1-5...",
        "choose": "K",
        "method": "ml|paf|minres|pca",
        "correlations": "pearson|polychoric",
        "listwise": "",
        "parallel": "DRAWS",
        "starts": "N",
        "seed": "N",
    },
    "loadings": {
        "rotation": "NAME",
        "kaiser": "yes|no",
        "target": "ITEMS...",
        "sparsity": "l1|ard|spike-slab",
        "strength": "X",
        "factor-names": "NAME...",
        "hide": "0.3",
        "scoring": "regression|bartlett",
    },
    "preparation": PREPARATION,
    "reading": READING,
    "scale": CHUNKS,
    "output": OUTPUT | SCORES,
}
