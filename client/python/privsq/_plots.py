"""Plots with error bars. Matplotlib is imported only when one is drawn."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .errors import BadRequest

_MOST_LABELS = 40


def _pyplot() -> Any:
    try:
        import matplotlib.pyplot as pyplot
    except ImportError as error:
        raise ImportError("plots need Matplotlib: pip install matplotlib") from error
    return pyplot


def _text(value: Any) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return "missing" if pd.isna(value) else str(value).replace("$", r"\$")


def _name_ticks(ax: Any, labels: list[str]) -> None:
    step = math.ceil(len(labels) / _MOST_LABELS) or 1
    shown = labels[::step]
    crowded = sum(len(label) + 2 for label in shown) > 50
    ax.set_xticks(
        range(0, len(labels), step),
        shown,
        rotation=60 * crowded,
        ha="right" if crowded else "center",
    )


def _bars(ax: Any, rows: pd.DataFrame, y: str, ends: list[str], places: Any, **style: Any) -> None:
    value, low, high = (rows[name].astype(float).to_numpy() for name in [y, *ends])
    ax.bar(places, value, yerr=[value - low, high - value], capsize=2, **style)


def result(
    frame: pd.DataFrame, noisy: dict[str, list[str]], y: str | None, ax: Any, **style: Any
) -> Any:
    y = y or next(iter(noisy), None)
    if y not in noisy:
        raise BadRequest(f"y= names a column that has an interval: {list(noisy)}")
    ends = noisy[y]
    keys = [
        name for name in frame if name not in noisy and not any(name in e for e in noisy.values())
    ]
    ax = ax or _pyplot().subplots(layout="constrained")[1]
    ax.set_ylabel(_text(y))
    ax.set_xlabel(", ".join(map(_text, keys[:1] if len(keys) == 2 else keys)))
    if y == "share" and len(keys) == 1 and frame[y].is_monotonic_increasing:
        (line,) = ax.step(frame[keys[0]], frame[y], where="post", **style)
        ax.fill_between(
            frame[keys[0]],
            frame[ends[0]],
            frame[ends[1]],
            step="post",
            alpha=0.25,
            color=line.get_color(),
        )
        return ax
    if len(keys) == 2:
        places, labels = frame[keys[0]].factorize(use_na_sentinel=False)
        series, names = frame[keys[1]].factorize(use_na_sentinel=False)
        width = 0.8 / len(names)
        for i, name in enumerate(names):
            offset = (i + 0.5) * width - 0.4
            _bars(
                ax,
                frame[series == i],
                y,
                ends,
                places[series == i] + offset,
                width=width,
                label=_text(name),
                **style,
            )
        ax.legend(title=_text(keys[1]))
        _name_ticks(ax, [_text(label) for label in labels])
        return ax
    rows = frame[keys].itertuples(index=False) if keys else zip(frame.index)
    _name_ticks(ax, [", ".join(map(_text, row)) for row in rows])
    if frame[y].dtype.kind == "M":
        ax.vlines(range(len(frame)), frame[ends[0]], frame[ends[1]])
        ax.plot(range(len(frame)), frame[y], "o", **style)
    else:
        _bars(ax, frame, y, ends, range(len(frame)), **style)
    return ax


def coefficients(frame: pd.DataFrame) -> Any:
    figure, ax = _pyplot().subplots(figsize=(7, 1 + 0.22 * len(frame)), layout="constrained")
    value, low, high = (frame[name].astype(float) for name in ("value", "low", "high"))
    ax.errorbar(value, range(len(frame)), xerr=[value - low, high - value], fmt="o", markersize=3)
    ax.set_yticks(range(len(frame)), [_text(name) for name in frame.index])
    ax.axvline(0, color="grey", linewidth=0.8)
    ax.invert_yaxis()
    return figure


def effects(frames: dict[str, pd.DataFrame]) -> Any:
    across = min(3, len(frames))
    down = math.ceil(len(frames) / across)
    figure = _pyplot().figure(figsize=(5 * across, 3.8 * down), layout="constrained")
    for place, (title, frame) in enumerate(frames.items(), start=1):
        ax = figure.add_subplot(down, across, place, title=_text(title))
        if frame.index.nlevels == 1:
            ax.bar(
                range(len(frame)),
                frame["score"],
                yerr=2 * frame["error"] if "error" in frame else None,
            )
            _name_ticks(ax, [_text(label) for label in frame.index])
        else:
            rows, columns = (list(frame.index.unique(level)) for level in (0, 1))
            scores = frame["score"].to_numpy().reshape(len(rows), -1)
            most = np.abs(scores).max()
            figure.colorbar(ax.imshow(scores, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto"))
            ax.set_yticks(range(len(rows)), map(_text, rows))
            _name_ticks(ax, [_text(label) for label in columns])
        ax.tick_params(labelsize=7)
    return figure
