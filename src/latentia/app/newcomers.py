"""Scoring new people in the worker, as `latentia predict` does."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from latentia.app import jobs
from latentia.app.jobs import Upload
from latentia.data.io.reading import read_cells
from latentia.data.source import Source, source_of
from latentia.messages import LatentiaError
from latentia.messages.stops import accepting, recorded
from latentia.models.storage import load
from latentia.study.options import CONTRIBUTIONS
from latentia.study.scoring import Scored, score_new, with_gap_words
from latentia.study.settings import Settings

MODEL = "model.json"
OPTIONS = {key: Settings.options()[key] for key in (*Settings.READING, "keep", "accept")}
OPTIONS[CONTRIBUTIONS.key] = CONTRIBUTIONS


class Newcomers(NamedTuple):
    """A file of new people, and what came of it with this ``model`` and these ``settings``.

    A refusal is kept like a result, so that the file stays for the fields that mend it.
    """

    upload: Upload
    model: bytes = b""
    settings: Mapping[str, Any] = {}
    source: Source | None = None
    scored: Scored | None = None
    count: int = 0  # of those who got a score
    refusal: LatentiaError | None = None


def score(asked: Newcomers) -> Newcomers:
    jobs.progress("app-stage-scoring", 0, 1)
    source, typed = None, dict(asked.settings)
    contributions = typed.pop(CONTRIBUTIONS.key, None) or None
    try:
        with jobs.on_disk(Upload(MODEL, asked.model)) as path:
            model = load(path)
        settings = with_gap_words(Settings.checked(typed), model)
        with accepting(settings.accept) as passed, jobs.on_disk(asked.upload) as path:
            source = source_of(frame := read_cells(path, **settings.reading))
            scored = score_new(model, frame, settings.keep, settings.lang, contributions)
    except LatentiaError as refusal:
        return asked._replace(source=source, refusal=refusal)
    scored.findings[:0] = recorded(settings.accept, passed)
    recipe = model.recipe_
    prepared = [scale.name for scale in recipe.scales]
    prepared += [name for factors in recipe.factor_scores for name in factors.names]
    return asked._replace(source=source, scored=scored, count=_count(scored, prepared))


def _count(scored: Scored, prepared: Sequence[str]) -> int:
    """Scales that were ``prepared`` for the model are not its scores."""
    own = [name for name in scored.added if name not in prepared]
    return int(scored.table[own].notna().any(axis=1).sum())
