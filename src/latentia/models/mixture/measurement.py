"""The measurement model: the indicators' family, and its parameters in the user's units."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from latentia.engine.categories import Categories
from latentia.engine.protocols import Family, Floats
from latentia.families import graph
from latentia.families.boundary import BOUNDARY
from latentia.families.categorical import Categorical
from latentia.families.categorical_graph import CategoricalGraph
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.fixed import Known
from latentia.families.full_gaussian import FullGaussian
from latentia.families.gaussian_graph import GaussianGraph
from latentia.families.growth.discrete import DiscreteGrowth
from latentia.families.growth.individual import IndividualGrowth
from latentia.families.growth.normal import GrowthGaussian
from latentia.families.growth.shape import GrowthShape
from latentia.families.growth.uneven import UnevenGrowth
from latentia.families.ordinal import Ordinal
from latentia.families.poisson import Poisson
from latentia.families.product import Product
from latentia.families.regression import GaussianRegression, RegressionParams
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.indicators import Indicators, Kind, Levels, Standardisation

if TYPE_CHECKING:
    from latentia.data.arrays import Column

Variances = Literal["equal", "varying"]
Covariances = Literal["zero", "equal", "varying"]
Gaussian = DiagonalGaussian | FullGaussian
BLOCKS: tuple[Kind, ...] = "nominal", "ordinal", "count", "continuous"  # in the packed order
FEW_ANSWERS = 10


@dataclass(frozen=True)
class Structure:
    """What the components' covariance matrices have in common, and which indicators are linked.

    With ``growth`` the indicators are waves. The ``variances`` are then the residuals', and the
    ``covariances`` those of the random effects.
    """

    variances: Variances = "equal"
    covariances: Covariances = "zero"
    edges: tuple[graph.Edge, ...] = ()
    growth: GrowthShape | None = None

    @property
    def pooled(self) -> "Structure":
        """The structure within this one in which profiles differ by their means alone."""
        covariances = "zero" if self.covariances == "zero" else "equal"
        return replace(self, variances="equal", covariances=covariances)

    def family(self, k: int, n_items: int, total: Floats | None = None) -> Gaussian:
        """The normal family, without the links."""
        equal = self.variances == "equal"
        if self.covariances == "zero":
            return DiagonalGaussian(k, n_items, equal)
        total = np.eye(n_items) if total is None else total
        return FullGaussian(k, n_items, equal, self.covariances == "equal", total)


class Components(NamedTuple):
    """One solution in the user's units. The arrays of a kind that is absent have width zero."""

    means: Floats  # (components, continuous indicators)
    covariances: Floats
    probabilities: Floats  # (components, the categories of all nominal and ordinal indicators)
    slopes: Floats  # (continuous indicators, regressors): the direct effects
    rates: Floats = np.empty((0, 0))  # (components, counts)
    tables: Floats = np.empty((0, 0))  # linked nominal items' probabilities given their parents
    curves: Floats | None = None  # of discrete growth, packed: its probabilities can underflow

    def record(self) -> dict[str, Floats]:
        return {name: part for name, part in self._asdict().items() if part is not None}

    @property
    def outputs(self) -> Floats:
        """Each component's expectation of `Measurement.outputs`."""
        return np.hstack(
            [part for part in (self.means, self.rates, self.probabilities) if part.size]
        )


