"""Shapes the docs' API page. It is a griffe extension, which zensical.toml names."""

from itertools import groupby
from typing import Any

import griffe

import latentia

# What the docs show is promised to keep working. The estimators' other methods serve the analyses.
METHODS = {
    *("fit", "fit_predict", "fit_correlation", "partial_fit", "save", "to_json", "message"),
    *("predict", "predict_proba", "predict_interval", "decision_function", "sample"),
    *("score", "score_samples", "transform", "inverse_transform", "get_covariance"),
    *("posterior", "bartlett_scores", "adjusted_fit", "local_scores", "reconstruct"),
    *("trait_scores", "sum_score_table", "curves", "parameters", "contributions"),
    *("residuals", "modification_indices", "reliability", "compare"),
}


def place(name: str) -> tuple[bool, bool]:
    """Functions come first, then estimators, then exceptions."""
    public = getattr(latentia, name)
    is_class = isinstance(public, type)
    return is_class, is_class and issubclass(public, Exception)


def join_shared(docstring: griffe.Docstring) -> None:
    """Griffe would give every parameter of a line such as "a, b" the first one's default."""
    signature = getattr(docstring.parent, "parameters", {})
    for section in docstring.parsed:
        if isinstance(section, griffe.DocstringSectionParameters):
            lines = [list(line) for _, line in groupby(section.value, lambda p: p.description)]
            section.value = [first for first, *_ in lines]
            for first, *others in lines:
                first.annotation = None
                if others:
                    names = [p.name for p in (first, *others)]
                    first.name = ", ".join(names)
                    first.value = ", ".join(str(signature[name].default) for name in names)


class ApiPage(griffe.Extension):
    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        for name, member in cls.members.items():
            if name not in METHODS and not member.is_alias:
                member.docstring = None  # which hides it

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        """The package imports its names lazily, so its source does not say where they are."""
        griffe.DataclassesExtension().on_package(pkg=pkg)  # the docstrings need the signatures
        pkg.docstring, pkg.exports = None, [*sorted(latentia.__all__, key=place)]
        for name in latentia.__all__:
            public = getattr(latentia, name)
            pkg.set_member(name, griffe.Alias(name, f"{public.__module__}.{public.__name__}"))
            join_shared(pkg[name].docstring)
