"""Latent structure analysis: from a questionnaire export to a report, in seconds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

ESTIMATORS = {
    "LatentProfiles": "latent_profiles",
    "LatentClasses": "latent_classes",
    "FactorAnalysis": "factor_analysis",
    "PPCA": "ppca",
    "FactorMixture": "factor_mixture",
    "LatentTraits": "latent_traits",
    "RBFLPA": "rbf_lpa",
    "RBFRegressor": "rbf_regressor",
    "RBFClassifier": "rbf_classifier",
}
# Imported on first use: scikit-learn and pandas take seconds that `latentia --help` must not.
_HOMES = {
    **{name: f"models.{module}" for name, module in ESTIMATORS.items()},
    "load": "models.storage",
    "read_table": "data.reading",
    "analyze": "report.api",
    "summary": "report.api",
    "plot": "report.api",
    "LatentiaError": "messages",
    "LatentiaWarning": "messages",
}

if TYPE_CHECKING:
    from latentia.data.reading import read_table
    from latentia.messages import LatentiaError, LatentiaWarning
    from latentia.models.latent_profiles import LatentProfiles
    from latentia.models.rbf_lpa import RBFLPA
    from latentia.models.storage import load
    from latentia.report.api import analyze, plot, summary

__all__ = [
    "RBFLPA",
    "LatentProfiles",
    "LatentiaError",
    "LatentiaWarning",
    "analyze",
    "load",
    "plot",
    "read_table",
    "summary",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'latentia' has no attribute {name!r}")
    return getattr(import_module(f"latentia.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
