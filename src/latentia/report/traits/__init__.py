"""The documents of an item response analysis."""

from latentia.report.traits.assembly import traits_document, traits_model_document, traits_summary

__all__ = ["traits_document", "traits_model_document", "traits_summary"]
