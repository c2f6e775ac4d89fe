"""The report of a factor analysis, and the summaries of factor models."""

from latentia.report.factors.assembly import factors_document, factors_summary
from latentia.report.factors.model import factors_model_document

__all__ = ["factors_document", "factors_model_document", "factors_summary"]
