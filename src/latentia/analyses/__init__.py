"""The analyses, each whole in the folder of its name."""

ANALYSES = (
    "profiles",
    "classes",
    "trajectories",
    "factors",
    "validate",
    "sem",
    "mediation",
    "traits",
    "compare",
    "rbf",
)
