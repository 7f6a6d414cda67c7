"""The coded tables on which synthetic data is compared, so that every method sees one domain."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Column:
    """Codes 0 to size - 1. If `missing`, the last code stands for a missing value."""

    name: str
    size: int
    ordered: bool
    missing: bool = False


@dataclass(frozen=True)
class CodedTable:
    columns: list[Column]
    codes: np.ndarray  # One row a person.

    @property
    def sizes(self) -> list[int]:
        return [column.size for column in self.columns]

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.codes, columns=[column.name for column in self.columns])

    def write(self, data: Path, schema: Path) -> None:
        """Writes the CSV file and the Table Schema that a curator would load."""
        frame = self.frame()
        fields = []
        for column in self.columns:
            values = column.size - column.missing
            constraints: dict[str, Any] = {"required": not column.missing}
            if column.ordered:
                constraints |= {"minimum": 0, "maximum": values - 1}
            else:
                constraints["enum"] = list(range(values))
            if column.missing:
                frame[column.name] = frame[column.name].astype("Int64").replace(values, pd.NA)
            fields.append({"name": column.name, "type": "integer", "constraints": constraints})
        frame.to_csv(data, index=False)
        schema.write_text(json.dumps({"fields": fields}))

    def read_like(self, data: Path) -> np.ndarray:
        """The codes of a CSV file with this table's columns."""
        frame = pd.read_csv(data)
        filled = [frame[column.name].fillna(column.size - 1) for column in self.columns]
        return np.column_stack(filled).astype(np.int64)


def _with_schema(folder: Path, name: str) -> CodedTable:
    columns = []
    for field in json.loads((folder / f"{name}.schema.json").read_text())["fields"]:
        limits = field["constraints"]
        size = len(limits["enum"]) if "enum" in limits else limits["maximum"] + 1
        columns.append(Column(field["name"], size, ordered="enum" not in limits))
    return CodedTable(columns, pd.read_csv(folder / f"{name}.csv").to_numpy())


def _from_text(frame: pd.DataFrame, edges: dict[str, np.ndarray]) -> CodedTable:
    """Bins the columns named in `edges`, where text is missing, and numbers the others' values."""
    columns, codes = [], []
    for name, cells in frame.items():
        if name in edges:
            numbers = pd.to_numeric(cells, errors="coerce")
            bins, missing = len(edges[name]) + 1, bool(numbers.isna().any())
            codes.append(np.where(numbers.isna(), bins, np.digitize(numbers, edges[name])))
            columns.append(Column(str(name), bins + missing, ordered=True, missing=missing))
        else:
            code, values = pd.factorize(cells, sort=True)
            codes.append(code)
            columns.append(Column(str(name), len(values), ordered=False))
    return CodedTable(columns, np.column_stack(codes))


def _acs(folder: Path) -> CodedTable:
    weights = np.arange(20, 620, 20)
    edges = {
        "AGEP": np.arange(1, 100),
        "PINCP": np.concatenate([[0, 1], np.arange(10_000, 300_000, 10_000)]),
        "POVPIP": np.append(np.arange(25, 501, 25), 501),
        "PWGTP": weights,
        "WGTP": weights,
    }
    return _from_text(pd.read_csv(folder / "acs-ma2019.csv", dtype=str), edges)


def _mushroom(folder: Path) -> CodedTable:
    frame = pd.read_csv(folder / "mushroom.data", header=None, dtype=str)
    return _from_text(frame.add_prefix("c"), {})


def _orders(_: Path) -> CodedTable:
    """Generated: 136,000 orders of 500 products, with amounts that nearly determine each other."""
    rng, rows = np.random.default_rng(1), 136_000
    popularity = rng.permutation(1 / np.arange(3, 503))
    product = rng.choice(500, rows, p=popularity / popularity.sum())
    category = rng.integers(12, size=500)[product]
    region = (rng.geometric(0.3, rows) + category // 4) % 8
    channel = np.minimum(rng.poisson(0.4 + 0.15 * region), 3)
    quantity = np.minimum(rng.geometric(0.6 - 0.1 * channel), 10)
    price = rng.lognormal(2.5, 0.6, 500)[product] * rng.lognormal(0, 0.05, rows)
    total = price * quantity
    tax = total * (0.05 + 0.01 * region)
    shipping = np.where(total > 50, 0, 3 + 0.8 * quantity + rng.exponential(1, rows))
    returned = rng.random(rows) < 0.03 + 0.02 * channel + 0.1 * (category == 3)

    def amount(values: np.ndarray, step: float, size: int) -> np.ndarray:
        return np.minimum(values / step, size - 1).astype(np.int64)

    parts = [
        (Column("product", 500, ordered=False), product),
        (Column("category", 12, ordered=False), category),
        (Column("region", 8, ordered=False), region),
        (Column("channel", 4, ordered=False), channel),
        (Column("quantity", 10, ordered=True), quantity - 1),
        (Column("price", 50, ordered=True), amount(price, 1.2, 50)),
        (Column("total", 64, ordered=True), amount(total, 2.5, 64)),
        (Column("tax", 50, ordered=True), amount(tax, 0.3, 50)),
        (Column("shipping", 20, ordered=True), amount(shipping, 0.75, 20)),
        (Column("returned", 2, ordered=False), returned),
    ]
    return CodedTable([column for column, _ in parts], np.column_stack([c for _, c in parts]))


def _wide(_: Path) -> CodedTable:
    """Generated: a million rows of 100 columns, each a noisy function of two earlier ones."""
    rng, rows = np.random.default_rng(2), 1_000_000
    columns = []
    codes = np.zeros((rows, 100), np.int16, order="F")
    for index in range(100):
        size = int(rng.choice([2, 2, 3, 5, 8, 12, 20, 50, 100]))
        score = rng.standard_normal(rows, np.float32)
        for parent in rng.choice(index, min(index, 2), replace=False):
            column = columns[parent]
            effect = np.linspace(-2, 2, column.size)
            score += (effect if column.ordered else rng.permutation(effect))[codes[:, parent]]
        codes[:, index] = np.clip((score / 8 + 0.4) * size, 0, size - 1)
        columns.append(Column(f"x{index}", size, ordered=size >= 20))
    return CodedTable(columns, codes)


# The public file that a table is made from. The other tables are generated.
SOURCES = {
    "adult": "adult-coded.csv",
    "nltcs": "nltcs.csv",
    "acs": "acs-ma2019.csv",
    "mushroom": "mushroom.data",
}
# Each takes the folder of public data.
TABLES: dict[str, Callable[[Path], CodedTable]] = {
    "adult": lambda folder: _with_schema(folder, "adult-coded"),
    "nltcs": lambda folder: _with_schema(folder, "nltcs"),
    "acs": _acs,
    "mushroom": _mushroom,
    "orders": _orders,
    "wide": _wide,
}
