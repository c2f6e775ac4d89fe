"""What `RBFRegressor` and `RBFClassifier` share: fitting, streaming and the model file."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np

from latentia.data.arrays import Column, frequency_weights
from latentia.data.limits import MAX_ROWS
from latentia.data.predictors import Coding
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.base import named, warn
from latentia.models.rbf.basis import RBFNetwork
from latentia.models.rbf.inputs import Inputs, StreamBatch
from latentia.models.rbf.learners import Lesson, TakenLesson, new_stream
from latentia.models.rbf.options import SEQUENTIAL, Options
from latentia.models.rbf.parameters import RBFOptions
from latentia.models.rbf.rows import Holdout, Learned, TrainingRows
from latentia.models.rbf.sequential import RAN
from latentia.models.sampling import Survey, read_design

WARM_UP = 50  # rows of a stream, after which its scaling is fixed
_CURVES = "loss_curve", "validation_curve", "error_reductions"


def streams(model: "RBFEstimator") -> bool:
    """For `available_if`: only the sequential learners have `partial_fit`."""
    if model.learner not in SEQUENTIAL:
        raise AttributeError(Finding("rbf-no-stream", {"learners": list(SEQUENTIAL)}).message())
    return True


class RBFEstimator(RBFOptions):
    """A Gaussian RBF network. Subclasses say how their targets become its outputs."""

    analysis = "rbf"
    _takes_text = True
    _saved = *_CURVES, "penalty", "relevance", "targets", "n_samples", "holds_rows"
    classifies: ClassVar[bool]
    targets_: list[str]
    loss_curve_: list[float]
    validation_curve_: list[float]
    error_reductions_: list[float]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        weights: Any = None,
        cluster: Any = None,
        strata: Any = None,
    ) -> Self:
        """Learn from scratch.

        A ``sample_weight`` of whole numbers counts rows. Any other is relative, as the sampling
        ``weights`` always are. A ``cluster`` or ``strata`` would change nothing, and is refused.
        """
        if cluster is not None or strata is not None:
            raise SettingsError("rbf-no-cluster", model=type(self).__name__)
        columns = self._columns(X, fitting=True)
        design = read_design(len(columns[0].values), sample_weight, Survey(weights))
        counts, sampling = design.frequency, design.sampling
        if (counts % 1).any():
            counts, sampling = np.sign(counts), counts if sampling is None else counts * sampling
        warn(self.taught(self._lesson(columns, y, counts, sampling).taken()).findings_)
        return self

    def lesson(self, X: Any, y: Any, counts: Floats, sampling: Floats | None) -> Lesson:
        """The first half of `fit`, for an analysis: rows have a frequency and a sampling weight."""
        return self._lesson(self._columns(X, fitting=True), y, counts, sampling)

    def taught(self, outcome: TakenLesson) -> Self:
        """The second half, once the lesson has been taken. Nothing warns."""
        learned, self._stream, probe, self.holds_rows_ = outcome
        self._opening = None
        with one_thread():
            self._adopt(learned, probe)
        self.findings_ = [*self._remarks, *learned.findings]
        return self

    def evaluate(self, x: Floats) -> Floats:
        """The expected targets or the probabilities, for rows that ``inputs_`` has encoded."""
        return self.expected(self.network_.outputs(x))

    def expected(self, outputs: Floats) -> Floats:
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `latentia.load` reads, with a warning if it holds training rows."""
        super().save(path)
        warn(self.disclosures())

    def disclosures(self) -> list[Finding]:
        """What the model file reveals about the training rows, if anything."""
        if not self.holds_rows_:
            return []
        if self.learner == "giran" or self._opening is not None:
            return [Finding("rbf-holds-rows")]
        return [Finding("rbf-holds-recent" if self._stream else "rbf-holds-inputs")]

    @property
    def n_units_(self) -> int:
        return len(self.network_.widths)

    @property
    def coded_inputs_(self) -> list[str]:
        return [coded.name for coded in self.inputs_.coded]

    @property
    def centres_(self) -> Floats:
        origins, steps = np.array([coded[2:] for coded in self.inputs_.coded]).T
        return origins + steps * self.network_.centres

    @property
    def widths_(self) -> Floats:
        steps = np.array([coded.step for coded in self.inputs_.coded])
        return np.outer(self.network_.widths, steps / self.network_.scales)

    def _lesson(
        self, columns: Sequence[Column], y: Any, counts: Floats, sampling: Floats | None
    ) -> Lesson:
        options, rng = self._options(), np.random.default_rng(self._seed())
        targets, known, self._remarks = self._known(y, len(counts), fitting=True)
        counts = counts * known
        weights, used = counts if sampling is None else counts * sampling, counts > 0
        self._learn_coding(columns, targets, weights, None)
        if counts.sum() < 2:
            raise DataError("one-row", rows=int(counts.sum()))
        x, y = self.inputs_.encode(columns)[0][used], self._coded(targets[used])
        rows = TrainingRows.merged(x, y, counts[used], None if sampling is None else sampling[used])
        self.n_samples_ = int(counts.sum())
        return Lesson(rows, options, self.classifies, self._new_stream(options, y.shape[1]), rng)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> list[Finding]:
        """Until `WARM_UP` rows have come they are kept, and learned anew with better scaling."""
        options, first = self._options(), not self.__sklearn_is_fitted__()
        if not first and (self._stream is None or options != self._streaming):
            raise SettingsError("rbf-stream-changed")
        columns = self._columns(X, fitting=first)
        counts = frequency_weights(sample_weight, len(columns[0].values), "sample_weight")
        if (counts % 1).any() or counts.sum() > MAX_ROWS:
            raise DataError("rbf-stream-weights", most=MAX_ROWS)
        targets, known, findings = self._known(y, len(counts), fitting=first)
        order = np.arange(len(counts)).repeat((counts * known).astype(int))
        batch, opening = StreamBatch(columns, targets).take(order), None if first else self._opening
        if not first:
            self._coded(batch.targets)  # a refusal must leave the stream as it was
        if first or opening:
            batch = opening.joined(batch) if opening else batch
            self._learn_coding(batch.columns, batch.targets, np.ones(len(batch.targets)), classes)
        (x, doubts), y = self.inputs_.encode(batch.columns), self._coded(batch.targets)
        if first or opening:
            self._stream, self.n_samples_ = self._new_stream(options, y.shape[1]), 0
            self._opening = batch if len(y) < WARM_UP else None
        assert self._stream is not None
        with one_thread():
            for row in zip(x, y, strict=True):
                self._stream.learn(*row)
            self._adopt(Learned(self._stream.network, self._stream.heldout), None)
        self.holds_rows_, self.n_samples_ = True, self.n_samples_ + len(x)
        # A stream may move where it likes, so the range that predictions are trusted in follows.
        self.inputs_ = self.inputs_.widened(x)
        self.findings_ = findings + [doubt for doubt in doubts if doubt.code != "far-input"]
        return self.findings_

    def _outputs(self, X: Any) -> Floats:
        columns = self._columns(X, fitting=False)
        x, findings = self.inputs_.encode(columns)
        warn(findings)
        return self.network_.outputs(x)

    def _known(self, y: Any, n_rows: int, fitting: bool) -> tuple[Any, Booleans, list[Finding]]:
        if y is None:
            raise DataError("rbf-no-target", model=type(self).__name__)
        y = y if fitting else self.recipe_.read(y, self.targets_)
        targets, known, names = self._read_targets(y, fitting)
        if len(targets) != n_rows:
            raise DataError("rbf-row-counts", inputs=n_rows, targets=len(targets))
        if fitting:
            self.targets_ = names
            if not known.any():
                raise DataError("empty-column", column=names[0])
        elif len(names) != len(self.targets_):
            raise DataError("rbf-other-targets", given=len(names), known=len(self.targets_))
        missing = int((~known).sum())
        findings = [Finding("rbf-missing-target", {"count": missing})] if missing else []
        return targets, known, findings

    def _learn_coding(
        self, columns: Sequence[Column], targets: Any, weights: Floats, classes: Any
    ) -> None:
        if not weights.any():
            raise DataError("zero-weights", column="sample_weight")
        listed = named(columns, self.categorical)
        self.inputs_ = Inputs.learn(columns, weights, listed, self.raw_units)
        self._learn_targets(targets[weights > 0], weights[weights > 0], classes)

    def _new_stream(self, options: Options, outputs: int) -> RAN | None:
        self._streaming = options
        return new_stream(options, len(self.inputs_.coded), len(self.inputs_.coding.names), outputs)

    def _adopt(self, learned: Learned, probe: TrainingRows | None) -> None:
        """Relevance is measured at the ``probe`` rows or, in a stream, at the centres."""
        self.network_, self.penalty_ = learned.network, learned.penalty
        for name in _CURVES:
            setattr(self, f"{name}_", list(getattr(learned, name)))
        x = learned.network.centres if probe is None else probe.x
        weights = np.ones(len(x)) if probe is None else probe.weights
        self.relevance_ = self.inputs_.shares(learned.network, x, weights)
        self._finish(learned.heldout)

    def _read_targets(self, y: Any, fitting: bool) -> tuple[Any, Booleans, list[str]]:
        """The targets as an array with a row each, which of the rows have one, and their names."""
        raise NotImplementedError

    def _learn_targets(self, targets: Any, weights: Floats, classes: Any) -> None:
        raise NotImplementedError

    def _coded(self, targets: Any) -> Floats:
        """What the network's outputs aim at."""
        raise NotImplementedError

    def _finish(self, heldout: Holdout | None) -> None:
        """Learn what more there is from the outputs for unseen rows."""

    def _fitted(self) -> dict[str, Any]:
        return super()._fitted() | {
            "inputs": self.inputs_.coding.record(),
            "network": self.network_._asdict(),
            "stream": self._stream and self._stream.record(),
            "opening": self._opening and self._opening.record(),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        super()._restore(fitted)
        self.inputs_ = Inputs(Coding.from_record(fitted["inputs"]), self.raw_units)
        parts = {name: np.array(part, dtype=float) for name, part in fitted["network"].items()}
        self.network_, self.relevance_ = RBFNetwork(**parts), np.array(fitted["relevance"])
        self._stream = self._new_stream(self._options(), len(parts["bias"]))
        if self._stream is not None:
            self._stream.restore(fitted["stream"])
            self.network_ = self._stream.network
        self._opening = fitted["opening"] and StreamBatch.from_record(fitted["opening"])
