"""Between pandas and the library, a whole column at a time."""

import datetime
import decimal
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from . import _core
from .errors import BadRequest, PrivsqWarning

FilePath: TypeAlias = str | os.PathLike[str]
# A Frictionless Table Schema, or the path of one.
Schema: TypeAlias = Mapping[str, Any] | FilePath


def schema_text(schema: Schema) -> str:
    if isinstance(schema, Mapping):
        return json.dumps(schema, default=_for_json)
    return Path(schema).read_text(encoding="utf-8-sig")


def _for_json(value: Any) -> Any:
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    return value.tolist() if hasattr(value, "tolist") else list(value)


def names(columns: str | Iterable[str] | None) -> list[str]:
    return [] if columns is None else [columns] if isinstance(columns, str) else list(columns)


def plain(value: Any) -> Any:
    """A scalar as None, a bool, a number or a string; or a date as a tuple of its ordinal."""
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.datetime64):
        return plain(pd.Timestamp(value))
    if isinstance(value, datetime.date):
        return (value.toordinal(),)
    if isinstance(value, np.bool_ | np.integer):
        return value.item()
    if isinstance(value, np.floating | decimal.Decimal):
        return float(value)
    raise TypeError(
        f"a value is a number, a string, a date, a bool or None, not a {type(value).__name__}"
    )


def column(series: pd.Series, numbers: bool = True) -> tuple[str, Any, Any]:
    """The form in which the library reads a column: codes, unless it holds and may hold numbers."""
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "coded", series.cat.codes.to_numpy(np.int64), dtype.categories.tolist()
    if numbers and types.is_float_dtype(dtype):
        return "numbers", series.to_numpy(np.float64, na_value=np.nan), None
    if numbers and types.is_signed_integer_dtype(dtype):
        return "integers", series.to_numpy(np.int64, na_value=0), series.isna().to_numpy()
    if isinstance(dtype, pd.DatetimeTZDtype) or types.is_datetime64_dtype(dtype):
        series = series.dt.tz_localize(None).dt.normalize()
    if types.is_object_dtype(dtype) and types.infer_dtype(series).startswith("mixed"):
        # To pandas 1 and True are one value, so one row would decide how another is read.
        return "coded", np.arange(len(series)), series.tolist()
    codes, values = series.factorize()
    return "coded", codes, values.tolist()


def table(frame: Any, schema: str, wanted: list[str], allow_missing: bool = False) -> _core.Table:
    """The `wanted` columns of `frame`, under the rules of `schema`."""
    frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    if absent := [name for name in wanted if name not in frame.columns]:
        raise BadRequest(f"these columns are needed, by name, and the frame lacks them: {absent}")
    numeric = {
        field["name"]
        for field in json.loads(schema)["fields"]
        if field.get("type") in ("integer", "number")
        and not field.get("constraints", {}).get("enum")
    }
    columns = {name: column(frame[name], name in numeric) for name in wanted}
    result, notes = _core.make_table(schema, columns, allow_missing)
    for note in notes:
        warnings.warn(f"{note}, so such values count as missing", PrivsqWarning, stacklevel=4)
    return result


def frame(rows: _core.Table) -> pd.DataFrame:
    columns = {}
    for field, (cells, marks) in zip(
        json.loads(rows.schema)["fields"], rows.columns(), strict=True
    ):
        missing = np.frombuffer(marks, dtype=bool)
        kind = field["type"]
        if levels := field.get("constraints", {}).get("enum"):
            if kind == "string":
                columns[field["name"]] = pd.Categorical.from_codes(
                    np.where(missing, -1, cells), levels
                )
                continue
            cells = np.array(levels)[np.where(missing, 0, cells)]
        if kind in ("date", "boolean"):
            cells = cells.astype("datetime64[D]" if kind == "date" else bool)
        series = pd.Series(cells)
        if missing.any():
            series = series.astype(
                {"integer": "Int64", "boolean": "boolean"}.get(kind, series.dtype)
            ).mask(missing)
        columns[field["name"]] = series
    return pd.DataFrame(columns)


def array(values: Any) -> Any:
    """A column of results in the dtype that suits it."""
    if not isinstance(values, list):
        return values
    kind = types.infer_dtype(values, skipna=True)
    if kind == "date":
        return np.array(values, dtype="datetime64[D]").astype("datetime64[s]")
    if kind in ("integer", "boolean") and None in values:
        return pd.array(values)
    return values
