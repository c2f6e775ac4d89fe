"""The choices of the models over time, light enough for a command's help to import."""

from typing import Literal

RandomEffects = Literal["none", "intercept", "slope", "all"]
Residuals = Literal["wave", "constant"]
WaveKind = Literal["scores", "binary", "counts"]
# What is equal at all waves: all of the measurement, the means of scores, or nothing.
Invariance = Literal["full", "means", "none"]
