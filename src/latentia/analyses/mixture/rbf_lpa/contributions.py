"""Predictors' contributions in an analysis: their sizes in the sample, and new people's columns."""

import numpy as np
import pandas as pd

from latentia.analyses.mixture.rbf_lpa.results import ContributionSizes
from latentia.data.arrays import has_answer
from latentia.data.source import CHUNK
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.messages import Finding, Language, say
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.scoring import NewPeople

PEOPLE = 300  # sizes are averaged over a sample of so many
UNASKED = 2_000_000  # evaluations of the gate that `predict` spends on them by itself: seconds


def contribution_sizes(model: RBFLPA, sample: Sample, seed: int) -> ContributionSizes:
    contributions = model.explainer()
    people = sample.thinned(PEOPLE, np.random.default_rng([seed, 5]))
    sizes = np.average(np.abs(contributions(people.x)), axis=0, weights=people.weights)
    total = dict(zip(contributions.names, sizes.sum(axis=0), strict=True))
    ranked = sorted(model.kept_, key=lambda name: -round(total[name], 12))
    sizes = sizes[:, [contributions.names.index(name) for name in ranked]]
    sampled = len(people) if len(people) < len(sample) else None
    return ContributionSizes(ranked, contributions.base, sizes, contributions.exact, sampled)


def add_contributions(
    model: RBFLPA, new: NewPeople, x: Floats, profiles: list[str], lang: Language
) -> None:
    """The main reason for each person's predicted profile, then every probability's parts."""
    if new.contributions is False:
        return
    contributions, given = model.explainer(), has_answer(x)
    most = UNASKED // contributions.cost
    if not new.contributions and (CHUNK in new.sheet.frame.attrs or given.sum() > most):
        new.findings.append(Finding("contributions-left-out", {"most": most}))
        return
    values = np.full((len(x), len(profiles), len(contributions.names)), np.nan)
    values[given] = contributions(x[given])
    predicted = (contributions.base + values.sum(axis=2)).argmax(axis=1)
    # A gap is no reason that anyone could be told.
    coded = [predictor.name for predictor in model.network_.coding.coded]
    gaps = np.isnan(x[:, [coded.index(name) for name in contributions.names]])
    towards = np.where(gaps, 0, values[np.arange(len(x)), predicted])
    main = pd.Series(np.take(contributions.names, towards.argmax(axis=1)), dtype="string")
    new.notes.append(say("scored-contributions", lang, noun=model.analysis))
    label = say("score-main-predictor", lang, noun=model.analysis)
    new.sheet.add("main_predictor", main.where(towards.max(axis=1) > 0), label)
    for c, profile in enumerate(profiles):
        base = np.where(given, contributions.base[c], np.nan)
        new.sheet.add(f"base_p_{c + 1}", base, say("score-base", lang, name=profile))
        for name in model.kept_:
            label = say("score-contribution", lang, name=profile, predictor=name)
            column = values[:, c, contributions.names.index(name)]
            new.sheet.add(f"contribution_{c + 1}_{name}", column, label)
