"""The choices and limits of a factor analysis, light enough for a command's help to import."""

from typing import Literal

Method = Literal["ml", "paf", "minres", "pca"]
Correlations = Literal["pearson", "polychoric"]
Sparsity = Literal["l1", "ard", "spike-slab"]
Rotation = Literal[
    "none", "principal", "triangular", "varimax", "quartimax", "equamax",
    "promax", "promax-r", "oblimin", "geomin", "target",
]  # fmt: skip
PROMAX = ("promax", "promax-r")
NORMALIZED = ("varimax", "quartimax", "equamax", *PROMAX)  # by custom, with Kaiser's normalisation
ITERATED = (*NORMALIZED, "oblimin", "geomin", "target")
MOST_EXTRACTIONS = 500  # starts, which are compared pair by pair
