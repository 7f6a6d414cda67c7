"""A private median of generated 64-bit integers at epsilon = 1, beside OpenDP and python-dp."""

import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
import numpy as np
import opendp.prelude as dp
from pydp.algorithms.laplacian import Median

# Seconds, and the answer.
Runs = list[tuple[float, int]]


def privsq_runs(values: np.ndarray, bits: int, runs: int) -> dict[str, Runs]:
    bounds = {"minimum": 0, "maximum": 2**bits - 1, "required": True}
    harness.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=harness.CACHE) as folder:
        data, schema = Path(folder) / "t.csv", Path(folder) / "schema.json"
        data.write_text("x\n" + "\n".join(map(str, values.tolist())) + "\n")
        schema.write_text(
            json.dumps({"fields": [{"name": "x", "type": "integer", "constraints": bounds}]})
        )
        with harness.Server(
            "--data", data, "--schema", schema, "--epsilon", 100, "--delta", 0
        ) as server:
            lines = harness.command(
                harness.driver("median_bench"), server.profile, runs
            ).splitlines()

            def sql() -> int:
                query = "SELECT MEDIAN(x) AS m FROM t"
                reply = server.privsq("query", query, "--epsilon", 1, "--fresh", "--json")
                return json.loads(reply)["tables"][0][0]["m"]["value"]

            return {
                "privsq, Quantile": [
                    (float(line.split()[0]), int(line.split()[1])) for line in lines
                ],
                "privsq query, with an interval": [harness.timed(sql) for _ in range(runs)],
            }


def opendp_median(values: np.ndarray, bits: int, count: int) -> Callable[[], int]:
    """OpenDP chooses among listed candidates. Building its measurement is not timed."""
    dp.enable_features("contrib")
    candidates = [(2**bits - 1) * i // (count - 1) for i in range(count)]
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.symmetric_distance()
    median = dp.m.make_private_quantile(*space, dp.max_divergence(), candidates, 0.5, 1.0)
    assert median.map(1) == 1
    return lambda: median(values)


def google_median(values: np.ndarray, bits: int) -> Callable[[], int]:
    """Making the list that python-dp takes is not timed."""
    listed = values.tolist()
    return lambda: Median(1.0, lower_bound=0, upper_bound=2**bits - 1, dtype="int64").quick_result(
        listed
    )


def compare(title: str, values: np.ndarray, bits: int, quick: bool) -> None:
    results = privsq_runs(values, bits, 5 if quick else 15)
    peers = {"python-dp": google_median(values, bits)}
    for count in [1001] if quick else [1001, 100_001]:
        peers[f"OpenDP, {count:,} candidates"] = opendp_median(values, bits, count)
    for name, peer in peers.items():
        results[name] = [harness.timed(peer) for _ in range(3 if quick or "OpenDP" in name else 15)]

    ordered = np.sort(values)

    def rank_error(answer: int) -> float:
        below, at_most = (np.searchsorted(ordered, answer, side) for side in ("left", "right"))
        return max(below - len(values) / 2, len(values) / 2 - at_most, 0)

    seconds = {name: statistics.median(took for took, _ in runs) for name, runs in results.items()}
    harness.print_table(
        [title, "Time", "Times privsq's", "Mean rank error"],
        [
            [
                name,
                harness.duration(seconds[name]),
                f"{seconds[name] / seconds['privsq, Quantile']:.1f}",
                f"{statistics.mean(rank_error(answer) for _, answer in runs):,.1f}",
            ]
            for name, runs in results.items()
        ],
    )


def run(quick: bool) -> None:
    rows = 1_000_000 if quick else 10_000_000
    generator = np.random.default_rng(1)
    compare(f"{rows:,} uniform", generator.integers(0, 2**62, rows), 62, quick)
    amounts = np.exp(generator.normal(30, 2, rows // 10)).astype(np.int64)
    compare(f"{len(amounts):,} log-normal, loose bounds", amounts, 62, quick)

    table = []
    for bits in [24, 62] if quick else [8, 24, 40, 62]:
        runs = privsq_runs(generator.integers(0, 2**bits, rows // 10), bits, 9)["privsq, Quantile"]
        table.append([bits, harness.duration(statistics.median(took for took, _ in runs))])
    harness.print_table(["Bits of the domain", f"privsq, {rows // 10:,} rows"], table)
