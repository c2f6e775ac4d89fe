"""The table and the sentences of total, direct and indirect effects, whatever predicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from latentia.analyses.mediation.routes import MediatedEffect
from latentia.document.blocks import Cell, Number, percent
from latentia.document.cells import headers, suited_to_errors
from latentia.study.report.view import Words

MOST_TOLD = 8  # pairs of a predictor and an outcome


@dataclass(frozen=True)
class EffectWords:
    """The functions name a predictor and any other variable, and say which predictors are
    categories, whose effects are relative to a reference."""

    own: Words
    predictor: Callable[[str], str]
    variable: Callable[[str], str]
    is_relative: Callable[[str], bool]

    def rows(self, effects: Sequence[MediatedEffect]) -> tuple[list[str], list[list[Cell]]]:
        own, rows = self.own, []
        for pair in _pairs(effects):
            subject = own(
                "pair",
                predictor=self.predictor(pair[0].predictor),
                outcome=self.variable(pair[0].outcome),
            )
            for effect in pair:
                name = own(f"kind-{effect.kind}", route=self._route(effect))
                rows.append(
                    [
                        subject if effect is pair[0] else "",
                        name,
                        *self.cells(effect),
                        _share(effect, pair) or "",
                    ]
                )
        return [
            own("relation"),
            own("effect"),
            own("estimate"),
            *headers("SE", "95% CI"),
            own("share"),
        ], rows

    def cells(self, effect: MediatedEffect) -> list[Cell]:
        value, se, lower, upper = _numbers(effect)
        return [value, se, self.own.under("report").interval(lower, upper)]

    def paragraphs(self, effects: Sequence[MediatedEffect]) -> list[list[str]]:
        pairs = _pairs(effects)
        if pairs[MOST_TOLD:]:
            found = sum(any(e.is_nonzero for e in pair if e.kind == "route") for pair in pairs)
            return [[self.own("many-pairs", count=found)]]
        return list(map(self._sentences, pairs))

    def _sentences(self, pair: Sequence[MediatedEffect]) -> list[str]:
        """They speak of associations, and never call a mediation "full": that would be to accept a
        null hypothesis."""
        own, (total, direct, *_) = self.own, pair
        routes = [effect for effect in pair if effect.kind == "route"]
        found, others = [e for e in routes if e.is_nonzero], [e for e in routes if not e.is_nonzero]
        subject = {
            "predictor": self.predictor(total.predictor),
            "outcome": self.variable(total.outcome),
        }
        opening = "relative" if self.is_relative(total.predictor) else "total"
        sentences = [
            own(
                f"{opening}-was",
                figures=self._figures(total),
                verdict=self._verdict(total),
                **subject,
            )
        ]
        for effect in found:
            share = _share(effect, pair)
            part = own("its-share", share=share) if share else ""
            sentences.append(
                own(
                    "route-found",
                    route=self._route(effect),
                    figures=self._figures(effect),
                    share=part,
                )
            )
        if others[2:]:
            sentences.append(own("routes-others" if found else "routes-none"))
        else:
            sentences += [
                own("route-absent", route=self._route(e), figures=self._figures(e)) for e in others
            ]
        sentences.append(
            own("direct-was", figures=self._figures(direct), verdict=self._verdict(direct))
        )
        if direct.is_nonzero and any(effect.estimate * direct.estimate < 0 for effect in found):
            sentences.append(own("suppression"))
        return sentences

    def _route(self, effect: MediatedEffect) -> str:
        return " → ".join(map(self.variable, effect.through))

    def _figures(self, effect: MediatedEffect) -> str:
        value, _, lower, upper = _numbers(effect)
        return self.own(
            "figures", value=value, limits=self.own.under("report").confidence(lower, upper) or ""
        )

    def _verdict(self, effect: MediatedEffect) -> str:
        return self.own("significant" if effect.is_nonzero else "not-significant")


def _pairs(effects: Sequence[MediatedEffect]) -> list[list[MediatedEffect]]:
    return [list(pair) for _, pair in groupby(effects, lambda effect: effect[:2])]


def _numbers(effect: MediatedEffect) -> list[Number]:
    """A limit that would round to zero keeps its digits, since its sign is the verdict."""
    nearest = min(abs(effect.lower), abs(effect.upper))
    show = suited_to_errors([effect.estimate], [min(effect.se, max(nearest, effect.se / 100))], 3)
    return list(map(show, effect[4:8]))


def _share(effect: MediatedEffect, pair: Sequence[MediatedEffect]) -> Number | None:
    """Of the total, which means nothing if that may be zero or its parts cancel."""
    total = pair[0]
    is_whole = total.is_nonzero and all(e.estimate * total.estimate > 0 for e in pair)
    return percent(effect.estimate / total.estimate) if is_whole and effect is not total else None
