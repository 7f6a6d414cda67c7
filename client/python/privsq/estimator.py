"""What every estimator shares. The conventions are scikit-learn's, but `fit` takes an oracle."""

import dataclasses
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _core, _frames, _plots, _progress
from ._core import Allowance, Expr
from .errors import BadRequest
from .oracle import Oracle, Term, rows_where
from .results import note_html
from .spending import Receipt, Spending, receipt_of, spend_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

Self = TypeVar("Self", bound="Estimator")

# Your own learner: from an oracle, a label and what it may spend, to a condition that predicts the
# label. It may also return how far that condition's error can be above the best in its class.
Learner: TypeAlias = Callable[[Oracle, Expr, Allowance], Term | tuple[Term, float]]


def adapted(learner: Learner | None) -> Any:
    """`learner` as the library calls it."""
    if learner is None:
        return None

    def run(handle: _core.Oracle, label: Expr, allowance: Allowance) -> tuple[Term, float]:
        found = learner(Oracle(handle, fresh=True, any_table=True), label, allowance)
        condition, excess = found if isinstance(found, tuple) else (found, 1.0)
        if not isinstance(condition, Expr | str | bool):
            raise TypeError(f"a learner returns a condition, not {condition!r}")
        return condition, float(excess)

    return run


class NotFitted(BadRequest, AttributeError):
    """The estimator has not been fitted."""


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator:
    """Give one of `epsilon`, `rho` or `tolerance`, which is for each query of the run.

    `features` defaults to every usable column outside the label. Predicting is local and free.
    """

    _learner: ClassVar[str]

    epsilon: float | None = None
    rho: float | None = None
    tolerance: float | None = None
    confidence: float = 0.95
    features: Sequence[str] | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self: Self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise BadRequest(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def fit(
        self: Self,
        oracle: Oracle,
        label: Term,
        *,
        where: Term | None = None,
        public_points: pd.DataFrame | None = None,
        progress: _progress.Progress = None,
    ) -> Self:
        """Learns `label` from the rows that pass `where`. Every fit pays for fresh noise.

        Rows where the label is missing are unlabelled. Ctrl-C stops the run and returns what it
        has not spent.
        """
        with _progress.reporting(progress) as report:
            model, self.receipt_ = self._run(oracle, label, where, public_points, report, False)
        return self._adopt(model)

    def quote(
        self,
        oracle: Oracle,
        label: Term,
        *,
        where: Term | None = None,
        public_points: pd.DataFrame | None = None,
    ) -> Receipt:
        """The most that `fit` would cost."""
        return self._run(oracle, label, where, public_points, None, True)[1]

    def _run(
        self,
        oracle: Oracle,
        label: Term,
        where: Term | None,
        points: Any,
        report: _progress.Report | None,
        quote: bool,
    ) -> tuple[_core.Model, Receipt]:
        if not isinstance(oracle, Oracle):
            raise TypeError("fit takes an oracle, from privsq.connect or privsq.local, and a label")
        params = self.get_params()
        alpha = params.get("alpha")
        amounts = {kind: params[kind] for kind in ("tolerance", "epsilon", "rho")}
        if alpha is not None and any(amount is not None for amount in amounts.values()):
            raise BadRequest("give alpha= or another amount to spend, not both")
        if points is not None:
            known = [name for name in oracle.columns.index if name in points.columns]
            points = _frames.table(points, json.dumps(oracle.schema), known, allow_missing=True)
        model, receipt = _core.learn(
            oracle._handle,
            {
                "learner": self._learner,
                "function": adapted(params.get("learner")),
                "label": label,
                "features": _frames.names(self.features),
                "where": rows_where(where),
                "spend": spend_of(self.confidence, oracle._free or alpha is not None, **amounts),
                "quote": quote,
                "alpha": alpha,
                "width": params.get("width", 3),
                "method": params.get("method") or "",
                "semi_supervised": bool(params.get("semi_supervised")),
                "public_points": points,
                "progress": report,
            },
        )
        return model, receipt_of(receipt | {"at_most": quote}, quote)

    def _adopt(self: Self, model: _core.Model) -> Self:
        self.model_ = model
        self._summary = json.loads(model.summary())
        self.feature_names_in_ = np.array(model.inputs(), dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        self.rule_: str = self._summary["rule"]
        self.guarantee_: str = self._summary["guarantee"]
        self.excess_error_: float | None = self._summary["excess_error"]
        if self._summary["task"] != "regression":
            self.classes_ = np.array(self._summary["classes"] or [False, True])
        return self

    def _fitted(self) -> _core.Model:
        if "model_" not in vars(self):
            raise NotFitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.model_

    def _predict(self, frame: pd.DataFrame) -> tuple[list[NDArray[np.float64]], NDArray[np.int64]]:
        model = self._fitted()
        if self.n_features_in_ > 0:
            return model.predict(_frames.table(frame, model.schema(), model.inputs()))
        # A constant model still answers once for each row.
        filler = json.dumps({"fields": [{"name": "row", "type": "integer"}]})
        return model.predict(_frames.table({"row": np.arange(len(frame))}, filler, ["row"]))

    @property
    def coefficients_(self) -> pd.DataFrame:
        """A regression's table: `value`, `low` and `high` for each term."""
        self._fitted()
        columns = ["name", "value", "low", "high"]
        return pd.DataFrame(self._summary["coefficients"], columns=columns).set_index("name")

    @property
    def effects_(self) -> dict[str, pd.DataFrame]:
        """What each column or pair adds to the score, with the standard error that noise gives."""
        self._fitted()
        tables = {}
        for effect in self._summary["effects"]:
            title = " x ".join(effect["columns"])
            if self._summary["classes"]:
                title += f" (for {self._summary['classes'][effect['output']]})"
            index = pd.MultiIndex.from_product(effect["groups"], names=effect["columns"])
            parts = {
                name: effect[name + "s"]
                for name in ("score", "error", "share")
                if effect[name + "s"]
            }
            tables[title] = pd.DataFrame(
                parts, index=index if index.nlevels > 1 else index.get_level_values(0)
            )
        return tables

    def plot(self) -> Any:
        """A Matplotlib figure of the coefficients' intervals, or the effects within two errors."""
        if len(coefficients := self.coefficients_):
            return _plots.coefficients(coefficients)
        if effects := self.effects_:
            return _plots.effects(effects)
        raise BadRequest(f"a rule has nothing to plot; it is {self.rule_}")

    def evaluate(
        self, oracle: Oracle, *, where: Term | None = None, **spending: "Unpack[Spending]"
    ) -> Any:
        """Scores the model on the private rows, as a charged query: accuracy and AUC, or RMSE."""
        if spending.get("population"):
            raise BadRequest("an evaluation describes the table, and takes no population=")
        results = self._fitted().evaluate(oracle._handle, where, oracle._options(spending))
        return oracle._answer(results, spending)

    def save(self, path: _frames.FilePath) -> None:
        """Writes the file that `load_model` and `privsq predict` read."""
        self._fitted().save(os.fspath(path))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"model_": self.model_.text()} if "model_" in vars(self) else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "model_" in state:
            self.model_ = _core.Model.from_text(state["model_"])

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        classifier = hasattr(self, "predict_proba")
        return utils.Tags(
            estimator_type="classifier" if classifier else "regressor",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags() if classifier else None,
            regressor_tags=None if classifier else utils.RegressorTags(),
        )

    def __repr__(self) -> str:
        given = [
            f"{f.name}={getattr(self, f.name)!r}"
            for f in dataclasses.fields(self)
            if getattr(self, f.name) is not f.default
        ]
        return f"{type(self).__name__}({', '.join(given)})"

    def _repr_html_(self) -> str:
        lines = [repr(self)]
        table = ""
        if "model_" in vars(self):
            lines += [f"Label: {self._summary['label']}", self.rule_, self.guarantee_]
            lines += [repr(self.receipt_)] if "receipt_" in vars(self) else []
            table = self.coefficients_.to_html() if len(self.coefficients_) else ""
        return note_html("\n".join(filter(None, lines))) + table
