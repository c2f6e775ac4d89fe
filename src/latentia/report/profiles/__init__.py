"""The report of a latent profile study, made from its results dictionary alone.

One section a file. The report on latent classes shares the frame in ``assembly`` and most sections,
which take their word for a class from the results.
"""

from latentia.report.profiles.assembly import profiles_document, profiles_summary

__all__ = ["profiles_document", "profiles_summary"]
