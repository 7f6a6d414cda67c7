"""The planner's savings, its error beside OpenDP's at equal privacy, and its speed."""

import itertools
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import opendp.prelude as dp
from harness import command, driver, duration, print_table, timed

dp.enable_features("contrib")

Record = dict[str, Any]
Noise = Callable[[int], np.ndarray]
JOBS = {
    "counts": "1,000 overlapping counts",
    "tables": "Three-way tables of 16 yes/no columns",
    "cdf": "CDF over 1,024 values",
}
INTEGERS = dp.vector_domain(dp.atom_domain(T=int))


def measure(*words: object) -> list[Record]:
    return [json.loads(line) for line in command(driver("accuracy_driver"), *words).splitlines()]


def budget_name(record: Record) -> str:
    return "ε" if record["pure"] else "ρ"


def savings(records: list[Record]) -> None:
    rows = []
    for record in records:
        saving = record["independent"] / record["cost"]
        held = np.mean(np.array(record["worst"]) <= 1000)
        cost = f"{budget_name(record)} = {record['cost']:.3g}"
        rows.append([JOBS[record["job"]], cost, f"{saving:.3g}x", f"{held:.1%}"])
        if record["job"] == "cdf" and not record["pure"]:
            # A binary tree has 11 levels, and a prefix takes up to 10 nodes. So it has the variance
            # of 110 independent counts, where independent noise on the prefixes has that of 1,024.
            rows.append(["The same, against a binary tree", "", f"{saving * 110 / 1024:.3g}x", ""])
    print_table(["Batch", "Price", "Saved", "Runs within τ"], rows)


def opendp_noise(record: Record, moved: int) -> Noise:
    """Draws OpenDP's noise for counts of which a row moves `moved`, at the record's price.

    The noise is additive, so the errors on counts of zero are those on any counts.
    """
    if record["pure"]:
        make, metric, distance = dp.m.make_laplace, dp.l1_distance(T=int), moved
        scale = moved / record["cost"]
    else:
        make, metric, distance = dp.m.make_gaussian, dp.l2_distance(T=float), math.sqrt(moved)
        scale = math.sqrt(moved / (2 * record["cost"]))
    mechanism = make(INTEGERS, metric, scale)
    assert math.isclose(mechanism.map(distance), record["cost"])
    return lambda size: np.array(mechanism(np.zeros(size, dtype=np.int32)))


def opendp_counts(record: Record, runs: int) -> dict[str, np.ndarray]:
    noise = opendp_noise(record, 1000)
    return {"Noise on each count": np.array([noise(1000) for _ in range(runs)])}


def opendp_tables(record: Record, runs: int) -> dict[str, np.ndarray]:
    triples = list(itertools.combinations(range(16), 3))
    noise = opendp_noise(record, len(triples))
    errors = np.array([noise(8 * len(triples)) for _ in range(runs)])
    # Consistent tables are spanned by the parities of up to three columns, which are orthogonal.
    subsets = [s for size in range(4) for s in itertools.combinations(range(16), size)]
    index = {subset: i for i, subset in enumerate(subsets)}
    basis = np.zeros((len(subsets), errors.shape[1]))
    for (table, triple), cell, mask in itertools.product(enumerate(triples), range(8), range(8)):
        subset = tuple(column for bit, column in enumerate(triple) if mask >> bit & 1)
        basis[index[subset], 8 * table + cell] = (-1) ** (cell & mask).bit_count()
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    return {"Noise on each table": errors, "Then least squares": errors @ basis.T @ basis}


def opendp_cdf(record: Record, runs: int) -> dict[str, np.ndarray]:
    def errors(branching: int, noise_for: Callable[[int], Noise]) -> np.ndarray:
        tree = dp.t.make_b_ary_tree(INTEGERS, dp.l1_distance(T=int), 1024, branching)
        nodes = len(tree([0] * 1024))
        # OpenDP's own bound in L2 is the number of levels. This gives it the true one, the root.
        noise = noise_for(tree.map(1))
        leaves = dp.t.make_consistent_b_ary_tree(branching)
        return np.array([np.cumsum(leaves(noise(nodes).tolist())[:1024]) for _ in range(4 * runs)])

    def quick_noise(moved: int) -> Noise:
        """Of the same shape, for choosing the fan-out."""
        rng = np.random.default_rng(1)
        draw, scale = (rng.laplace, moved) if record["pure"] else (rng.normal, math.sqrt(moved))
        return lambda size: draw(0, 1000 * scale, size).astype(int)

    choices = {2, 4, 6, 11, 32, dp.t.choose_branching_factor(1024)}
    best = min(choices, key=lambda b: np.abs(errors(b, quick_noise)).max(axis=1).mean())
    method = f"Consistent tree, fan-out {best}"
    return {method: errors(best, lambda moved: opendp_noise(record, moved))}


def comparison(records: list[Record], runs: int) -> None:
    peers = {"counts": opendp_counts, "tables": opendp_tables, "cdf": opendp_cdf}
    rows = []
    for record in records:
        ours = np.mean(record["worst"])
        for method, errors in peers[record["job"]](record, runs).items():
            theirs = np.abs(errors).max(axis=1).mean()
            rms = f"{record['rms']:.0f} / {math.sqrt(np.mean(errors**2.0)):.0f}"
            worst = f"{ours:.0f} / {theirs:.0f}"
            job = JOBS[record["job"]]
            rows.append([job, budget_name(record), method, rms, worst, f"{theirs / ours:.2f}x"])
    print("Errors in rows, privsq / OpenDP:\n")
    print_table(["Batch", "Budget", "OpenDP's method", "RMS", "Mean worst", "Ratio"], rows)


def planning(rows: int) -> None:
    table = []
    for record in measure("planning", rows):
        share = record["planning"] / (record["planning"] + record["running"])
        table.append(
            [
                "Counts" if record["job"] == "counts" else "Prefixes",
                f"{record['size']:,}",
                budget_name(record),
                duration(record["planning"]),
                duration(record["lowering"]),
                f"{record['planning'] / record['size'] * 1e6:.2g} µs",
                f"{share:.1%}" if record["running"] else "",
            ]
        )
    header = ["Batch", "Size", "Budget", "Planning", "Of which lowering", "Each", "Of the request"]
    print_table(header, table)


def samplers() -> None:
    draws = 20_000
    rows = []
    for record in measure("samplers"):
        noise = opendp_noise({"pure": record["noise"] == "laplace", "cost": 1e-4}, 1)
        theirs = draws / timed(lambda noise=noise: noise(draws))[0]
        rows.append(
            [
                f"{record['noise'].title()}, scale about 2^{record['bits']}",
                f"{record['rate']:,.0f}",
                f"{theirs:,.0f}",
                f"{record['rate'] / theirs:.0f}x",
            ]
        )
    print_table(["Noise", "Draws a second", "OpenDP", "Ratio"], rows)


def timing() -> None:
    rows = [
        [
            f"Padded to {record['allowance'] * 1e6:.0f} µs" if record["padded"] else "Not padded",
            f"{record['auc']:.3f}",
            f"{record['overruns']:.3%}" if record["padded"] else "",
        ]
        for record in measure("timing")
    ]
    print_table(["One Gaussian draw", "The larger takes longer", "Overruns"], rows)


def run(quick: bool) -> None:
    records = measure("errors", 20 if quick else 1000)
    savings(records)
    comparison(records, 3 if quick else 40)
    planning(1_000_000 if quick else 10_000_000)
    samplers()
    timing()
