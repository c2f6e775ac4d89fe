"""Latent structure analysis: from a questionnaire export to a report, in seconds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

ESTIMATORS = {
    "LatentProfiles": "mixture.latent_profiles",
    "LatentClasses": "mixture.latent_classes",
    "GrowthMixture": "longitudinal.growth_mixture",
    "LatentTransitions": "longitudinal.transitions.latent_transitions",
    "FactorAnalysis": "factor.factor_analysis",
    "PPCA": "factor.ppca",
    "FactorMixture": "factor.factor_mixture",
    "LatentTraits": "irt.latent_traits",
    "SEM": "sem.estimator",
    "RBFLPA": "rbf_lpa.estimator",
    "RBFRegressor": "rbf.regressor",
    "RBFClassifier": "rbf.classifier",
}
# Imported on first use: scikit-learn and pandas take seconds that `latentia --help` must not.
_HOMES = {
    **{name: f"models.{module}" for name, module in ESTIMATORS.items()},
    "load": "models.storage",
    "read_table": "data.io.reading",
    "scan_table": "data.chunked.scanning",
    "write_scores": "study.streamed_scores",
    "cluster": "engine.compute.cluster",
    "analyze": "study.api",
    "summary": "study.api",
    "plot": "study.api",
    "LatentiaError": "messages",
    "LatentiaWarning": "messages",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from latentia.data.chunked.scanning import scan_table as scan_table
    from latentia.data.io.reading import read_table as read_table
    from latentia.engine.compute.cluster import cluster as cluster
    from latentia.messages import LatentiaError as LatentiaError
    from latentia.messages import LatentiaWarning as LatentiaWarning
    from latentia.models.factor.factor_analysis import FactorAnalysis as FactorAnalysis
    from latentia.models.factor.factor_mixture import FactorMixture as FactorMixture
    from latentia.models.factor.ppca import PPCA as PPCA
    from latentia.models.irt.latent_traits import LatentTraits as LatentTraits
    from latentia.models.longitudinal.growth_mixture import GrowthMixture as GrowthMixture
    from latentia.models.longitudinal.transitions.latent_transitions import (
        LatentTransitions as LatentTransitions,
    )
    from latentia.models.mixture.latent_classes import LatentClasses as LatentClasses
    from latentia.models.mixture.latent_profiles import LatentProfiles as LatentProfiles
    from latentia.models.rbf.classifier import RBFClassifier as RBFClassifier
    from latentia.models.rbf.regressor import RBFRegressor as RBFRegressor
    from latentia.models.rbf_lpa.estimator import RBFLPA as RBFLPA
    from latentia.models.sem.estimator import SEM as SEM
    from latentia.models.storage import load as load
    from latentia.study.api import analyze as analyze
    from latentia.study.api import plot as plot
    from latentia.study.api import summary as summary
    from latentia.study.streamed_scores import write_scores as write_scores


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'latentia' has no attribute {name!r}")
    return getattr(import_module(f"latentia.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
