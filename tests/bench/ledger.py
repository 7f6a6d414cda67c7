"""What the service adds to a query, as its history grows and while another analyst floods it."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import harness

ROWS = 30_000


def write_table(folder: Path) -> list[object]:
    """Writes a generated table, and returns the flags that load it."""
    draw = random.Random(1).randrange
    data, schema = folder / "table.csv", folder / "schema.json"
    data.write_text("a,b\n" + "".join(f"{draw(100)},{draw(100)}\n" for _ in range(ROWS)))
    bounds = {"minimum": 0, "maximum": 99}
    fields = [{"name": name, "type": "integer", "constraints": bounds} for name in "ab"]
    schema.write_text(json.dumps({"fields": fields}))
    return ["--data", data, "--schema", schema, "--no-draft", "--epsilon", 3]


def run(quick: bool) -> None:
    history = 4000 if quick else 100_000
    driver, privsqd = harness.driver("ledger_driver"), harness.BIN / "privsqd"
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.Server(*write_table(Path(folder))) as server,
    ):

        def median(clients: int, requests: int) -> str:
            seconds = harness.command(driver, server.profile, clients, requests, 1)
            return harness.duration(float(seconds))

        rows = [["One count, in the first thousand", median(1, 1000)]]
        median(16, (history - 2000) // 16)
        rows.append([f"One count, in the last thousand of {history:,}", median(1, 1000)])

        backup = server.scratch / "backup"
        seconds, _ = harness.timed(
            lambda: harness.command(privsqd, "backup", server.directory, backup)
        )
        rows.append(["A backup while serving", harness.duration(seconds)])
        seconds, _ = harness.timed(lambda: harness.command(privsqd, "status", backup))
        rows.append(["Opening and checking that ledger", harness.duration(seconds)])
        size = (backup / "ledger.db").stat().st_size
        rows.append(["Ledger for each request", f"{size // history} bytes"])

        other = server.scratch / "other.json"
        harness.command(privsqd, "grant", server.directory, "other", "--share", 1, "--out", other)
        with subprocess.Popen([driver, other, "32", "500", "4000"]) as flood:
            time.sleep(1)
            rows.append(["One count, while another analyst floods", median(1, 100)])
            flood.terminate()
    harness.print_table(["Work", "Measured"], rows)
