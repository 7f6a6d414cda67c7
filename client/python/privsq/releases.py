"""Synthetic data: pay once, and then sample or query as much as you like."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from . import _core, _frames, _progress
from .estimator import Learner, adapted
from .oracle import Oracle
from .results import note_html
from .spending import Receipt, receipt_of, spend_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Release:
    """A public stand-in for the table. Nothing that is done with it costs privacy."""

    def __init__(self, handle: _core.Release, receipt: Receipt | None = None) -> None:
        self._handle = handle
        self.receipt = receipt
        # Answers exactly for the release, which only approximates the table.
        self.oracle = Oracle(handle.oracle(), free=True)

    def sample(self, rows: int | None = None, *, seed: int | None = None) -> pd.DataFrame:
        """Synthetic rows, as many as the table has unless `rows` is given."""
        return _frames.frame(self._sample(rows, seed))

    def _sample(self, rows: int | None, seed: int | None) -> _core.Table:
        rows = max(round(self._handle.size()), 1) if rows is None else rows
        return self._handle.sample(rows, secrets.randbits(64) if seed is None else seed % 2**64)

    def sql(self, text: str) -> Any:
        """Answers SQL from the release."""
        return self.oracle.sql(text)

    def save(self, path: _frames.FilePath) -> None:
        """Writes the file that `load_release` and `privsq query --release` read."""
        self._handle.save(os.fspath(path))

    def report(self, path: _frames.FilePath) -> None:
        """Writes an HTML page that compares an adaptive release with what was measured."""
        Path(path).write_text(self._handle.report(self._sample(None, None)), encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_text, (self._handle.text(), self.receipt)

    def __repr__(self) -> str:
        rows = self._handle.size()
        head = f"<Release of {len(self.oracle.columns)} columns, about {rows:,.0f} rows>"
        return head if self.receipt is None else f"{head}\n{self.receipt!r}"

    def _repr_html_(self) -> str:
        return note_html(repr(self)) + str(self.sample(5).to_html())


def _from_text(text: str, receipt: Receipt | None) -> Release:
    return Release(_core.Release.from_text(text), receipt)


def load_release(path: _frames.FilePath) -> Release:
    """The release in a file that `Release.save` or `privsq release --save` wrote."""
    return Release(_core.Release.load(os.fspath(path)))


class Options(TypedDict, total=False):
    epsilon: float
    rho: float
    tolerance: float
    confidence: float
    method: str
    columns: Sequence[str]
    way: int
    target: str
    tables: Iterable[Sequence[str]] | Mapping[tuple[str, ...], float]
    learner: Learner
    run_id: str


def _run(
    oracle: Oracle, options: Options, quote: bool, report: _progress.Report | None
) -> tuple[_core.Release, Receipt]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    tables = options.get("tables") or ()
    weighted = tables.items() if isinstance(tables, Mapping) else ((table, 1) for table in tables)
    amounts = {kind: options.get(kind) for kind in ("tolerance", "epsilon", "rho")}
    handle, receipt = _core.release(
        oracle._handle,
        {
            "method": options.get("method")
            or ("from-learner" if options.get("learner") else "adaptive"),
            "function": adapted(options.get("learner")),
            "columns": _frames.names(options.get("columns")),
            "way": options.get("way", 3),
            "target": options.get("target") or "",
            "tables": [(_frames.names(table), float(weight)) for table, weight in weighted],
            "spend": spend_of(options.get("confidence", 0.95), oracle._free, **amounts),
            "quote": quote,
            "run_id": options.get("run_id") or "",
            "progress": report,
        },
    )
    return handle, receipt_of(receipt | {"at_most": quote}, quote)


def release(
    oracle: Oracle, *, progress: _progress.Progress = None, **options: "Unpack[Options]"
) -> Release:
    """Makes a release, for one of `epsilon`, `rho` or `tolerance`.

    It is accurate on all `way`-way tables (3 unless given) of `columns`, or those of them that hold
    `target`, or else on `tables`. `method` is "adaptive", "mw", "mwem" or "from-learner", which can
    run your own `learner`. An interrupted run resumes under the same `run_id`, and pays once.
    """
    with _progress.reporting(progress) as report:
        return Release(*_run(oracle, options, False, report))


def release_quote(oracle: Oracle, **options: "Unpack[Options]") -> Receipt:
    """The most that `release` would cost."""
    return _run(oracle, options, True, None)[1]
