"""`privsqd init` on a CSV file beside DuckDB reading the same file into memory, and a restart."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import harness
import query

PRIVSQD = harness.BIN / "privsqd"

# Generated hospital visits. Each column has its SQL over a random h, and its field.
WARDS = ["Cardiology", "Emergency", "General surgery", "Maternity", "Oncology, day care"]
VISITS = {
    "patient": ("'P' || h % 3000000", {"type": "string"}),
    "ward": (f"{WARDS}[(1 + h % 5)::INTEGER]", {"type": "string", "enum": WARDS}),
    "admitted": (
        "DATE '2015-01-01' + (h % 3650)::INTEGER",
        {"type": "date", "minimum": "2015-01-01", "maximum": "2024-12-31"},
    ),
    "age": ("h % 100", {"type": "integer", "minimum": 0, "maximum": 120}),
    "weight": ("nullif(h % 1000, 0) / 10", {"type": "number", "minimum": 0, "maximum": 300}),
    "cost": ("h % 5000000 / 100", {"type": "number", "minimum": 0, "maximum": 50000}),
    "insured": ("h % 7 > 0", {"type": "boolean"}),
    "steps": ("h % 30000", {"type": "integer", "minimum": 0, "maximum": 100000}),
}


def generate_visits(rows: int) -> Path:
    path = harness.CACHE / f"visits-{rows}" / "visits.csv"
    if not path.exists():
        terms = [
            f"{sql.replace('h %', f'hash(hash(i) // 32 + {number}) %')} AS {name}"
            for number, (name, (sql, _)) in enumerate(VISITS.items())
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name("partial.csv")
        duckdb.sql(f"SELECT {', '.join(terms)} FROM range({rows}) t(i)").write_csv(str(partial))
        partial.replace(path)
    return path


def visits_schema(path: Path) -> Path:
    fields = [
        {
            "name": name,
            "type": field["type"],
            "constraints": {key: value for key, value in field.items() if key != "type"},
        }
        for name, (_, field) in VISITS.items()
    ]
    schema = path.with_name("schema.json")
    schema.write_text(json.dumps({"fields": fields}))
    return schema


def duckdb_seconds(path: Path) -> float:
    with duckdb.connect(config={"threads": len(os.sched_getaffinity(0))}) as database:
        return harness.timed(lambda: database.execute(f"CREATE TABLE t AS FROM '{path}'"))[0]


def restart_seconds(directory: Path) -> float:
    def start() -> subprocess.Popen[str]:
        words = [PRIVSQD, "serve", directory, "--listen", "127.0.0.1:0", "--quiet"]
        server = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
        assert server.stdout.readline().startswith("listening on ")
        return server

    seconds, server = harness.timed(start)
    server.terminate()
    server.communicate()
    return seconds


def measure(path: Path, peer_seconds: float, *flags: object) -> list[str]:
    with tempfile.TemporaryDirectory(dir=harness.CACHE) as scratch:
        directory, peak = Path(scratch) / "curator", Path(scratch) / "peak"
        # A child of this process would start from its peak, which DuckDB has raised.
        launch = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], "
        launch += "sys.argv[2:]), 0)[2].ru_maxrss, file=open(sys.argv[1], 'w'))"
        init = [PRIVSQD, "init", directory, "--data", path, "--epsilon", 3, *flags]
        seconds, _ = harness.timed(
            lambda: harness.command(sys.executable, "-S", "-c", launch, peak, *init)
        )
        (table,) = directory.rglob("*.table")
        return [
            harness.duration(seconds),
            harness.duration(peer_seconds),
            f"{peer_seconds / seconds:.1f}x",
            f"{int(peak.read_text()) * 1024 / 1e6:.0f} MB",
            f"{2 * table.stat().st_size / 1e6 + 200:.0f} MB",
            harness.duration(restart_seconds(directory)),
        ]


def run(quick: bool) -> None:
    rows = 1_000_000 if quick else 10_000_000
    census, visits = query.generate(rows), generate_visits(rows)
    query.serve(census)  # Writes its schema, and starts nothing.
    person = ["--person", "patient", "--max-rows", 3]
    lines = []
    for path, cases in [
        (census, {"declared": ["--schema", census.with_name("schema.json")], "drafted": []}),
        (
            visits,
            {
                "declared": ["--schema", visits_schema(visits)],
                "declared, by person": ["--schema", visits_schema(visits), *person],
                "drafted": [],
            },
        ),
    ]:
        peer = min(duckdb_seconds(path) for _ in range(2))
        title = f"{path.stem}, {path.stat().st_size / 1e6:.0f} MB"
        lines += [[title, case, *measure(path, peer, *flags)] for case, flags in cases.items()]
    print(f"Loading {rows:,} generated rows")
    header = ["File", "Schema", "init", "DuckDB", "Speed-up", "Peak memory", "Bound", "Restart"]
    harness.print_table(header, lines)
