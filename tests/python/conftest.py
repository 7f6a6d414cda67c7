import json
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import privsq
import pytest

matplotlib.use("Agg")

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"


def field(name, kind, **constraints):
    return {"name": name, "type": kind, "constraints": constraints}


@pytest.fixture(scope="session")
def schema():
    return {
        "fields": [
            field("age", "integer", minimum=18, maximum=81, required=True),
            field("sex", "string", enum=["Female", "Male"], required=True),
            field("job", "string", enum=["<b>", "$x^$", "Farm"]),
            field("weight", "number", minimum=40, maximum=120),
            field("seen", "date", minimum="2021-01-01", maximum="2022-12-31"),
            field("rich", "boolean", required=True),
        ]
    }


@pytest.fixture(scope="session")
def people():
    random = np.random.default_rng(1)
    size = 20_000
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 82, size),
            "sex": random.choice(["Female", "Male"], size),
            "job": random.choice(np.array(["<b>", "$x^$", "Farm", None]), size),
            "seen": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 700, size), "D"),
        }
    )
    frame["weight"] = (50 + frame["age"] / 2 + random.normal(0, 2, size)).mask(
        frame.index % 50 == 0
    )
    frame["rich"] = (frame["age"] >= 50) ^ (random.random(size) < 0.05)
    return frame


@pytest.fixture(scope="session")
def oracle(people, schema):
    with privsq.local(people, epsilon=500, schema=schema, name="people") as oracle:
        yield oracle


class Served:
    """`privsqd serve` as a curator runs it."""

    def __init__(self, folder, people, schema):
        people.to_csv(folder / "people.csv", index=False)
        (folder / "schema.json").write_text(json.dumps(schema))
        self.directory, self.profile = folder / "curator", folder / "alice.json"
        self.privsqd(
            "init",
            "--data",
            folder / "people.csv",
            "--schema",
            folder / "schema.json",
            "--epsilon",
            "20",
        )
        self.privsqd("grant", "alice", "--share", "1", "--out", self.profile)
        command = [BIN / "privsqd", "serve", self.directory, "--listen", "127.0.0.1:0"]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        address = next(
            line for line in self.process.stdout if line.startswith("listening")
        ).split()[2]
        self.profile.write_text(
            json.dumps(json.loads(self.profile.read_text()) | {"server": address})
        )

    def privsqd(self, command, *words):
        subprocess.run(
            [BIN / "privsqd", command, self.directory, *words], check=True, capture_output=True
        )

    def stop(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


@pytest.fixture
def served(tmp_path, people, schema):
    server = Served(tmp_path, people, schema)
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def no_outside_curator(monkeypatch):
    monkeypatch.delenv("PRIVSQ_PROFILE", raising=False)
    monkeypatch.delenv("PRIVSQ_SERVER", raising=False)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot

    matplotlib.pyplot.close("all")
