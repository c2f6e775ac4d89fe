"""Types or a continuum? The evidence, and what the profiles leave unexplained."""

from math import isfinite

import numpy as np

from latentia.analyses.mixture.report.choice import criterion
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.mixture.results import ContinuumCheck
from latentia.document.blocks import Block, Table, bounded, fixed, percent


def continuum_blocks(view: MixtureView) -> list[Block]:
    say, check = view.say, view.record.continuum
    if not check:
        return []
    blocks: list[Block] = [say.heading("continuum"), say.paragraph(*_shape(view, check))]
    if compared := _baselines(view, check, True):
        blocks.append(say.paragraph(*compared, say("continuum-supporting")))
    blocks.append(_table(view, check))

    labels, key = view.numbered(view.record.indicators)
    matrix = check.residual_correlations
    rows = [
        [label, *(bounded(r) if j < i else "" for j, r in enumerate(row[:-1]))]
        for i, (label, row) in enumerate(zip(labels, matrix, strict=True))
    ]
    header = [say("indicator"), *map(str, range(1, len(labels)))]
    assumed = "zero" if view.settings.covariances == "zero" else "free"
    assumed = "linked" if view.edges else assumed
    undefined = say("residuals-undefined") if not np.isfinite(matrix).all() else None
    note = view.note(key, say("residuals-note"), say(f"residuals-{assumed}"), undefined)
    title, names = say("residuals-title"), view.item_labels
    return [*blocks, Table("residual-correlations", title, header, rows, note, variables=names)]


def continuum_methods(view: MixtureView) -> str | None:
    if not (check := view.record.continuum):
        return None
    shapes = (
        view.say("methods-shapes", threshold=check.threshold) if isfinite(check.share) else None
    )
    compared = view.say("methods-one-factor") if isfinite(check.one_factor_bic) else None
    return view.say.prose(compared, shapes)


def continuum_sentences(view: MixtureView) -> list[str | None]:
    """For the manuscript, which keeps quiet about no model that fitted better."""
    if not (check := view.record.continuum):
        return []
    with_normal = check.one_normal_bic < check.profiles_bic
    compared = _baselines(view, check, with_normal)
    cited = view.say("results-continuum") if compared or isfinite(check.share) else None
    return [cited, *_shape(view, check), *compared]


def _table(view: MixtureView, check: ContinuumCheck) -> Table:
    say = view.say
    bics = {"profiles": check.profiles_bic, "factor": check.one_factor_bic}
    bics["normal"] = check.one_normal_bic
    rows = [[say(f"continuum-model-{name}"), fixed(bic)] for name, bic in bics.items()]
    share = say("continuum-note", share=percent(check.share)) if isfinite(check.share) else None
    header = [say("model"), criterion(view)]
    return Table("continuum", say("continuum-title"), header, rows, view.note(share))


def _shape(view: MixtureView, check: ContinuumCheck) -> list[str | None]:
    say, small = view.say, view.k - check.substantive
    left_out = say("continuum-small", count=small) if small else None
    if not isfinite(check.share):
        return [left_out, say("continuum-two" if check.substantive == 2 else "continuum-one")]
    verdict = "ordered" if check.share >= check.threshold else "shapes"
    return [left_out, say(f"continuum-{verdict}", share=percent(check.share))]


def _baselines(view: MixtureView, check: ContinuumCheck, with_normal: bool) -> list[str | None]:
    """How one factor, and perhaps one normal distribution, fit beside the profiles."""
    say, normal = view.say, check.one_normal_bic if with_normal else np.nan
    sentences: list[str | None] = [
        say(
            "continuum-better" if bic < check.profiles_bic else "continuum-worse",
            model=say(f"continuum-one-{name}"),
            bic=fixed(bic),
            profiles=fixed(check.profiles_bic),
        )
        for name, bic in {"factor": check.one_factor_bic, "normal": normal}.items()
        if isfinite(bic)
    ]
    if sentences and check.substantive < view.k:
        sentences.append(say("continuum-beside"))
    if sentences and view.is_complex:
        sentences.append(say("continuum-design"))
    return sentences
