"""The same SQL through privsq, with gRPC, noise and the ledger on, and through DuckDB in memory."""

import itertools
import json
import os
import random
from pathlib import Path

import duckdb
import harness

# A generated census. Categories have this many values, and integers these bounds.
CATEGORIES = {
    "work": 9,
    "school": 16,
    "marital": 7,
    "job": 15,
    "family": 6,
    "race": 5,
    "sex": 2,
    "country": 42,
    "region": 12,
    "tenure": 4,
    "income": 2,
}
INTEGERS = {"age": (17, 90), "hours": (1, 99), "grade": (1, 16), "rooms": (1, 20)}
COLUMNS = [*INTEGERS, *CATEGORIES]

THREE_TESTS = "age >= 40 AND sex = 'v1' AND hours > 35"
ONE_COUNT = f"SELECT COUNT(*) FROM census WHERE {THREE_TESTS}"
SMALL_COUNT = "SELECT COUNT(*) FROM census WHERE sex = 'v1'"
MEAN = "SELECT {0}, AVG(hours) FROM census WHERE age >= 30 AND sex = 'v1' GROUP BY {0}"


def labels(name: str) -> list[str]:
    return [f"v{i}" for i in range(CATEGORIES[name])]


def generate(rows: int) -> Path:
    """Writes the table as CSV, unless an earlier run did. Low values are the commonest."""
    path = harness.CACHE / f"census-{rows}" / "census.csv"
    if path.exists():
        return path

    def draw(name: str, values: int) -> str:
        uniform = f"(hash(hash(i) // 32 + {COLUMNS.index(name)}) % 1000003 / 1000003)"
        return f"floor({uniform} * {uniform} * {values})::INTEGER"

    terms = [f"{a} + {draw(name, b - a + 1)} AS {name}" for name, (a, b) in INTEGERS.items()]
    terms += [f"'v' || {draw(name, size)} AS {name}" for name, size in CATEGORIES.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name("partial.csv")
    duckdb.sql(f"SELECT {', '.join(terms)} FROM range({rows}) t(i)").write_csv(str(partial))
    return partial.replace(path)


def serve(path: Path) -> harness.Server:
    def field(name: str, kind: str, **constraints: object) -> dict:
        return {"name": name, "type": kind, "constraints": {"required": True, **constraints}}

    fields = [field(name, "integer", minimum=a, maximum=b) for name, (a, b) in INTEGERS.items()]
    fields += [field(name, "string", enum=labels(name)) for name in CATEGORIES]
    schema = path.with_name("schema.json")
    schema.write_text(json.dumps({"fields": fields}))
    return harness.Server("--data", path, "--schema", schema, "--epsilon", 10, "--delta", 1e-9)


def load_duckdb(path: Path) -> duckdb.DuckDBPyConnection:
    """Gives DuckDB the same cores and its narrowest types."""
    database = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    types = [f"{name} UTINYINT" for name in INTEGERS]
    types += [f"{name} ENUM({str(labels(name))[1:-1]})" for name in CATEGORIES]
    database.execute(f"CREATE TABLE census ({', '.join(types)})")
    database.execute(f"COPY census FROM '{path}' (HEADER)")
    return database


def conditions(count: int) -> list[str]:
    """Distinct conjunctions of tests on three columns."""
    rng = random.Random(1)

    def test(name: str) -> str:
        if name in INTEGERS:
            return f"{name} {rng.choice(['<', '>='])} {rng.randint(*INTEGERS[name])}"
        return f"{name} = '{rng.choice(labels(name))}'"

    found: dict[str, None] = {}
    while len(found) < count:
        found[" AND ".join(test(name) for name in sorted(rng.sample(COLUMNS, 3)))] = None
    return list(found)


def check(rows: list[str], exact: list[list[tuple]]) -> None:
    """Each of DuckDB's answers must lie in privsq's 99.99% interval."""
    intervals = {tuple(cells[:-2]): cells[-2:] for cells in (row.split("\t") for row in rows)}
    for statement, table in enumerate(exact):
        for *groups, value in table:
            low, high = intervals[(str(statement), *map(str, groups))]
            if not float(low) <= value <= float(high):
                raise RuntimeError(f"{groups} of statement {statement} is not {value}")


def compare(server: harness.Server, database: duckdb.DuckDBPyConnection, quick: bool) -> None:
    tests = conditions(1000)
    counts = [f"SELECT COUNT(*) FROM census WHERE {test}" for test in tests]
    shared_counts = ", ".join(f"COUNT(*) FILTER ({test})" for test in tests[:100])
    pairs = [", ".join(pair) for pair in itertools.combinations(COLUMNS, 2)]
    tables = [f"SELECT {pair}, COUNT(*) FROM census GROUP BY {pair}" for pair in pairs]
    sets = ", ".join(f"({pair})" for pair in pairs[::7])
    shared_tables = f"SELECT COUNT(*) FROM census GROUP BY GROUPING SETS ({sets})"
    # Each may have a single statement that does a part of the work, and how many such parts it has.
    work = [
        ("One count with three predicates", 4, [ONE_COUNT], None),
        ("1,000 such counts in a batch", 100, counts, (f"SELECT {shared_counts} FROM census", 10)),
        ("All 105 two-way tables", 8, tables, (shared_tables, 7)),
        ("A filtered mean by 15 groups", 3, [MEAN.format("job")], None),
        ("A filtered mean by 42 groups", 3, [MEAN.format("country")], None),
    ]

    def duck(statements: list[str]) -> list[list[tuple]]:
        return [database.execute(statement).fetchall() for statement in statements]

    driver = harness.driver("query_driver")
    lines = []
    for name, target, statements, shared in work:
        runs = 3 if quick else 7 if shared else 31
        output = harness.command(driver, server.profile, "time", runs, input=";".join(statements))
        ours, *rows = output.splitlines()
        theirs, exact = harness.timed(lambda s=statements: duck(s))
        check(rows, exact)
        if shared:
            theirs = min(theirs, shared[1] * harness.timed(lambda s=shared[:1]: duck(s))[0])
        else:
            theirs = harness.median_seconds(lambda s=statements: duck(s), runs)
        times = [harness.duration(float(ours)), harness.duration(theirs)]
        lines.append([name, *times, f"{theirs / float(ours):.1f}x", f"{target}x"])
    harness.print_table(["Work", "privsq", "DuckDB", "Ratio", "Target"], lines)


def rates(server: harness.Server, rows: int, sql: str, quick: bool) -> list[str]:
    driver = harness.driver("query_driver")
    output = harness.command(driver, server.profile, "rate", 0.3 if quick else 1.5, input=sql)
    empty, queries = map(float, output.split())
    figures = [f"{queries:,.0f}", f"{empty:,.0f}", f"{queries / empty:.2f}", "0.25"]
    return [f"{rows:,}", str(sql.count(" AND ") + 1), *figures]


def print_memory(server: harness.Server, rows: int) -> None:
    sizes = [*CATEGORIES.values(), *(b - a + 1 for a, b in INTEGERS.values())]
    bits = sum((size - 1).bit_length() for size in sizes)
    table = rows * bits / 8e6
    figures = [table, server.peak_megabytes(), 1.5 * table + 100]
    harness.print_table(
        ["Bits a row", "Encoded table", "Server's peak memory", "Target"],
        [[bits, *(f"{megabytes:.0f} MB" for megabytes in figures)]],
    )


def run(quick: bool) -> None:
    rows, few_rows = 1_000_000 if quick else 10_000_000, 30_000
    print(f"{rows:,} generated rows of {len(COLUMNS)} columns; DuckDB {duckdb.__version__}.\n")
    path = generate(rows)
    with serve(path) as server:
        compare(server, load_duckdb(path), quick)
        large = [rates(server, rows, sql, quick) for sql in (SMALL_COUNT, ONE_COUNT)]
        print_memory(server, rows)
    with serve(generate(few_rows)) as server:
        small = rates(server, few_rows, ONE_COUNT, quick)
    header = ["Rows", "Predicates", "Counts a second", "Empty calls a second", "Ratio", "Target"]
    harness.print_table(header, [small, *large])
