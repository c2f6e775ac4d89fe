"""New people are scored as in every mixture."""

from latentia.analyses.mixture.scoring import score as score
