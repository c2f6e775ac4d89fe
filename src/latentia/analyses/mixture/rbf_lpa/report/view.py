"""RBF-LPA's part of the results, beside the view of the whole."""

from latentia.analyses.mixture.rbf_lpa.results import CurvedTerm, RBFLPAFindings
from latentia.analyses.mixture.report.view import MixtureView


class RBFLPAView:
    """``say`` has RBF-LPA's own wording."""

    def __init__(self, mixture: MixtureView, record: RBFLPAFindings) -> None:
        self.mixture, self.record, self.say = mixture, record, mixture.say.under("network")
        self.has_bands = record.resamples > 1
        self.dropped = [name for name in record.predictors if name not in record.kept]
        self.curved = record.curved
        if record.units and not self.curved:  # results that were stored without their terms
            self.curved = [CurvedTerm(record.kept, record.units * mixture.k)]
