"""What an analysis tells the page, and the short report of a run in chunks, about its results."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from latentia.document.blocks import Block
from latentia.models.base import Model

if TYPE_CHECKING:
    from latentia.document.drawing.canvas import Canvas


Traits = Sequence[Mapping[str, float]]  # of each class or factor, by variable


class Naming(NamedTuple):
    """The classes or factors of the chosen solution, which the user may name."""

    usual: Sequence[str]
    given: Sequence[str]
    shares: Sequence[float]
    traits: Traits  # by which a later fit recognises them
    spreads: Mapping[str, float]  # of each trait, against which a difference is small or large
    has_reference: bool = False  # whether the others are compared with one of them
    has_cutoff: bool = False  # whether a cut-off tells some of them from the rest


class Slider(NamedTuple):
    """The values that a predictor took: a range in round steps, or categories with their labels."""

    name: str
    label: str
    matters: bool
    usual: float | str
    levels: Mapping[str, str] | None = None
    low: float = 0
    high: float = 0
    step: float = 0


class Breakdown(NamedTuple):
    """The classes' base probabilities, and what each predictor, by its label, adds to them."""

    base: Sequence[float]
    predictors: Sequence[tuple[str, Sequence[float]]]


class WhatIf(Protocol):
    """What a model expects of a person with given predictors."""

    sliders: Sequence[Slider]

    def prediction(
        self, values: Mapping[str, Any], name: str
    ) -> tuple[Sequence[tuple[str, float]], "Canvas"]:
        """Each class's name and probability, and a figure in which the person is ``name``."""

    def breakdown(self, values: Mapping[str, Any]) -> Breakdown:
        """The parts that add up to those probabilities."""


class ChunkedOutline(NamedTuple):
    """``basis`` and ``left_out`` end wording codes: what chose K, and what a full run adds."""

    basis: str | None
    left_out: Sequence[str]
    # Columns for the table of every K, by their headings.
    indices: Mapping[str, Sequence[float]] = {}
    scorer: Model | None = None  # of the rows that were analysed, if not the saved model
    # In place of that table and the model's own summary, if there is no ``basis``.
    sections: Sequence[Block] = ()
    brief: Sequence[Block] = ()  # for the terminal
