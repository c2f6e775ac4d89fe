"""The steps of measurement invariance, the items that break it, and the latent means."""

from collections.abc import Sequence

from latentia.analyses.sem.report.fit import (
    brief_figures,
    difference_cells,
    difference_figures,
    missed,
    version_note,
)
from latentia.analyses.sem.report.presenter import Presenter
from latentia.document.blocks import Block, Cell, Number, Table, bounded, fixed, p_value
from latentia.document.cells import ALPHA, headers, p_in_text, stated, suited_to_errors
from latentia.models.sem.invariance import Invariance, InvarianceStep, LatentMean
from latentia.study.manuscript.draft import Advice, Sentences

MOST_TOLD = 6


class InvarianceReport:
    """``groups`` are their labels and sizes. Without any, the comparison is over time."""

    def __init__(
        self, show: Presenter, invariance: Invariance, groups: Sequence[tuple[str, int]], n: int
    ) -> None:
        self.show, self.own, self.invariance = show, show.own, invariance
        self.groups, self.size = groups, show.say("n", n=sum(size for _, size in groups) or n)

    def blocks(self) -> list[Block]:
        sentences = (part for part in self.sentences(cite=False) if isinstance(part, str))
        tables = self._steps(), self._items(), self._means()
        return [
            self.own.heading("invariance"),
            self.own.paragraph(*sentences),
            *filter(None, tables),
        ]

    def methods(self) -> Sentences:
        own, is_ordinal = self.own, bool(self.show.solution.ordered)
        return [
            own("methods-invariance" if self.groups else "methods-invariance-time"),
            own("methods-thresholds") if is_ordinal else None,
            own("methods-binary") if self.invariance.is_merged else None,
            own("methods-steps"),
            own("methods-scaled-difference")
            if self.show.solution.estimator in ("mlr", "mlm")
            else None,
            own("methods-partial")
            if any(step.is_partial for step in self.invariance.steps)
            else None,
        ]

    def sentences(self, cite: bool = True) -> Sentences:
        own, (first, *steps) = self.own, self.invariance.steps
        see = self.show.see("invariance", cite)
        figures = brief_figures(self.show, first.indices, self.invariance.version)
        names = [own("group-size", name=name, n=size) for name, size in self.groups]
        sentences: Sentences = [
            own("compared", groups=names, cited=see) if names else own("compared-time", cited=see),
            own(f"configural-{self._basis}", figures=figures),
        ]
        # On the way to the conclusion: each whole step up to a failure, then the partial ones.
        failed = next((i for i, step in enumerate(steps) if step.verdict == "fails"), len(steps))
        told = [step for i, step in enumerate(steps) if i <= failed or step.is_partial]
        sentences += map(self._step, told)
        return [*sentences, self.conclusion(), *self._mean_sentences(cite)]

    def conclusion(self) -> str:
        own, invariance = self.own, self.invariance
        if self._basis == "improper":
            return own("invariance-improper")
        level = "scalar" if invariance.level == "strict" else invariance.level
        if invariance.untested and level != "scalar":
            return own("invariance-untested", level=own(f"level-{invariance.untested}"))
        if level in ("configural", "thresholds"):
            return own("invariance-none")
        name = own(f"level-{invariance.level}")
        name = own("partial-level", level=name) if invariance.freed else name
        return own(
            "invariance-doubtful" if self._basis == "poor" else f"invariance-{level}", level=name
        )

    def limitations(self) -> Sentences:
        if not any(step.is_partial for step in self.invariance.steps):
            return []
        return [self.own("limit-partial"), Advice(self.own("advice-partial"))]

    @property
    def _basis(self) -> str:
        first = self.invariance.steps[0]
        if not first.admissible or first.indices.df == 0:
            return "saturated" if first.admissible else "improper"
        is_poor = (
            len(missed(first.indices, version=self.invariance.version)) > 1
            and first.indices.tested[1] < ALPHA
        )
        return "poor" if is_poor else "adequate"

    def _name(self, step: InvarianceStep) -> str:
        name = self.own(f"step-{step.step}")
        return self.own("partial-step", step=name) if step.is_partial else name

    def _step(self, step: InvarianceStep) -> str | None:
        own, say = self.own, self.show.say
        if not step.difference:
            return None
        changes = map(stated, ("ΔCFI", "ΔRMSEA", own("own-rmsea")), _changes(step))
        figures = say.figures(difference_figures(self.show, step.difference), *changes)
        freed = own("with-freed", items=self.show.shorts(step.freed)) if step.freed else ""
        equal = "all" if self.invariance.is_merged and step.step == "scalar" else step.step
        sentence = own(
            f"step-{step.verdict}", equal=own(f"equal-{equal}"), freed=freed, figures=figures
        )
        differing = [
            t.item for t in self.invariance.items if t.step == step.step and t.adjusted < ALPHA
        ]
        is_named = step.verdict == "slight" and differing and not step.is_partial
        return say.prose(
            sentence,
            own("slight-items", items=self.show.shorts(differing[:MOST_TOLD]))
            if is_named
            else None,
            None if step.admissible else own("step-improper"),
        )

    def _steps(self) -> Table:
        own, invariance, rows = self.own, self.invariance, []
        for step in invariance.steps:
            fit, indices = step.indices, step.indices.of(invariance.version)
            name = (
                self._name(step)
                if step.admissible
                else own("improper-model", name=self._name(step))
            )
            cells: list[Cell] = [
                name,
                fixed(fit.tested[0]),
                fit.df,
                bounded(indices.cfi, 3),
                bounded(indices.rmsea, 3),
            ]
            rows.append(
                [*cells, bounded(fit.srmr, 3), *difference_cells(step.difference), *_changes(step)]
            )
        freed = [
            own("freed-note", step=self._name(step), items=self.show.shorts(step.freed))
            for step in invariance.steps
            if step.freed
        ]
        sizes = [own("group-size", name=name, n=size) for name, size in self.groups]
        notes = (
            own("sizes-note", groups=sizes) if sizes else None,
            version_note(self.show, invariance.version),
        )
        header = [
            own("model"),
            *headers("χ²", "df", "CFI", "RMSEA", "SRMR", "Δχ²", "Δdf", "P", "ΔCFI", "ΔRMSEA"),
            own("own-rmsea"),
        ]
        return Table(
            "invariance",
            own("invariance-title"),
            header,
            rows,
            own.prose(self.size, *notes, own("invariance-note"), *freed),
        )

    def _items(self) -> Table | None:
        own, tests = self.own, self.invariance.items
        rows: list[list[Cell]] = [
            [
                own(f"step-{t.step}"),
                self.show.long(t.item),
                fixed(t.chi_square),
                t.df,
                p_value(t.p),
                p_value(t.adjusted),
            ]
            for t in tests
            if t.p < ALPHA
        ]
        header = [own("model"), own("item"), *headers("χ²", "df", "P"), own("adjusted-p")]
        note = own.prose(self.size, own("item-tests-note"))
        return (
            Table("item-invariance", own("item-tests-title"), header, rows, note, text_columns=2)
            if rows
            else None
        )

    def _means(self) -> Table | None:
        own, rows = self.own, []
        for mean in self.invariance.means:
            show = suited_to_errors([mean.estimate], [mean.se], 3)
            limits = self.show.say.interval(show(mean.lower), show(mean.upper))
            rows.append(
                [
                    self._subject(mean),
                    show(mean.estimate),
                    show(mean.se),
                    limits,
                    p_value(mean.p),
                    fixed(mean.d),
                ]
            )
        header = [*own.each("factor", "difference"), *headers("SE", "95% CI", "P", "d")]
        against = (
            own("means-note", group=self.groups[0][0]) if self.groups else own("means-note-time")
        )
        return (
            Table(
                "latent-means",
                own("means-title"),
                header,
                rows,
                own.prose(self.size, against, own("means-model")),
            )
            if rows
            else None
        )

    def _subject(self, mean: LatentMean) -> str:
        return (
            self.own("of-group", title=mean.factor, group=self.groups[mean.group][0])
            if self.groups
            else mean.factor
        )

    def _mean_sentences(self, cite: bool) -> list[str]:
        own, means = self.own, self.invariance.means
        if not means or self._basis == "improper":
            return []
        found = [mean for mean in means if mean.p < ALPHA]
        against = own("than-group", group=self.groups[0][0]) if self.groups else own("than-first")
        see = self.show.see("latent-means", cite)
        if not found or found[MOST_TOLD:]:
            return [own("means-many" if found else "means-none", count=len(found), cited=see)]
        told = [
            own(
                "mean-higher" if mean.estimate > 0 else "mean-lower",
                factor=mean.factor,
                where=own("within", group=self.groups[mean.group][0]) if self.groups else "",
                figures=self.show.say.bracketed(stated("d", fixed(mean.d)), p_in_text(mean.p)),
            )
            for mean in found
        ]
        return [own("means-differ", against=against, clauses=told, cited=see)]


def _changes(step: InvarianceStep) -> list[Number]:
    return [
        bounded(value, 3) for value in (step.delta_cfi, step.delta_rmsea, step.difference_rmsea)
    ]
