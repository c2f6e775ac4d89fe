"""The choices of a structural model. Light to import, for the command's help."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Estimator = Literal["mlr", "ml", "wlsmv", "mlm"]
Parameterization = Literal["delta", "theta"]
Equality = Literal[
    "thresholds", "loadings", "intercepts", "residuals", "residual.covariances",
    "means", "lv.variances", "lv.covariances", "regressions",
]  # fmt: skip


class SEMOptions(NamedTuple):
    """As `SEM` describes them."""

    estimator: Estimator = "mlr"
    ordered: Sequence[str] | None = None
    parameterization: Parameterization | None = None
    unit_variances: bool = False
    orthogonal: bool = False
    means: bool = False
    information: Literal["observed", "expected"] | None = None
    wishart: bool = False
