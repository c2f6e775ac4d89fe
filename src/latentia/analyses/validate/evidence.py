"""What each piece of evidence says, for the report's summary and for the paper."""

from math import isfinite

from latentia.analyses.factors.number import LOW_KMO
from latentia.analyses.factors.report.number import adequacy_sentence
from latentia.analyses.sem.report import fit
from latentia.analyses.sem.report.estimates import span
from latentia.analyses.sem.report.presenter import Presenter
from latentia.analyses.validate.tables import ValidationView, factor_words, scale_name
from latentia.document.blocks import bounded, fixed, percent
from latentia.document.cells import ALPHA

LEAST_RATIO, LEAST_ITEM_TOTAL, LEAST_RELIABILITY = 3, 0.3, 0.7
LEAST_I_CVI, LEAST_S_CVI = 0.78, 0.9


class ScaleEvidence:
    """Sentences that ``cite`` their tables can stand only in a manuscript."""

    def __init__(self, view: ValidationView, cite: bool) -> None:
        self.view, self.own, self.record, self._cite = view, view.own, view.record, cite
        self.show = Presenter.of(view, view.record.n_confirmatory)

    @property
    def doubtful_items(self) -> list[str]:
        items = (item for scale in self.record.item_analysis for item in scale.items)
        return [
            one.item
            for one in items
            if one.critical_ratio < LEAST_RATIO
            or round(one.corrected_item_total, 3) < LEAST_ITEM_TOTAL
        ]

    def items(self) -> list[str | None]:
        own, show, scales = self.own, self.show, self.record.item_analysis
        items = [item for scale in scales for item in scale.items]
        ratios = [item.critical_ratio for item in items if isfinite(item.critical_ratio)] or [
            float("nan")
        ]
        raising = [
            i.item
            for s in scales
            for i in s.items
            if round(i.alpha_if_deleted, 3) > round(s.alpha, 3)
        ]
        correlations = span(show, [item.corrected_item_total for item in items])
        return [
            own(
                "items-range",
                least=fixed(min(ratios)),
                most=fixed(max(ratios)),
                correlations=correlations,
                cited=self._see("items"),
            ),
            own("items-short", items=show.shorts(self.doubtful_items))
            if self.doubtful_items
            else own("items-met"),
            own("items-raise", items=show.shorts(raising)) if raising else None,
        ]

    def content(self) -> list[str | None]:
        if not (content := self.record.content):
            return []
        own, low = self.own, [one.item for one in content.items if round(one.cvi, 2) < LEAST_I_CVI]
        values = {
            "average": bounded(content.average, 3),
            "universal": bounded(content.universal, 3),
        }
        each = span(self.show, [one.cvi for one in content.items])
        return [
            own("content-was", each=each, cited=self._see("content"), **values),
            own("content-low", items=self.show.shorts(low)) if low else None,
            own("content-short")
            if round(content.average, 3) < LEAST_S_CVI
            else None
            if low
            else own("content-met"),
        ]

    def exploration(self) -> list[str | None]:
        if not (found := self.record.exploration):
            return []
        own, k, (kmo, _, _, _, p) = self.own, len(self.record.scales), found.adequacy
        words = factor_words(self.view)
        kinds = {"misplaced": found.misplaced, "weak": found.weak, "crossed": found.crossed}
        doubts = [
            own(f"efa-{kind}", items=self.show.shorts(items))
            for kind, items in kinds.items()
            if items
        ]
        return [
            adequacy_sentence(words, found.adequacy),
            own("unsuitable") if kmo < LOW_KMO or p >= ALPHA else None,
            own(
                "parallel-agrees" if found.suggested == k else "parallel-differs",
                count=found.suggested,
                k=k,
                cited=self._see("scree"),
            ),
            words(f"recount-{found.reason}", supported=found.supported) if found.reason else None,
            own(
                "efa-explained", k=k, share=percent(found.explained), cited=self._see("exploratory")
            ),
            *(doubts or [own("efa-clean")]),
        ]

    @property
    def model(self) -> str:
        count = len(self.record.scales)
        return self.own("the-correlated" if count > 1 else "the-single", k=count)

    def rivals(self) -> list[str | None]:
        own, show, rivals = self.own, self.show, self.record.rivals
        sentences: list[str | None] = []
        for i, rival in enumerate(rivals):
            name, is_cited = own(f"the-{rival.name}"), any(one.difference for one in rivals[:i])
            told = fit.rival_verdict(show, rival, name, "" if is_cited else self._see("comparison"))
            if rival.fit and not told:
                figures = fit.brief_figures(show, rival.fit, show.solution.fit.version)
                told = own("rival-had", name=name, figures=figures)
            sentences.append(told)
        proper = {rival.name: rival for rival in self.record.rivals if rival.admissible}
        single = proper.get("one-factor")
        return [
            *sentences,
            own("no-dimensions")
            if single and single.difference and single.difference.p >= ALPHA
            else None,
            own("bifactor-caution") if "bifactor" in proper else None,
            own("three-factors") if len(self.record.scales) == 3 else None,
        ]

    def criteria(self) -> list[str | None]:
        own, view, sentences = self.own, self.view, []
        for i, criterion in enumerate(dict.fromkeys(one.criterion for one in self.record.criteria)):
            found = [
                one
                for one in self.record.criteria
                if one.criterion == criterion and isfinite(one.r)
            ]
            unclear = [scale_name(view, one.scale) for one in found if not one.p < ALPHA]
            code = (
                "criterion-all"
                if not unclear
                else "criterion-none"
                if len(unclear) == len(found)
                else "criterion-some"
            )
            if found:
                about = {
                    "criterion": view.named([criterion])[0],
                    "values": span(self.show, [one.r for one in found]),
                }
                sentences.append(
                    own(
                        "criterion-was",
                        verdict=own(code, scales=unclear),
                        cited="" if i else self._see("criteria"),
                        **about,
                    )
                )
        return sentences

    def reliability(self) -> list[str | None]:
        own, record, view = self.own, self.record, self.view
        sentences: list[str | None] = []
        for code, scales in {
            "scales": record.item_analysis,
            "whole": [record.total] if record.total else [],
        }.items():
            values = {
                "alpha": [s.alpha for s in scales],
                "omega": [s.omega for s in scales],
                "split": [s.odd_even.spearman_brown for s in scales],
            }
            known = {
                kind: list(filter(isfinite, own_values)) for kind, own_values in values.items()
            }
            if parts := [
                own(f"{kind}-was", values=span(self.show, v)) for kind, v in known.items() if v
            ]:
                code = "whole" if len(scales) == 1 else code
                sentences.append(
                    own(
                        f"reliability-{code}",
                        parts=parts,
                        cited="" if sentences else self._see("reliability"),
                    )
                )
        low = [
            view.label(s.name)
            for s in record.item_analysis
            if round(s.alpha, 3) < LEAST_RELIABILITY
        ]
        sentences.append(own("alpha-low", scales=low) if low else own("alpha-met"))
        if record.retest:
            low = [
                scale_name(view, r.scale)
                for r in record.retest
                if round(r.agreement.value, 3) < LEAST_RELIABILITY
            ]
            values = span(self.show, [retest.agreement.value for retest in record.retest])
            n = max(retest.n for retest in record.retest)
            sentences.append(
                own("retest-low" if low else "retest-met", n=n, values=values, scales=low)
            )
        return sentences

    def _see(self, key: str) -> str:
        return self.show.see(key, self._cite)
