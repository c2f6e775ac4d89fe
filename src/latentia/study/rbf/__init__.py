"""Predict a target with an RBF network, and judge it by cross-validation."""

from latentia.study.rbf.analysis import run
from latentia.study.rbf.scoring import score_new
from latentia.study.rbf.settings import RBFSettings

__all__ = ["SETTINGS", "run", "score_new"]

SETTINGS = RBFSettings
