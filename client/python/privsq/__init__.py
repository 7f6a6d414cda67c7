"""Differentially private statistics, models and synthetic data from a privsq curator.

>>> oracle = privsq.connect("alice.json")
>>> oracle.sql("SELECT sex, AVG(age) FROM adult GROUP BY sex", tolerance=0.01)
"""

from ._core import Aggregate, Allowance, Expr, __version__, col, count, when
from .curator import LocalOracle, local
from .errors import (
    AccessDenied,
    BadRequest,
    Error,
    NotEnoughBudget,
    PrivsqWarning,
    Unavailable,
)
from .estimator import Estimator, NotFitted
from .learners import (
    BoostedClassifier,
    ConjunctionClassifier,
    CustomClassifier,
    DecisionListClassifier,
    DisjunctionClassifier,
    LinearRegression,
    LogisticRegression,
    ParityClassifier,
    PointClassifier,
    StumpClassifier,
    ThresholdClassifier,
    load_model,
)
from .oracle import Oracle, connect, public
from .releases import Release, load_release, release, release_quote
from .results import Batch, Result
from .spending import Budget, Cost, Receipt

__all__ = [
    "AccessDenied",
    "Aggregate",
    "Allowance",
    "BadRequest",
    "Batch",
    "BoostedClassifier",
    "Budget",
    "ConjunctionClassifier",
    "Cost",
    "CustomClassifier",
    "DecisionListClassifier",
    "DisjunctionClassifier",
    "Error",
    "Estimator",
    "Expr",
    "LinearRegression",
    "LocalOracle",
    "LogisticRegression",
    "NotEnoughBudget",
    "NotFitted",
    "Oracle",
    "ParityClassifier",
    "PointClassifier",
    "PrivsqWarning",
    "Receipt",
    "Release",
    "Result",
    "StumpClassifier",
    "ThresholdClassifier",
    "Unavailable",
    "__version__",
    "col",
    "connect",
    "count",
    "load_model",
    "load_release",
    "local",
    "public",
    "release",
    "release_quote",
    "when",
]
