"""Fits the model of `mcd.fit` in scikit-learn's manner, for the regressor and the classifier."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mcd.calibration.contract import Calibrator
from mcd.calibration.interval_calibrator import interval_calibrator
from mcd.calibration.sets import SetCalibrator
from mcd.config.compose import composer_for
from mcd.config.keys import idle_searches
from mcd.config.overrides import dotted
from mcd.config.protocols import load_protocol
from mcd.errors import InputError
from mcd.methods.build import build_method
from mcd.methods.contract import Method
from mcd.methods.fitted import FittedDropout, FittedPool
from mcd.model.holding_out import spare_labels
from mcd.predictive import Array, Floats
from mcd.structure.designs import USUAL_LEVEL, Designer
from mcd.structure.situations import SituatedModel, Situation
from mcd.structure.survey import Structure, survey
from mcd.tables.columns import Column
from mcd.tables.encoder import Encoder, encode
from mcd.tables.examples import choose_inputs
from mcd.tables.matching import read_rows
from mcd.tables.schema import TableSchema
from mcd.tables.table import read_table
from mcd.tables.totals import without_totals

if TYPE_CHECKING:
    from torch import nn

Seed = int | np.random.RandomState | None

_KEYS = {
    "depth": "model.depth",
    "width": "model.width",
    "members": "model.members",
    "trials": "search.trials",
    "steps": "train.base_steps",
    "samples": "samples",
}
_MOST_DENSE_CELLS = 200_000_000
_ANY_LEVEL = 0.5  # for answers that do not depend on it; one calibration row can vouch for this
_NO_TARGET = Column(name="", kind="number")


class DropoutEstimator(BaseEstimator):  # type: ignore[misc]
    """All that the regressor and the classifier share. The regressor documents the parameters."""

    def __init__(
        self,
        *,
        depth: int | None = None,
        width: int | None = None,
        members: int | None = None,
        trials: int | None = None,
        steps: int | None = None,
        samples: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        protocol: str = "pool",
        overrides: Mapping[str, Any] | None = None,
        config_dir: str | Path | None = None,
        keep_rows: bool = False,
    ) -> None:
        self.depth = depth
        self.width = width
        self.members = members
        self.trials = trials
        self.steps = steps
        self.samples = samples
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.protocol = protocol
        self.overrides = overrides
        self.config_dir = config_dir
        self.keep_rows = keep_rows

    def torch_modules(self) -> "list[nn.Module]":
        """Copies the trained members, which map `standardise(X)` to [rows, outputs].

        Example: `model.torch_modules()[0](torch.from_numpy(model.standardise(X)))`
        """
        from mcd.parts.perceptron_module import as_module

        return list(map(as_module, self._networks().networks))

    def standardise(self, X: ArrayLike) -> Floats:
        """Encodes X as the networks see it: [rows, inputs], in float32."""
        networks, inputs = self._networks(), self._inputs(X)
        return networks.encoding.apply(encode(self._model.first.predictor.encodings, inputs))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _build(self, classes: int = 0) -> Method:
        if not isinstance(self.overrides, Mapping | None):
            raise InputError('overrides is a dict, such as {"model.activation": "tanh"}.')
        given = {key: getattr(self, name) for name, key in _KEYS.items()}
        given = {key: value for key, value in given.items() if value is not None}
        overrides = dotted({**given, **(self.overrides or {})})
        folders = [Path(self.config_dir)] if self.config_dir else []
        config = load_protocol(self.protocol, overrides, folders, self.keep_rows)
        method = build_method(config, classes, threads=effective_n_jobs(self.n_jobs))
        overrides["protocol"] = self.protocol
        for warning in idle_searches(method, composer_for(folders), overrides):
            warnings.warn(warning, stacklevel=4)
        return method

    def _fit(self, X: ArrayLike, y: Array, labels: Sequence[str] = ()) -> Self:
        """Fits a number or, given their labels, the numbers of classes."""
        method, seed = self._build(len(labels)), self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        check_consistent_length(X, y)
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True)
            table, y = (read_table(X), y) if labels else without_totals(read_table(X), y)
            columns, inputs = choose_inputs(table, y)
            spare = spare_labels(table, inputs)
        else:
            inputs = self._numbers(X, reset=True)
            columns = tuple(Column(name=name, kind="number") for name in inputs)
            spare = inputs[[]]
        calibrator: Calibrator[Any] = SetCalibrator(labels)
        if not labels:
            calibrator = interval_calibrator(columns, inputs, y, int(seed))
        encodings = Encoder(columns).fit(inputs).encodings_
        structure = survey(encodings, inputs, spare, y, bool(labels), Structure())
        designer = Designer(
            encodings, structure.table(inputs, spare), y, bool(labels), method.folds, int(seed)
        )
        designs = designer.designs(structure, USUAL_LEVEL)
        fits = [designer.fit(one, method, calibrator, USUAL_LEVEL) for one in designs]
        pairs = zip(designs, fits, strict=True)
        self._model = SituatedModel(
            [Situation(one.name, one.condition, fit.model) for one, fit in pairs]
        )
        self.chosen_, self._schema = fits[0].summary.chosen, None
        if isinstance(X, pd.DataFrame):
            names = tuple(table.names)
            self._schema = TableSchema(
                target=_NO_TARGET, encodings=encodings, names=names, has_header=True
            )
        return self

    def _inputs(self, X: ArrayLike) -> pd.DataFrame:
        """Reads new rows as the training rows were read."""
        check_is_fitted(self)
        if not self._schema:
            return self._numbers(X, reset=False)
        validate_data(self, X, skip_check_array=True, reset=False)
        frame = pd.DataFrame(_dense(X)).set_axis(self._schema.names, axis="columns")
        return read_rows(self._schema, read_table(frame))[0]

    def _numbers(self, X: ArrayLike, reset: bool) -> pd.DataFrame:
        x = validate_data(
            self,
            _dense(X),
            reset=reset,
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=1 + reset,
        )
        return pd.DataFrame(x).add_prefix("x")

    def _answers(self, X: ArrayLike, level: float = _ANY_LEVEL) -> pd.DataFrame:
        inputs = self._inputs(X)
        return self._model.answers(inputs, level)

    def _networks(self) -> FittedDropout:
        check_is_fitted(self)
        if isinstance(fitted := self._model.first.predictor.predictor, FittedPool):
            raise InputError(
                "a pool has no one set of inputs, since its members encode X differently. "
                'Use protocol="strong" or "bayesopt".'
            )
        if not isinstance(fitted, FittedDropout):
            raise InputError(f"the protocol '{self.protocol}' has no dropout networks.")
        return fitted


def _dense(X: Any) -> Any:
    """Fills in a sparse matrix's zeros, as standardising would anyway."""
    if not issparse(X):
        return X
    if np.prod(X.shape, dtype=float) > _MOST_DENSE_CELLS:
        raise InputError(f"a sparse X is made dense, and may have {_MOST_DENSE_CELLS:,} cells.")
    return X.toarray()
