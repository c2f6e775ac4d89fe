"""The report of an RBF network: how well it predicts, and what it has learned."""

from latentia.report.rbf.assembly import rbf_document, rbf_model_document, rbf_summary

__all__ = ["rbf_document", "rbf_model_document", "rbf_summary"]
