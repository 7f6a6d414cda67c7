import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import privsq
import pytest
from privsq import curator


def test_drafts_a_schema_without_trusting_categories(tmp_path):
    size = 20_000
    frame = pd.DataFrame(
        {"x": np.arange(size) % 2000 / 100, "town": ["Oslo", "Lima"] * (size // 2)}
    )
    frame.loc[0, "town"] = "Secret"
    frame["town"] = frame["town"].astype("category")
    with pytest.warns(privsq.PrivsqWarning, match="this run only"):
        oracle = privsq.local(frame, epsilon=5)
    with oracle:
        assert "Secret" not in str(oracle.schema)
        mean = oracle.sql("SELECT AVG(x) FROM anything", epsilon=1, confidence=1 - 1e-7)
        assert mean["avg_low"][0] < 10 - 0.005 < mean["avg_high"][0] < 11


def test_one_row_never_changes_how_another_is_written(tmp_path):
    def lines(*last):
        rows = [
            [30, True, pd.Timestamp("2020-01-02"), 1],
            [41, False, pd.Timestamp("2021-03-04"), 0],
        ]
        curator._write(pd.DataFrame([*last, *rows], columns=list("abcd")), tmp_path / "rows.csv")
        return (tmp_path / "rows.csv").read_text().splitlines()[-2:]

    assert lines() == ["30,true,2020-01-02,1", "41,false,2021-03-04,0"]
    assert lines([None, None, pd.Timestamp("2020-01-02 10:30"), True]) == lines()
    assert lines([0.5, 1, "never", "x"]) == lines()


def test_a_lasting_directory_keeps_its_ledger(people, schema, tmp_path):
    home = tmp_path / "curator"
    with privsq.local(people, epsilon=3, schema=schema, directory=home) as oracle:
        first = oracle.count("sex", epsilon=1)
    with pytest.warns(privsq.PrivsqWarning, match="stored"):
        oracle = privsq.local(people, epsilon=3, schema=schema, directory=home)
    with oracle:
        assert oracle.budget().spent.epsilon == pytest.approx(1)
        assert oracle.count("sex", epsilon=1).equals(first)
        with pytest.raises(privsq.Error, match="server|serv"):
            privsq.local(directory=home)
    with pytest.raises(privsq.BadRequest, match="cannot change"):
        privsq.local(epsilon=30, directory=home)


def test_bad_input_leaves_nothing(people, schema, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(privsq.BadRequest, match="age"):
        privsq.local(people.drop(columns="age"), epsilon=1, schema=schema)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), 9)"])
def test_the_server_and_its_files_go_when_python_does(ending, tmp_path):
    script = f"""if True:
        import os, pandas, privsq
        schema = {{"fields": [{{"name": "x", "type": "boolean"}}]}}
        oracle = privsq.local(pandas.DataFrame({{"x": [True]}}), epsilon=1, schema=schema)
        print(len(os.listdir(os.environ["TMPDIR"])), flush=True)
        {ending}"""
    environment = os.environ | {
        "TMPDIR": str(tmp_path),
        "PYTHONPATH": str(Path(privsq.__file__).parents[1]),
    }
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "1\n", done.stderr
    # The folder is removed only after the server has exited.
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(tmp_path.iterdir())
