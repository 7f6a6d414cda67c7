"""The analyst's handle on a dataset."""

import html
import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from . import _core, _frames
from ._core import Aggregate, Expr
from .errors import BadRequest
from .results import Batch
from .spending import Budget, Cost, Spending, options_of, receipt_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

# An expression, or SQL for one. A column's name needs no quotes if it stands alone.
Term: TypeAlias = Expr | str


def _terms(terms: Term | Iterable[Term]) -> list[Term]:
    return [terms] if isinstance(terms, Expr | str) else list(terms)


def rows_where(where: Term | None) -> Term | bool:
    return True if where is None else where


class Oracle:
    """Answers questions about a table that you cannot see. Threads may share one.

    Each call that spends takes exactly one of `tolerance=`, `epsilon=` or `rho=` (or for counts and
    sums, `margin=`), and any of `confidence=`, `fresh=`, `population=` and `request_id=`. With
    `quote=True` it spends nothing and returns a `Receipt`. Asking the same again is free, so a
    notebook can be rerun.
    """

    def __init__(
        self,
        handle: _core.Oracle,
        *,
        free: bool = False,
        fresh: bool = False,
        any_table: bool = False,
    ) -> None:
        self._handle = handle
        self._free = free
        self._fresh = fresh
        self._any_table = any_table

    @property
    def name(self) -> str:
        """The dataset's name."""
        return str(self._handle.facts()["name"])

    @property
    def rows(self) -> float:
        """The number of rows, which is noisy and free."""
        return float(self._handle.facts()["rows"])

    @property
    def schema(self) -> dict[str, Any]:
        """The public description of the columns, as a Frictionless Table Schema."""
        return dict(json.loads(self._handle.facts()["schema"]))

    @property
    def columns(self) -> pd.DataFrame:
        """The schema as a table, with a row for each column."""
        rows = {
            f["name"]: {"type": f["type"], "required": False, **f.get("constraints", {})}
            for f in self.schema["fields"]
        }
        return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)

    def budget(self) -> Budget:
        """What you were granted, have spent and have left."""
        return Budget(*(Cost(**amount) for amount in self._handle.budget()))

    def history(self, limit: int | None = None) -> pd.DataFrame:
        """Your requests and their costs, newest first."""
        entries, before = self._handle.history(0)
        while before and (limit is None or len(entries) < limit):
            older, before = self._handle.history(before)
            entries += older
        columns = ["time", "call", "state", "epsilon", "rho", "summary", "request_id"]
        table = pd.DataFrame(entries[:limit], columns=columns)
        return table.assign(time=pd.to_datetime(table["time"], unit="us", utc=True))

    def sql(self, text: str, **spending: "Unpack[Spending]") -> Any:
        """Answers a SELECT with a `Result`, or several, separated by ';', with a `Batch`.

        A batch has one price, which is often far less than its statements' apart.
        """
        return self._answer(
            self._handle.sql(text, self._any_table, self._options(spending)), spending
        )

    def query(
        self,
        values: Term | Iterable[Term] | Mapping[str, Term],
        *,
        where: Term | None = None,
        shares: bool = True,
        **spending: "Unpack[Spending]",
    ) -> Any:
        """Statistical queries: for each condition, the share of all rows where it holds.

        A bounded number gives its sum over the table's size, and with `shares=False` nothing is
        divided. The `Result` has a row for each query, under its key if `values` is a dict, and
        the columns `value`, `low` and `high`.
        """
        terms = _terms(values.values() if isinstance(values, Mapping) else values)
        results = self._handle.sums(terms, rows_where(where), shares, self._options(spending))
        answer = self._answer(results, spending)
        if isinstance(values, Mapping) and len(results):
            answer.index = list(values)
        return answer

    def summarize(
        self,
        aggregates: Mapping[str, Aggregate],
        *,
        by: Term | Iterable[Term] = (),
        where: Term | None = None,
        **spending: "Unpack[Spending]",
    ) -> Any:
        """A `Result` with a row for each group and a column for each aggregate.

        >>> oracle.summarize({"age": col("age").mean()}, by="sex", tolerance=0.01)
        """
        if not isinstance(aggregates, Mapping) or not all(
            isinstance(a, Aggregate) for a in aggregates.values()
        ):
            raise TypeError(
                'give named aggregates, such as {"n": count(), "age": col("age").mean()}'
            )
        results = self._handle.summarize(
            dict(aggregates), _terms(by), rows_where(where), self._options(spending)
        )
        return self._answer(results, spending)

    def count(
        self,
        by: Term | Iterable[Term] = (),
        *,
        where: Term | None = None,
        **spending: "Unpack[Spending]",
    ) -> Any:
        """A count, a histogram or a cross-tabulation."""
        return self.summarize({"count": _core.count()}, by=by, where=where, **spending)

    def cdf(
        self,
        value: Term,
        *,
        where: Term | None = None,
        at: Iterable[Any] = (),
        points: int = 0,
        **spending: "Unpack[Spending]",
    ) -> Any:
        """The share of the values at or below each point: those of `at`, or `points` at most."""
        results = self._handle.cdf(
            value, rows_where(where), list(at), points, self._options(spending)
        )
        return self._answer(results, spending)

    def describe(
        self,
        columns: str | Iterable[str] | None = None,
        *,
        where: Term | None = None,
        **spending: "Unpack[Spending]",
    ) -> Any:
        """A `Batch` of two tables: a summary of each column, and the counts of its values."""
        results = self._handle.describe(
            _frames.names(columns), rows_where(where), self._options(spending)
        )
        return self._answer(results, spending)

    def select(self, values: Iterable[Term], **spending: "Unpack[Spending]") -> Any:
        """The index of a query whose sum is about the highest, for a logarithmic price."""
        if spending.get("population"):
            raise BadRequest("a choice has no interval for population= to widen")
        index, results = self._handle.select(_terms(values), self._options(spending))
        return self._answer(results, spending) if spending.get("quote") else index

    def _options(self, spending: Spending) -> _core.AskOptions:
        return options_of(spending, self._free, self._fresh)

    def _answer(self, results: _core.Results, spending: Spending) -> Any:
        receipt = receipt_of(self._handle.receipt(results), bool(spending.get("quote")))
        if receipt.quote:
            return receipt
        batch = Batch(results, receipt)
        return batch[0] if len(batch) == 1 else batch

    def __repr__(self) -> str:
        facts = self._handle.facts()
        terms = (
            "exact and free"
            if self._free
            else f"epsilon {facts['epsilon']:g}, delta {facts['delta']:g}"
        )
        rows = max(facts["rows"], 0)
        return f"<{type(self).__name__} {facts['name']!r}: about {rows:,.0f} rows; {terms}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self.columns.to_html(na_rep='')}"


def connect(
    profile: _frames.FilePath | None = None,
    *,
    server: str | None = None,
    dataset: str | None = None,
) -> Oracle:
    """Connects with the profile that a curator gave you.

    `profile` defaults to PRIVSQ_PROFILE, and `server` to PRIVSQ_SERVER or else the profile's own
    address. `dataset` is needed only where several are granted.
    """
    profile = profile or os.environ.get("PRIVSQ_PROFILE")
    if not profile:
        raise BadRequest(
            "give the path of the profile that the curator made, or set PRIVSQ_PROFILE"
        )
    server = server or os.environ.get("PRIVSQ_SERVER", "")
    return Oracle(_core.connect(os.path.expanduser(profile), server, dataset or ""))


def public(frame: pd.DataFrame, schema: _frames.Schema) -> Oracle:
    """An exact, free oracle with no privacy, for rehearsing on public or made-up rows."""
    text = _frames.schema_text(schema)
    fields = json.loads(text).get("fields", [])
    wanted = [field["name"] for field in fields if field.get("name") in frame.columns]
    return Oracle(_core.table_oracle(_frames.table(frame, text, wanted)), free=True)
