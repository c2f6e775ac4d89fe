"""The chosen solution as an Mplus input and data file, so that a sceptic can check it there.

The input is in English whatever the report's language, as Mplus itself is.
"""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from latentia import __version__
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.profiles.settings import ProfileSettings
from latentia.document.blocks import plain
from latentia.document.typesetting import wrap
from latentia.models.mixture.estimates import MomentEstimates
from latentia.study.results import Results

FREQUENCY, WEIGHT, CLUSTER, STRATUM = range(4)  # the labels of these columns in `Results.variables`
WIDTH = 80  # Mplus ignores what stands beyond the 90th byte of a line
MISSING = "*"  # unlike -999, no answer can be mistaken for it

ProfileResults = Results[FullMixtureRecord[TestedFit], ProfileSettings]


def mplus_files(results: ProfileResults) -> dict[str, bytes]:
    """The contents of ``mplus/model.inp`` and ``mplus/data.dat``."""
    if not (results.settings.mplus and (moments := results.record.solution.moments)):
        return {}
    table = results.variables
    # A row for each person, because Mplus takes no frequencies beside clusters.
    people = np.repeat(np.arange(len(table)), np.rint(table[FREQUENCY]).astype(int))
    answers = table[list(results.record.indicators)].to_numpy(float)[people]
    units = _units(answers)
    columns = {f"y{i}": column for i, column in enumerate((answers / units).T, 1)}
    if WEIGHT in table:
        weights = table[WEIGHT].to_numpy(float)[people]
        columns["wt"] = weights / weights.mean()
    if CLUSTER in table:
        columns["clus"] = table[CLUSTER].to_numpy(float)[people] + 1
    if results.settings.strata:
        columns["strat"] = table[STRATUM].to_numpy(float)[people] + 1

    # Dividing an answer by its unit multiplies its density by the same.
    shift = np.sum(columns.get("wt", 1) * (~np.isnan(answers) @ np.log(units)))
    lines = [
        *_preamble(results, units, shift),
        *_commands(results, list(columns), incomplete=bool(np.isnan(answers).any())),
        *_model(results, moments, units),
    ]
    rows = (
        " ".join(MISSING if np.isnan(value) else f"{value:.12g}" for value in row)
        for row in np.column_stack(list(columns.values()))
    )
    return {
        "mplus/model.inp": "".join(f"{line}\n" for line in lines).encode(),
        "mplus/data.dat": "".join(f"{row}\n" for row in rows).encode(),
    }


def _units(answers: np.ndarray) -> np.ndarray:
    """Powers of ten that bring very wide or narrow indicators into a range that Mplus can fit."""
    powers = np.floor(np.log10(np.nanstd(answers, axis=0)))
    return 10.0 ** np.where((powers > 1) | (powers < -2), powers, 0)


def _preamble(results: ProfileResults, units: np.ndarray, shift: float) -> Iterator[str]:
    chosen = results.record.chosen_fit
    yield f"TITLE: Latent profiles, K = {chosen.k}, from latentia {__version__}"
    yield ""
    yield f"! Expected log-likelihood (H0 value): {chosen.loglik + shift:.3f}"
    yield f"! Expected number of free parameters: {chosen.n_parameters}"
    if (units != 1).any():
        yield f"! Before indicators were rescaled, the log-likelihood was {chosen.loglik:.3f}."
    yield "! The start values are latentia's solution. To look for a better one, set"
    yield "! STARTS = 500 100."
    if results.settings.standardize:
        yield "! The indicators are z-scores."
    for i, (name, unit) in enumerate(zip(results.record.indicators, units, strict=True), 1):
        yield from _comment(f"y{i} = {name}" if unit == 1 else f"y{i} = {1 / unit:g} times {name}")
    for short, key in {"wt": "weights", "clus": "cluster", "strat": "strata"}.items():
        if name := getattr(results.settings, key):
            yield from _comment(f"{short} = {name}")
    if chosen.k > 1:
        yield "! TECH11 and TECH14 drop the first class, so the largest stands last."
    for c, name in enumerate(reversed(results.record.class_names), 1):
        if name or chosen.k > 1:
            yield from _comment(f"c#{c} = {name or f'Profile {chosen.k + 1 - c}'}")
    yield ""


def _commands(results: ProfileResults, names: Sequence[str], *, incomplete: bool) -> Iterator[str]:
    k, weighted, clustered = results.record.chosen, "wt" in names, "clus" in names
    # Mplus's bootstrap test, like ours, needs a simple random sample.
    bootstrapped, stratified = k > 1 and not results.settings.is_complex, "strat" in names
    commands = {
        "DATA": {"FILE = data.dat": True},
        "VARIABLE": {
            f"NAMES = {' '.join(names)}": True,
            f"USEVARIABLES = {' '.join(names[: len(results.record.indicators)])}": True,
            f"MISSING = {MISSING}": True,
            "WEIGHT = wt": weighted,
            "CLUSTER = clus": clustered,
            "STRATIFICATION = strat": stratified,
            f"CLASSES = c({k})": True,
        },
        "ANALYSIS": {
            "TYPE = MIXTURE" + " COMPLEX" * (clustered or stratified): True,
            "ESTIMATOR = MLR": True,
            "COVERAGE = 0": incomplete,
            "STARTS = 0": True,
            # The tests fit K - 1 classes too, which would otherwise get no random starts either.
            "K-1STARTS = 200 40": k > 2,
            "LRTSTARTS = 0 0 100 20": bootstrapped,
        },
        "OUTPUT": {"TECH11" + " TECH14" * bootstrapped: k > 1},
    }
    for command, options in commands.items():
        if wanted := [option for option, applies in options.items() if applies]:
            yield f"{command}:"
            for option in wanted:
                yield from textwrap.wrap(
                    f"{option};", WIDTH, initial_indent="  ", subsequent_indent="    "
                )


def _model(results: ProfileResults, moments: MomentEstimates, units: np.ndarray) -> Iterator[str]:
    """One parameter a line, since a label applies to everything on its line."""
    settings, shares = results.settings, results.record.solution.shares.value[::-1]
    means, variances = moments.means.value[::-1] / units, moments.variances.value[::-1] / units**2
    covariances = []
    if moments.covariances:
        covariances = moments.covariances.value[::-1] / np.outer(units, units)
    pairs = list(combinations(range(len(units)), 2)) if moments.covariances else []

    def label(kind: str, name: str) -> str:
        """Parameters with the same label are held equal."""
        return f" ({name})" if getattr(settings, kind) == "equal" else ""

    yield "MODEL:"
    yield "  %OVERALL%"
    for c, logit in enumerate(np.log(shares[:-1] / shares[-1]), 1):
        yield f"  [c#{c}*{logit:.8f}];"
    for i, j in pairs:
        yield f"  y{i + 1} WITH y{j + 1};"
    for c in range(len(shares)):
        yield f"  %c#{c + 1}%"
        for i, mean in enumerate(means[c], 1):
            yield f"  [y{i}*{mean:.8f}];"
        for i, variance in enumerate(variances[c], 1):
            yield f"  y{i}*{variance:.10f}{label('variances', f'v{i}')};"
        for i, j in pairs:
            value, name = covariances[c][i, j], f"w{i + 1}_{j + 1}"
            yield f"  y{i + 1} WITH y{j + 1}*{value:.10f}{label('covariances', name)};"


def _comment(text: str) -> list[str]:
    lines = wrap(" ".join(plain(text).split()), WIDTH, lambda line: len(line.encode()))
    return [f"! {line}" for line in lines]
