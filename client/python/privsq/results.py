"""Answers, as DataFrames that carry their intervals."""

import html
from collections.abc import Sequence
from typing import Any, overload

import pandas as pd

from . import _core, _frames, _plots
from .spending import Receipt


def _ends(name: str) -> list[str]:
    return ["low", "high"] if name == "value" else [f"{name}_low", f"{name}_high"]


def note_html(text: str) -> str:
    return f"<p style='white-space: pre-wrap; font-size: small'>{html.escape(text)}</p>"


class _Plot(pd.plotting.PlotAccessor):  # type: ignore[misc]
    def __call__(self, *args: Any, **options: Any) -> Any:
        """Draws column `y`, or the first, with its intervals. With `kind` or `x` it is pandas'."""
        frame = self._parent
        noisy = {name: _ends(name) for name in frame if set(_ends(name)) <= set(frame.columns)}
        if args or not noisy or options.keys() & {"kind", "x"}:
            return super().__call__(*args, **options)
        return _plots.result(
            frame, noisy, options.pop("y", None), options.pop("ax", None), **options
        )


class Result(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame in which each noisy column `x` has its interval in `x_low` and `x_high`.

    An end is missing where nothing bounds it. `plot()` draws the intervals, and `receipt` says what
    the call cost.
    """

    _metadata = ["receipt"]
    receipt: Receipt | None = None

    @property
    def _constructor(self) -> type["Result"]:
        return Result

    @property
    def plot(self) -> _Plot:
        return _Plot(self)

    def __repr__(self) -> str:
        notes = self.receipt.notes if self.receipt else []
        return "\n".join([super().__repr__(), *notes])

    def _repr_html_(self) -> str | None:
        table: str | None = super()._repr_html_()
        if table is None or self.receipt is None:
            return table
        return table + note_html(repr(self.receipt))


class Batch(Sequence[Result]):
    """The tables of one call, which were bought together. Each is built when first used."""

    def __init__(self, results: _core.Results, receipt: Receipt) -> None:
        self._results = results
        self._tables: dict[int, Result] = {}
        self.receipt = receipt

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[index]
        if index not in self._tables:
            self._tables[index] = self._build(index)
        return self._tables[index]

    def _build(self, index: int) -> Result:
        names: list[str] = []
        arrays: list[Any] = []
        for name, *parts in self._results.table(index):
            names += [name, *_ends(name)][: len(parts)]
            arrays += map(_frames.array, parts)
        if len(set(names)) == len(names):
            table = Result(dict(zip(names, arrays, strict=True)), copy=False)
        else:
            table = Result(dict(enumerate(arrays))).set_axis(names, axis="columns")
        table.receipt = self.receipt
        return table

    def __repr__(self) -> str:
        more = [f"... and {len(self) - 5} more tables"] if len(self) > 5 else []
        return "\n\n".join(
            [*(pd.DataFrame.__repr__(table) for table in self[:5]), *more, repr(self.receipt)]
        )

    def _repr_html_(self) -> str:
        more = f"... and {len(self) - 5} more tables\n" if len(self) > 5 else ""
        tables = "".join(table.to_html(max_rows=100, na_rep="") for table in self[:5])
        return tables + note_html(more + repr(self.receipt))
