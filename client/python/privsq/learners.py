"""The built-in learners, as estimators."""

import json
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core, _frames
from .estimator import Estimator, Learner


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(Estimator):
    """The label is a condition. With `semi_supervised`, unlabelled rows help too."""

    semi_supervised: bool = False

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """For each row, one of `classes_`."""
        best = self._predict(frame)[1]
        return self.classes_[best]

    def predict_proba(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """For each row, the chance of each of `classes_`."""
        chances = self._predict(frame)[0]
        return np.column_stack(
            chances if self._summary["classes"] else [1 - chances[0], chances[0]]
        )

    def score(self, frame: pd.DataFrame, labels: ArrayLike) -> float:
        """The accuracy on rows that you hold. For the private rows, see `evaluate`."""
        return float(np.mean(self.predict(frame) == np.asarray(labels)))


class BoostedClassifier(Classifier):
    """An additive model of each column's effect. The label may also be a listed column."""

    _learner = "boosted"


class LogisticRegression(Classifier):
    """Logistic regression, with an interval on each of `coefficients_`."""

    _learner = "logistic"


class LinearRegression(Estimator):
    """Least squares on a bounded label, with an interval on each of `coefficients_`."""

    _learner = "linear"

    def predict(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        return self._predict(frame)[0][0]

    def score(self, frame: pd.DataFrame, values: ArrayLike) -> float:
        """R squared on rows that you hold. For the private rows, see `evaluate`."""
        truth = np.asarray(values, dtype=float)
        return float(1 - np.mean((truth - self.predict(frame)) ** 2) / truth.var())


@dataclass(kw_only=True, eq=False, repr=False)
class RuleClassifier(Classifier):
    """Learns `rule_`. Instead of a price, `alpha` asks for an error that near the best."""

    alpha: float | None = None
    method: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class WideRuleClassifier(RuleClassifier):
    width: int = 3


class ConjunctionClassifier(WideRuleClassifier):
    """An AND of at most `width` tests."""

    _learner = "conjunction"


class DisjunctionClassifier(WideRuleClassifier):
    """An OR of at most `width` tests."""

    _learner = "disjunction"


class ParityClassifier(WideRuleClassifier):
    """Whether an odd, or an even, number of at most `width` tests hold."""

    _learner = "parity"


class StumpClassifier(RuleClassifier):
    """One test of one column."""

    _learner = "stump"


class DecisionListClassifier(RuleClassifier):
    """Tests in order, of which the first that holds decides."""

    _learner = "decision-list"


class PointClassifier(RuleClassifier):
    """Equality with one value of a column, however many it may have."""

    _learner = "point"


class ThresholdClassifier(RuleClassifier):
    """A threshold on an ordered column, which needs no bounds."""

    _learner = "threshold"


@dataclass(kw_only=True, eq=False, repr=False)
class CustomClassifier(Classifier):
    """Runs your own `learner(oracle, label, allowance)`, which returns a condition."""

    _learner = "custom"

    learner: Learner


def load_model(path: _frames.FilePath) -> Any:
    """The fitted estimator in a file that `save` or `privsq learn` wrote."""
    model = _core.Model.load(os.fspath(path))
    summary = json.loads(model.summary())
    kinds = {
        kind._learner: kind
        for kind in globals().values()
        if isinstance(kind, type) and hasattr(kind, "_learner") and kind is not CustomClassifier
    }
    usual = LinearRegression if summary["task"] == "regression" else Classifier
    return kinds.get(summary["learner"], usual)()._adopt(model)
