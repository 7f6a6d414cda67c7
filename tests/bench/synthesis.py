"""Synthetic data: `privsq release` through a real server, beside AIM.

AIM takes minutes a run, so its rows and times are kept, and it runs only where there are none.
`--rerun-aim` adds one run to each case, and `--no-aim` or `--quick` none.
`--only=NAME` picks a table, or "classifier".
"""

import itertools
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import synthesis_aim
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from synthesis_aim import Run
from synthesis_tables import SOURCES, TABLES, CodedTable

DATA = harness.ROOT.parent / "shared" / "data"
EPSILON_1, EPSILON_01 = 0.014973, 0.000177  # As rho, at delta = 1e-9.
SMALL_GROUP = (0.002, 0.02)  # As shares of the rows.
# A child of this process would inherit its peak memory, so a small one starts each release.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Case:
    table: str
    rho: float
    aim_way: int = 3  # With over 20 columns, AIM takes too long to score every triple.


CASES = [
    Case("adult", EPSILON_1),
    Case("adult", EPSILON_01),
    Case("nltcs", EPSILON_1),
    Case("acs", EPSILON_1, aim_way=2),
    Case("mushroom", EPSILON_1, aim_way=2),
    Case("orders", EPSILON_1),
]


def shares(table: CodedTable, codes: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
    sizes = [table.sizes[column] for column in columns]
    cells = np.ravel_multi_index([codes[:, column] for column in columns], sizes)
    return np.bincount(cells, minlength=np.prod(sizes)).reshape(sizes) / len(codes)


def three_way_error(table: CodedTable, codes: np.ndarray, every: int = 1) -> float:
    """The mean L1 distance, from 0 to 2, over all triples of columns or each `every`th."""
    truth, codes = np.asfortranarray(table.codes), np.asfortranarray(codes)
    triples = list(itertools.combinations(range(len(table.sizes)), 3))[::every]
    return statistics.mean(
        np.abs(shares(table, truth, triple) - shares(table, codes, triple)).sum()
        for triple in triples
    )


def small_group_error(table: CodedTable, codes: np.ndarray) -> float | None:
    """The mean L1 error of each other column's distribution among the rows with a rare category."""
    errors = []
    for group, other in itertools.permutations(range(len(table.sizes)), 2):
        if table.columns[group].ordered:
            continue
        truth, synthetic = (shares(table, rows, (group, other)) for rows in (table.codes, codes))
        for real, made in zip(truth, synthetic, strict=True):
            if SMALL_GROUP[0] <= real.sum() <= SMALL_GROUP[1]:
                errors.append(
                    np.abs(real / real.sum() - made / made.sum()).sum() if made.any() else 2
                )
    return statistics.mean(errors) if errors else None


def server_cpu_seconds(server: harness.Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def release(server: harness.Server, *flags: object) -> tuple[Path, float, float, float]:
    """The rows' file, the seconds, the CPU seconds with the server's, and the client's peak MB."""
    out = server.scratch / "synthetic.csv"
    command = [harness.BIN / "privsq", "release", "--profile", server.profile, "--out", out, *flags]
    served = server_cpu_seconds(server)
    usage = harness.command(sys.executable, "-S", "-c", TIMER, *command)
    seconds, cpu, kilobytes = map(float, usage.split()[-3:])
    return out, seconds, cpu + server_cpu_seconds(server) - served, kilobytes / 1024


def our_runs(table: CodedTable, rho: float, count: int) -> tuple[list[Run], float]:
    """`count` releases, and the most memory that one took."""
    harness.CACHE.mkdir(parents=True, exist_ok=True)
    data, schema = harness.CACHE / "synthesis.csv", harness.CACHE / "synthesis.schema.json"
    table.write(data, schema)
    runs, peak = [], 0.0
    with harness.Server("--data", data, "--schema", schema, "--epsilon", 10) as server:
        data.unlink()
        for _ in range(count):
            out, seconds, cpu, megabytes = release(server, "--rho", rho)
            runs.append(Run(table.read_like(out), seconds, cpu))
            peak = max(peak, megabytes)
    return runs, peak


def mean_of(values: list[float | None], digits: str = ".3g") -> str:
    known = [value for value in values if value is not None]
    return format(statistics.mean(known), digits) if known else "-"


def compare(cases: list[Case], count: int) -> None:
    rows = []
    for case in cases:
        if case.table in SOURCES and not harness.shared_data(SOURCES[case.table]):
            continue
        table, name = TABLES[case.table](DATA), f"{case.table}-{case.rho}-{case.aim_way}way"
        wanted = "--rerun-aim" in sys.argv or not synthesis_aim.cached_runs(name)
        if wanted and not {"--no-aim", "--quick"} & set(sys.argv):
            synthesis_aim.add_run(name, table, case.rho, case.aim_way)
        ours, peak = our_runs(table, case.rho, count)
        for method, runs in (("privsq", ours), ("AIM", synthesis_aim.cached_runs(name))):
            errors = [three_way_error(table, run.codes) for run in runs]
            rows.append(
                [case.table, case.rho, method, len(runs), mean_of(errors, ".4f")]
                + [f"{statistics.stdev(errors):.4f}" if len(errors) > 1 else "-"]
                + [mean_of([small_group_error(table, run.codes) for run in runs], ".3f")]
                + [mean_of([run.seconds for run in runs])]
                + [mean_of([run.cpu_seconds for run in runs])]
                + [f"{peak:.0f}" if runs is ours else "-"]
            )
    header = ["Table", "rho", "Method", "Runs", "3-way error", "SD", "Small groups"]
    harness.print_table([*header, "Seconds", "CPU seconds", "MB"], rows)


def classify(count: int) -> None:
    """Trains on a release of the raw Adult file, and tests on Adult's real test rows."""
    train, test = harness.shared_data("adult.data"), harness.shared_data("adult.test")
    if not train or not test:
        return
    schema = DATA / "adult.schema.json"
    names = [field["name"] for field in pd.read_json(schema, typ="series")["fields"]]
    options = {"names": names, "skipinitialspace": True, "na_values": "?"}
    held_out = pd.read_csv(test, skiprows=1, **options)

    def auc(rows: pd.DataFrame) -> float:
        both = pd.concat([rows, held_out])
        label = both.pop("income").str.startswith(">").to_numpy()
        features = pd.get_dummies(both).to_numpy(float)
        model = HistGradientBoostingClassifier(random_state=0)
        model.fit(features[: len(rows)], label[: len(rows)])
        return roc_auc_score(label[len(rows) :], model.predict_proba(features[len(rows) :])[:, 1])

    lines = [["The real rows", 1, f"{auc(pd.read_csv(train, **options)):.3f}"]]
    flags = ["--data", train, "--no-header", "--schema", schema, "--epsilon", 10]
    with harness.Server(*flags) as server:
        for extra in ([], ["--target", "income"]):
            files = (release(server, "--rho", EPSILON_1, *extra)[0] for _ in range(count))
            scores = [auc(pd.read_csv(file)) for file in files]
            lines.append([" ".join(["privsq release", *extra]), count, mean_of(scores, ".3f")])
    harness.print_table(["Trained on", "Runs", "Test AUC"], lines)


def scale() -> None:
    table = TABLES["wide"](DATA)
    (ours,), peak = our_runs(table, EPSILON_1, 1)
    rng = np.random.default_rng(0)
    apart = np.column_stack([rng.permutation(column) for column in table.codes.T])
    errors = [f"{three_way_error(table, codes, every=1009):.3f}" for codes in (ours.codes, apart)]
    harness.print_table(
        ["Table", "Seconds", "CPU seconds", "MB", "3-way error", "With independent columns"],
        [
            [
                "100 x 1,000,000",
                f"{ours.seconds:.0f}",
                f"{ours.cpu_seconds:.0f}",
                f"{peak:.0f}",
                *errors,
            ]
        ],
    )


def run(quick: bool) -> None:
    only = [word.removeprefix("--only=") for word in sys.argv if word.startswith("--only=")]
    chosen = only or (["nltcs"] if quick else [*TABLES, "classifier"])
    count = 1 if quick else 5
    if cases := [case for case in CASES if case.table in chosen]:
        compare(cases, count)
    if "classifier" in chosen:
        classify(min(count, 3))
    if "wide" in chosen:
        scale()
