"""A fitted model of a table: all that predicting needs."""

import math
from dataclasses import dataclass

import pandas as pd
from pydantic import Field

from mcd.contract import Predictor
from mcd.errorbars.calibration import Calibration, check_level
from mcd.errorbars.forecast import CHUNK_ROWS, predict_rows
from mcd.errorbars.limits import NO_LIMITS, Limits
from mcd.errorbars.outside import Familiar
from mcd.errorbars.symmetric import SymmetricCalibration
from mcd.progress import progress_bar
from mcd.schema import checked
from mcd.tables.columns import Column
from mcd.tables.encoder import ColumnEncoding

KEPT_HASHES = 256


@checked
class Description:
    """The part of a model that is not arrays."""

    target: Column
    log_target: bool
    encodings: tuple[ColumnEncoding, ...]
    names: tuple[str, ...]  # all the training file's columns, to place those of a headerless file
    has_header: bool
    familiar: Familiar = Field(default_factory=Familiar)
    verdict: str = ""  # as `mcd fit` printed it
    row_hashes: tuple[int, ...] = ()  # the least few, by which a file of training rows is known


@dataclass(frozen=True, eq=False)
class TableModel:
    description: Description
    network: Predictor
    calibration: Calibration | SymmetricCalibration

    def check_level(self, level: float) -> None:
        check_level(level, len(self.calibration.scores))

    def answers(
        self, inputs: pd.DataFrame, level: float, limits: Limits = NO_LIMITS
    ) -> pd.DataFrame:
        """Calibrated, and in the target's own units. std² is model_std² + noise_std²."""
        self.check_level(level)
        limits.check(self.calibration)
        chunks = predict_rows(self.network, self.description.encodings, inputs)
        count, is_log = math.ceil(len(inputs) / CHUNK_ROWS), self.description.log_target
        parts = [
            self.calibration.answers(chunk, level, is_log).assign(
                **limits.answers(self.calibration, chunk, is_log)
            )
            for chunk in progress_bar(count > 1, "Predicting", chunks, count)
        ]
        return pd.concat(parts, ignore_index=True)
