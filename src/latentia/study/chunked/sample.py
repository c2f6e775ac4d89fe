"""Who is analysed, of a table in chunks, and with what variables.

The table is read once, and its distinct cells are counted. The codebook is drafted and checked on a
stand-in of those, by the code that serves a table in memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from latentia.data.arrays import has_answer
from latentia.data.chunked.arrays import ChunkedArray, each, kept
from latentia.data.chunked.chunk import Roles
from latentia.data.chunked.lazy import Spool
from latentia.data.chunked.tallied import UNUSED, Stretch, Tallies
from latentia.data.codes import Counts
from latentia.data.keys import refuse_forgotten_keys, refuse_unreached_limits
from latentia.data.scales import Scale
from latentia.data.source import source_of, with_source
from latentia.engine.protocols import Booleans
from latentia.messages import DataError, Finding
from latentia.models.chunked.scoring import merged
from latentia.study.chunked.coding import ChunkCoding
from latentia.study.chunked.exclusions import Rule
from latentia.study.preparation import Prepared, add_scales, scale_findings
from latentia.study.records import Analysed, Exclusion, Screening, SkippedItems
from latentia.study.settings import Settings
from latentia.study.variables import Variables, variables_of

COUNTED = "scale-unscored", "scale-partial-mean", "scale-partial-sum"


class StandingIn(Prepared):
    def screen_numbers(self, names: Sequence[str], rows: Booleans) -> None:
        """Left to the summary, which has the spread of all rows."""


@dataclass
class RowCounts:
    """Of the rows that no rule excluded."""

    empty: int = 0
    weightless: int = 0
    incomplete: int = 0
    skipping: int = 0  # analysed rows with a gap among the scales' items
    skipped: int = 0  # such gaps
    remarks: dict[str, list[Finding]] = field(default_factory=dict)  # that count rows, by scale


class SampleInChunks:
    """``prepared`` is of the stand-in, whose ``used`` rows count those that are analysed."""

    def __init__(self, tallies: Tallies, stretches: Spool, settings: Settings) -> None:
        self.tallies, self.stretches, self.settings = tallies, stretches, settings
        # A byte for each row only if there are rules.
        everyone = np.broadcast_to(True, tallies.length)
        self.included = everyone.copy() if settings.exclude else everyone
        self.exclusions: list[Exclusion | Screening] = []
        self.findings: list[Finding] = []
        self.counts = RowCounts()

    def exclude(self) -> None:
        for text in self.settings.exclude:
            rule = Rule(text, self._variables(), self.tallies, self.stretches, self.included)
            self.exclusions.append(rule.apply(self.findings))
            if not self.included.any():
                raise DataError("all-excluded", rules=list(self.settings.exclude))

    def prepare(self, roles: Roles) -> None:
        """Score the scales, and tell the tallies of the rows without an answer or a weight."""
        self._stand_in(screen=False)
        for stretch in self.stretches:
            self._count(stretch, roles)
        self._stand_in(screen=True)
        prepared = self.prepared
        if prepared.scales:
            self._check_keys()
        with self.tallies.locating(prepared.variables.codebook):
            prepared.variables.use_as_numbers(roles.weights)
            for name in roles.weights:
                prepared.refuse_coded_weights(name, self._weights(name))

    @property
    def coding(self) -> ChunkCoding:
        return ChunkCoding(self.tallies, self.prepared.variables, self._scale_settings)

    @property
    def scale_findings(self) -> list[Finding]:
        """The stand-in's own remarks, and those that count the table's rows."""
        return scale_findings(
            [
                replace(scale, findings=(*scale.findings, *self.counts.remarks[scale.name]))
                for scale in self.prepared.scales
            ]
        )

    def counted(self, analysed: Analysed, used: int) -> Analysed:
        """``analysed`` with the counts of the table in place of the stand-in's."""
        counts, skipped = self.counts, analysed.skipped_items
        if skipped:
            share = counts.skipped / (used * skipped.items)
            skipped = SkippedItems(skipped.items, counts.skipping, share)
        return replace(
            analysed,
            rows=self.tallies.length,
            rows_used=used,
            rows_weightless=counts.weightless,
            rows_incomplete=counts.incomplete,
            skipped_items=skipped,
        )

    def _variables(self) -> Variables:
        stand_in = self.tallies.stand_in()
        variables = variables_of(stand_in.cells, self.settings, stand_in.people)
        variables.included, self.used = stand_in.included, stand_in.used
        return variables

    def _stand_in(self, screen: bool) -> None:
        variables, scales = self._variables(), []
        table, scores = variables.table, self.tallies.stand_in_scores()
        variables.table = with_source(
            table[variables.included].reindex(table.index), source_of(table)
        )
        for given in self.settings.scales:
            names = variables.table.columns if screen else ()
            people = {name: np.asarray(variables.people(name)) for name in names}
            with self.tallies.locating(variables.codebook):
                (scale,) = add_scales(variables, [given], screen=screen, people=people)
            if screen:  # the stand-in's rows are nobody's, and neither are their scores
                variables.table[scale.name] = scores[scale.name]
            remarks = (remark for remark in scale.findings if remark.code not in COUNTED)
            scales.append(replace(scale, findings=tuple(remarks)))
        findings = [*variables.codebook.remarks, *self.findings]
        self.prepared = StandingIn(
            variables.cells, variables, self.settings, self.exclusions, scales, findings
        )
        self._scale_settings = self.prepared.scale_settings

    def _count(self, stretch: Stretch, roles: Roles) -> None:
        coding, counts, included = self.coding, self.counts, self.included[stretch.rows]
        scales = coding.scored(stretch, included) if coding.scales else []
        scores = {scale.name: scale.values for scale in scales}
        seen = [
            pd.notna(
                scores[name] if name in scores else coding.column(name, stretch, included).array
            )
            for name in roles.indicators
        ]
        answered, weightless = np.any(seen, axis=0), np.zeros(len(included), bool)
        for name in roles.weights:
            weightless |= (coding.column(name, stretch, included) == 0).to_numpy()
        used = answered & ~weightless
        self.tallies.set_aside(stretch, included & ~used, UNUSED)
        counts.empty += int((included & ~answered).sum())
        counts.weightless += int(weightless.sum())
        counts.incomplete += int((used & ~np.all(seen, axis=0)).sum())
        if scales:
            self._count_scales(stretch, scales, used)

    def _count_scales(self, stretch: Stretch, scales: Sequence[Scale], used: Booleans) -> None:
        counts, own, gaps = self.counts, self.prepared.variables.codebook.entries, {}
        for scale in scales:
            self.tallies.add_scores(scale.name, np.where(used, scale.values, np.nan), stretch)
            columns = zip(scale.items, scale.keyed.T, strict=True)
            gaps |= {item: np.isnan(answers[used]) for item, answers in columns if item in own}
            # Whoever skipped a whole scale and is not analysed is reported once, as left out.
            unscored = int((np.isnan(scale.values) & (used | has_answer(scale.keyed))).sum())
            remarks = [
                Finding(f.code, f.values | ({"count": unscored} if f.code == COUNTED[0] else {}))
                for f in scale.findings
                if f.code in COUNTED[0 if unscored else 1 :]
            ]
            counts.remarks[scale.name] = merged([*counts.remarks.get(scale.name, ()), *remarks])
        counts.skipping += int(np.any(list(gaps.values()), axis=0).sum())
        counts.skipped += int(np.sum(list(gaps.values())))

    def _check_keys(self) -> None:
        coding = self.coding

        def keyed(stretch: Stretch) -> tuple[np.ndarray, ...]:
            included = self.included[stretch.rows]
            return *(s.keyed for s in coding.scored(stretch, included)), stretch.people * included

        rows = kept(each(keyed, ChunkedArray.of(self.stretches, lambda stretch: [stretch])))
        scales = [replace(scale, keyed=rows[i]) for i, scale in enumerate(self.prepared.scales)]
        refuse_forgotten_keys(scales, rows[-1])
        refuse_unreached_limits(scales, rows[-1])

    def _weights(self, name: str) -> Counts:
        """The weights of the rows that have an answer, with how many rows hold each."""
        variables = self.prepared.variables
        counts = self.tallies.counts[column := variables.codebook.entries[name].column]
        places = self.tallies.rows_of(column, counts.cells)
        values = pd.to_numeric(variables.table[name], errors="coerce").to_numpy(float)
        return Counts.of(np.where(self.used | (values == 0), values, np.nan)[places], counts.rows)
