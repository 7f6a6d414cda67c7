"""The Python client beside the C++ client, smartnoise-sql and OpenDP's Polars interface."""

import importlib
import itertools
import sqlite3
import statistics
import subprocess
import sys

import duckdb
import harness
import opendp.prelude as dp
import polars as pl
import query as census
import snsql

dp.enable_features("contrib")

COLUMNS = ["job", "sex", "race", "hours"]
MEAN = "SELECT job, AVG(hours) FROM census GROUP BY job"
CROSS = "SELECT sex, race, COUNT(*) AS n FROM census GROUP BY sex, race"


def load_package():
    harness.driver("privsq_python")
    sys.path.insert(0, str(harness.ROOT / "build" / "python"))
    return importlib.import_module("privsq")


def as_expression(privsq, condition):
    tests = []
    for name, sign, text in (test.split() for test in condition.split(" AND ")):
        x = privsq.col(name)
        tests.append(
            x == text.strip("'")
            if sign == "="
            else x < int(text)
            if sign == "<"
            else x >= int(text)
        )
    return tests[0] & tests[1] & tests[2]


def overhead(privsq, server, quick):
    """The two clients take turns, so that both meet the same load."""
    oracle = privsq.connect(server.profile, server=server.address)
    conditions = census.conditions(1000)
    (server.scratch / "conditions").write_text("\n".join(conditions))
    batch = [as_expression(privsq, condition) for condition in conditions]
    sql = "".join(f"SELECT COUNT(*) FROM census WHERE {condition};" for condition in conditions)
    columns = ["age", "sex", "race", "marital", "income"]
    work = {
        "batch": ("1,000 statistics", 31, lambda: oracle.query(batch, rho=1e-4, fresh=True)),
        "sql": ("1,000 SQL statements", 15, lambda: oracle.sql(sql, rho=1e-4, fresh=True)),
        "fit": (
            "A boosted fit",
            5,
            lambda: privsq.BoostedClassifier(epsilon=0.5).fit(
                oracle, "income = 'v1'", progress=False
            ),
        ),
        "release": (
            "A release of 5 columns",
            9,
            lambda: privsq.release(oracle, columns=columns, way=2, epsilon=0.5, progress=False),
        ),
    }
    command = [harness.driver("python_driver"), server.profile, server.scratch / "conditions"]
    rows = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cpp:
        for key, (name, runs, call) in work.items():
            pairs = []
            for _ in range(1 + (2 if quick else runs)):
                print(key, file=cpp.stdin, flush=True)
                pairs.append((float(cpp.stdout.readline()), harness.timed(call)[0]))
            theirs, ours = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
            rows.append(
                [
                    name,
                    harness.duration(theirs),
                    harness.duration(ours),
                    f"{ours / theirs - 1:+.1%}",
                ]
            )
    harness.print_table(["Work", "C++", "Python", "Python adds"], rows)
    return work["fit"][2]()


def smartnoise(frame):
    """On an SQLite table in memory that is loaded beforehand, which is not timed."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE census (job TEXT, sex TEXT, race TEXT, hours INTEGER)")
    database.executemany("INSERT INTO census VALUES (?, ?, ?, ?)", frame.iter_rows())
    columns = {name: {"type": "string", "nullable": False} for name in COLUMNS}
    columns["hours"] = {"type": "int", "lower": 1, "upper": 99, "nullable": False}
    metadata = {"": {"": {"census": {"row_privacy": True, "censor_dims": False, **columns}}}}
    privacy = snsql.Privacy(epsilon=0.1, delta=1e-9)
    reader = snsql.from_connection(database, privacy=privacy, metadata=metadata, engine="sqlite")
    return [lambda: reader.execute(MEAN), lambda: reader.execute(CROSS)]


def opendp_polars(frame):
    """With public keys, on strings. It refuses categoricals, and is no faster on enums."""
    context = dp.Context.compositor(
        data=frame.lazy(),
        privacy_unit=dp.unit_of(contributions=1),
        privacy_loss=dp.loss_of(rho=0.1),
        split_evenly_over=100,
        margins=[
            dp.polars.Margin(max_length=10**8),
            dp.polars.Margin(by=["job"], invariant="keys"),
            dp.polars.Margin(by=["sex", "race"], invariant="keys"),
        ],
    )
    mean = pl.col("hours").fill_null(50).dp.mean((1, 99))
    return [
        lambda: context.query().group_by("job").agg(mean).release().collect(),
        lambda: context.query().group_by("sex", "race").agg(dp.len()).release().collect(),
    ]


def peers(privsq, server, path):
    oracle = privsq.connect(server.profile, server=server.address)
    frame = pl.read_csv(path, columns=COLUMNS).select(COLUMNS)
    rows = []
    for name, sql, slow, polars in zip(
        ["A grouped mean", "A cross-tab"],
        [MEAN, CROSS],
        smartnoise(frame),
        opendp_polars(frame),
        strict=True,
    ):
        ours = harness.median_seconds(lambda sql=sql: oracle.sql(sql, epsilon=0.1, fresh=True), 21)
        theirs = [harness.timed(slow)[0], min(harness.timed(polars)[0] for _ in range(2))]
        cells = itertools.chain(
            *([harness.duration(time), f"{time / ours:.1f}x"] for time in theirs)
        )
        rows.append([name, harness.duration(ours), *cells])
    harness.print_table(
        ["Work", "privsq", "smartnoise-sql", "Ratio", "OpenDP Polars", "Ratio"], rows
    )


def run(quick: bool) -> None:
    privsq = load_package()
    path = census.generate(30_000 if quick else 1_000_000)
    print(f"{path.parent.name}:\n")
    with census.serve(path) as server:
        model = overhead(privsq, server, quick)
    frame = duckdb.read_csv(str(path)).df()
    seconds = harness.median_seconds(lambda: model.predict_proba(frame), 3)
    print(f"Predicting on {len(frame):,} rows of 15 columns: {harness.duration(seconds)}\n")

    path = census.generate(1_000_000 if quick else 10_000_000)
    print(f"{path.parent.name}:\n")
    with census.serve(path) as server:
        peers(privsq, server, path)