@dataclass(frozen=True)
class Measurement:
    names: Sequence[str]
    levels: Levels
    scale: Standardisation
    structure: Structure
    kinds: Sequence[Kind]

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [i for i, kind in enumerate(self.kinds) if kind in kinds]

    @cached_property
    def continuous(self) -> list[int]:
        return self.of_kind("continuous")

    @cached_property
    def categorical(self) -> list[int]:
        return self.of_kind("nominal", "ordinal")

    @cached_property
    def numeric(self) -> list[int]:
        return self.continuous + self.of_kind("count")

    @cached_property
    def owners(self) -> list[int]:
        """The indicator that each of the `outputs` belongs to."""
        return self.numeric + [i for i in self.categorical for _ in self.levels[self.names[i]]]

    @property
    def outputs(self) -> list[str]:
        """What a component has a mean of: continuous indicators, counts, then each category."""
        categories = [f"{name}={level}" for name, levels in self.levels.items() for level in levels]
        return [self.names[i] for i in self.numeric] + categories

    @property
    def by_kind(self) -> tuple[list[str], list[str], Levels]:
        """The names of the continuous indicators and of the counts, and the others' categories."""
        numeric, split = self.outputs[: len(self.numeric)], len(self.continuous)
        return numeric[:split], numeric[split:], self.levels

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(self.names[a], self.names[b]) for a, b in self.structure.edges]

    def renamed(self, names: Sequence[str]) -> "Measurement":
        """The same model of other columns."""
        own = dict(zip(self.names, names, strict=True))
        return replace(
            self, names=names, levels={own[name]: self.levels[name] for name in self.levels}
        )

    def block(self, kind: Kind, k: int, total: Floats | None = None) -> Any:
        """The family of the indicators of one kind."""
        items = self.of_kind(kind)
        if shape := self.structure.growth:
            return self._growth(shape, kind, k, np.eye(len(items)) if total is None else total)
        parents = graph.parents_among(items, self.structure.edges)
        if kind == "count":
            return Poisson(k, len(items))
        if kind == "continuous" and any(parents):
            equal = self.structure.variances == "equal"
            return GaussianGraph(k, len(items), equal, equal, np.eye(len(items)), parents)
        if kind == "continuous":
            return self.structure.family(k, len(items), total)
        levels = tuple(len(self.levels[self.names[i]]) for i in items)
        if any(parents):
            return CategoricalGraph(k, levels, parents)
        return (Ordinal if kind == "ordinal" else Categorical)(k, levels)

    def family(
        self, k: int, total: Floats | None = None, regressors: int = 0, known: bool = False
    ) -> Family:
        """After the indicators, a row holds the ``regressors`` of direct effects, or its label."""
        blocks: dict[tuple[int, ...], Family] = {}
        for kind in self._present:
            columns, block = tuple(self.of_kind(kind)), self.block(kind, k, total)
            if kind == "continuous" and regressors:
                columns += tuple(range(len(self.names), len(self.names) + regressors))
                block = GaussianRegression(block, regressors, True)
            blocks[columns] = block
        if known:
            blocks[(len(self.names),)] = Known(k)
        if len(blocks) == 1:
            return blocks.popitem()[1]
        return Product(tuple(blocks.values()), tuple(blocks))

    def split(self, params: Any) -> dict[Kind, Any]:
        """The parameters of each kind of indicator."""
        blocks = params if isinstance(params, list) else [params]
        return dict(zip(self._present, blocks, strict=False))  # a label has none worth having

    def moments(self, params: Any) -> tuple[Floats, Floats]:
        """Every start's means and covariances of the standardised continuous indicators."""
        return self.block("continuous", 1).moments(self.split(params)["continuous"])

    def probabilities(self, params: Any) -> Floats:
        """Every start's probability of each category, whatever the other answers."""
        blocks = {k: logs for k, logs in self.split(params).items() if k in ("nominal", "ordinal")}
        marginals = [self.block(kind, 1).marginals(logs) for kind, logs in blocks.items()]
        order = np.concatenate([np.flatnonzero(self._categories(kind)) for kind in blocks])
        return np.concatenate(marginals, axis=-1)[..., np.argsort(order)]

    def centres(self, params: Any) -> Floats:
        """Every start's expected `outputs`, with continuous indicators left standardised."""
        parts = [self.moments(params)[0]] if self.continuous else []
        parts += [np.exp(self.split(params)["count"])] if "count" in self.kinds else []
        parts += [self.probabilities(params)] if self.categorical else []
        return np.concatenate(parts, axis=-1)

    def products(self, params: Any, shares: Floats) -> Floats:
        """Every start's E uu′ for the `outputs` u of different indicators, and E u² of numbers."""
        centres, d = self.centres(params), len(self.continuous)
        products = (centres.mT * shares[:, None]) @ centres
        if d:
            products[:, :d, :d] += np.einsum("sk,skij->sij", shares, self.moments(params)[1])
        counts = np.arange(d, len(self.numeric))
        products[:, counts, counts] += (shares[:, None] @ centres[..., counts])[:, 0]
        if self.is_linked:
            cells = [np.flatnonzero(np.equal(self.owners, i)) for i in self.of_kind("nominal")]
            joints = self.block("nominal", 1).linked(self.split(params)["nominal"])
            for (a, b), joint in joints.items():
                rows, mixed = cells[a][:, None], np.einsum("sk,skij->sij", shares, joint)
                products[:, rows, cells[b]] = products[:, cells[b], rows] = mixed
        return products

    def describe(self, params: Any) -> Components:
        """Take the first start's parameters to the user's units."""
        blocks, d = self.split(params), len(self.continuous)
        slopes, scale = np.empty((d, 0)), self.continuous_scale
        if isinstance(gaussian := blocks.get("continuous"), RegressionParams):
            blocks["continuous"], slopes = gaussian.residual, gaussian.slopes[0, 0]
        params = list(blocks.values())
        means, rates, chances = np.split(self.centres(params)[0], [d, len(self.numeric)], axis=1)
        covariances = self.moments(params)[1][0] if d else np.empty((len(means), 0, 0))
        return Components(
            scale.restore(means),
            covariances * np.outer(scale.spread, scale.spread),
            chances,
            slopes * scale.spread[:, None],
            rates,
            np.exp(blocks["nominal"][0]) if self.is_linked else means[:, :0],
            self.family(len(means)).pack(params[0])[0] if self.structure.growth and not d else None,
        )

    def parameters(self, components: Components) -> tuple[Family, Any]:
        """Invert `describe`."""
        k, blocks = len(components.means), []
        if components.curves is not None:
            return self.family(k), self.family(k).unpack(components.curves[None])
        for kind in self._present:
            if kind == "continuous":
                blocks.append(self._standardised(components))
            elif kind == "count" or (kind == "nominal" and self.is_linked):
                values = components.rates if kind == "count" else components.tables
                blocks.append(np.log(values)[None])
            else:
                blocks.append(np.log(components.probabilities[:, self._categories(kind)])[None])
        family = self.family(k, regressors=components.slopes.shape[1])
        return family, blocks if len(blocks) > 1 else blocks[0]

    def on_boundary(self, components: Components) -> list[str]:
        """The items with a probability or a rate of zero in some component."""
        zero = (np.hstack([components.rates, components.probabilities]) < BOUNDARY).any(axis=0)
        items = set(np.array(self.owners[len(self.continuous) :])[zero].tolist())
        if components.tables.size:
            tables = self.block("nominal", len(components.tables)).tables(components.tables)
            nominal = zip(self.of_kind("nominal"), tables, strict=True)
            items |= {i for i, table in nominal if table.min() < BOUNDARY}
        return [self.names[i] for i in sorted(items)]

    def skipped(self, answers: Floats, gaps: Floats) -> list[Finding]:
        """From how many in each component answered each item, and how many did not."""
        # Too few to speak for the class: under ten, who are under a quarter of it, or one.
        too_few = (answers < np.clip(gaps / 3, 2, FEW_ANSWERS)) & (gaps >= 2)
        return [
            Finding("item-skipped", {"k": len(gaps), "profile": c + 1, "column": self.names[item]})
            for c, item in np.argwhere(too_few[:, : len(self.names)]).tolist()
        ]

    def require_continuous(self, direct_effects: bool) -> None:
        if direct_effects and not self.continuous:
            raise SettingsError("needs-continuous", option="direct_effects")

    def observed(self, values: Floats) -> Floats:
        """Answers in the columns of `outputs`."""
        categories = Categories([len(levels) for levels in self.levels.values()])
        answers = categories.repeated(values[:, self.categorical])
        return np.hstack([values[:, self.numeric], (answers == categories.code) + 0 * answers])

    def spreads(self, values: Floats, weights: Floats) -> Floats:
        """The standard deviations of the `outputs`."""
        return Indicators(self.outputs, self.observed(values), weights).scale.spread

    def encode(self, columns: Sequence["Column"]) -> tuple[Floats, list[Finding]]:
        return encode(self.names, self.levels, self.kinds, columns)

    def decode(self, z: Floats) -> np.ndarray:
        """Take simulated rows to the user's units and the names of their categories."""
        values = self.scale.restore(z)
        named = values.astype(object) if self.levels else values
        for i, levels in zip(self.categorical, self.levels.values(), strict=True):
            named[:, i] = np.array(levels, dtype=object)[values[:, i].astype(int)]
        return named

    def record(self) -> dict[str, Any]:
        fields = {"indicators": self.names, "levels": self.levels, "kinds": self.kinds}
        structure = {key: part for key, part in asdict(self.structure).items() if part is not None}
        return fields | vars(self.scale) | structure

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Measurement":
        names, edges = record["indicators"], tuple((a, b) for a, b in record["edges"])
        scale = Standardisation(
            *(np.reshape(record[key], len(names)) for key in ("centre", "spread"))
        )
        levels = {name: tuple(record["levels"][name]) for name in names if name in record["levels"]}
        growth = GrowthShape.from_record(record["growth"]) if "growth" in record else None
        structure = Structure(record["variances"], record["covariances"], edges, growth)
        return cls(names, levels, scale, structure, record["kinds"])

    def components_from(self, record: dict[str, Any]) -> Components:
        """Read back `Components.record`, whose empty arrays lose their shapes in JSON."""
        k, d = len(record["means"]), len(self.continuous)
        categories, regressors = sum(map(len, self.levels.values())), np.size(record["slopes"])
        shapes = (k, d), (k, d, d), (k, categories), (d, regressors // max(d, 1))
        shapes += (k, len(self.numeric) - d), (k, np.size(record["tables"]) // k)
        fields = zip(Components._fields[:-1], shapes, strict=True)
        parts = Components(
            *(np.array(record[name], float).reshape(shape) for name, shape in fields)
        )
        return parts._replace(curves=np.array(record["curves"])) if "curves" in record else parts

    @cached_property
    def _present(self) -> list[Kind]:
        return [kind for kind in BLOCKS if kind in self.kinds]

    @cached_property
    def is_linked(self) -> bool:
        """Whether any nominal items are."""
        return any(self.kinds[child] == "nominal" for _, child in self.structure.edges)

    @cached_property
    def continuous_scale(self) -> Standardisation:
        return Standardisation(
            self.scale.centre[self.continuous], self.scale.spread[self.continuous]
        )

    def _growth(self, shape: GrowthShape, kind: Kind, k: int, total: Floats) -> Family:
        waves = len(self.names)
        if kind != "continuous":
            plain = Poisson(k, waves) if kind == "count" else Categorical(k, (2,) * waves)
            return DiscreteGrowth(k, shape, plain)
        equal = self.structure.variances == "equal", self.structure.covariances != "varying"
        scale = tuple(self.scale.centre), tuple(self.scale.spread)
        normal = UnevenGrowth if len(shape.degrees) == k else GrowthGaussian
        return (IndividualGrowth if shape.time_columns else normal)(k, shape, *equal, *scale, total)

    def _categories(self, kind: Kind) -> list[bool]:
        return [self.kinds[i] == kind for i in self.owners[len(self.numeric) :]]

    def _standardised(self, components: Components) -> Any:
        k, scale = len(components.means), self.continuous_scale
        covariances = components.covariances / np.outer(scale.spread, scale.spread)
        means = scale.standardise(components.means)
        params = self.block("continuous", k).from_moments(means[None], covariances[None])
        if not components.slopes.size:
            return params
        slopes = np.tile(components.slopes / scale.spread[:, None], (1, k, 1, 1))
        return RegressionParams(params, slopes)


def encode(
    names: Sequence[str], levels: Levels, kinds: Sequence[Kind], columns: Sequence["Column"]
) -> tuple[Floats, list[Finding]]:
    """Take columns to numbers and category codes. An unseen category is a missing answer."""
    # These load pandas, which the processes that make bootstrap draws are spared.
    from latentia.data.arrays import numbers
    from latentia.data.predictors import Nominal

    values, findings = [], []
    for name, kind, column in zip(names, kinds, columns, strict=True):
        if name in levels:
            coded, unseen = Nominal(name, levels[name], (), has_gaps=True).encode(column)
            findings += unseen
        else:
            coded = numbers([column])[:, 0]
        if kind == "count" and len(bad := np.flatnonzero((coded < 0) | (coded % 1 > 0))):
            raise DataError("not-a-count", column=name, row=int(bad[0]) + 1, value=coded[bad[0]])
        values.append(coded)
    return np.column_stack(values), findings
