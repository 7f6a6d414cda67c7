"""`boosted` and `logistic` beside DP-EBM and diffprivlib. `--ours` skips the peers."""

import io
import json
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from diffprivlib.models import LogisticRegression as PrivateLogistic
from harness import Server, command, driver, duration, print_table, shared_data, timed
from interpret.privacy import DPExplainableBoostingClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import accuracy_score, roc_auc_score

DELTA = 1e-6
EPSILONS = (0.1, 0.5, 1)


@dataclass
class Task:
    name: str
    fields: list  # Of the features. The label is the boolean column "y".
    train: pd.DataFrame
    test: pd.DataFrame


def adult():
    if not (path := shared_data("adult.data")):
        return None
    fields = json.loads(shared_data("adult.schema.json").read_text())["fields"]
    options = {"names": [f["name"] for f in fields], "skipinitialspace": True, "na_values": "?"}
    parts = (
        pd.read_csv(path, **options),
        pd.read_csv(shared_data("adult.test"), skiprows=1, **options),
    )
    for part in parts:
        part["y"] = part.pop("income").str.startswith(">")
    return Task("Adult", fields[:-1], *parts)


def split(name, frame):
    """Holds out a fifth. Every learner is given the same bounds: the next powers of two."""
    fields = []
    for column in frame.columns.drop("y"):
        values = frame[column].dropna()
        if values.dtype == object or not pd.api.types.is_numeric_dtype(values):
            field = {"type": "string", "constraints": {"enum": sorted(values.unique())}}
        else:
            low, high = (
                np.sign(x) * 2 ** np.ceil(np.log2(abs(x) + 1)) for x in values.agg(["min", "max"])
            )
            kind = "integer" if (values % 1 == 0).all() else "number"
            field = {"type": kind, "constraints": {"minimum": min(low, 0), "maximum": high}}
        fields.append({"name": column} | field)
    held = np.random.default_rng(0).random(len(frame)) < 0.2
    return Task(name, fields, frame[~held], frame[held])


def magic():
    if not (path := shared_data("magic.csv")):
        return None
    frame = pd.read_csv(path)
    frame["y"] = frame.pop("class") == "g"
    return split("MAGIC", frame)


def acs():
    """Personal income above $50,000, without the two columns that are computed from income."""
    if not (path := shared_data("acs-ma2019.csv")):
        return None
    frame = pd.read_csv(path, na_values="N", dtype=str).drop(columns=["PINCP_DECILE", "POVPIP"])
    for column in ["AGEP", "NOC", "NPF", "DENSITY", "INDP", "EDU", "PINCP", "PWGTP", "WGTP"]:
        frame[column] = frame[column].astype(float)
    frame = frame.dropna(subset="PINCP")
    frame["y"] = frame.pop("PINCP") > 50_000
    return split("ACS", frame)


def for_peers(task, frame):
    """The peers take no missing values."""
    columns = {}
    for field in task.fields:
        limits, column = field["constraints"], frame[field["name"]]
        columns[field["name"]] = column.fillna("none" if "enum" in limits else limits["minimum"])
    return pd.DataFrame(columns)


def as_matrix(task, frame):
    """Levels one-hot, numbers scaled by their bounds: a column adds at most 1 to a norm."""
    parts = []
    for field in task.fields:
        limits, column = field["constraints"], frame[field["name"]]
        if "enum" in limits:
            parts += [(column == level).to_numpy() for level in limits["enum"]]
        else:
            parts.append(
                ((column - limits["minimum"]) / (limits["maximum"] - limits["minimum"])).fillna(0)
            )
    return np.column_stack(parts).astype(float)


def peer(task, model, encode):
    train = encode(task, task.train)
    seconds, _ = timed(lambda: model.fit(train, task.train.y))
    return model.predict_proba(encode(task, task.test))[:, 1], seconds


def ebm(task, epsilon, **settings):
    limits = {field["name"]: field["constraints"] for field in task.fields}
    model = DPExplainableBoostingClassifier(
        epsilon=epsilon,
        delta=DELTA,
        feature_types=["nominal" if "enum" in each else "continuous" for each in limits.values()],
        privacy_bounds={
            n: (c["minimum"], c["maximum"]) for n, c in limits.items() if "enum" not in c
        },
        **settings,
    )
    return peer(task, model, for_peers)


def private_logistic(task, epsilon, **settings):
    model = PrivateLogistic(epsilon=epsilon, data_norm=len(task.fields) ** 0.5, **settings)
    return peer(task, model, as_matrix)


PEERS = {
    "DP-EBM, defaults": ebm,
    "DP-EBM, tuned": lambda task, epsilon: ebm(task, epsilon, max_rounds=25, learning_rate=0.3),
    "diffprivlib, defaults": private_logistic,
    "diffprivlib, C = 0.01": lambda task, epsilon: private_logistic(task, epsilon, C=0.01),
}


def serve(task, folder):
    schema = {"fields": [*task.fields, {"name": "y", "type": "boolean"}]}
    (folder / "schema.json").write_text(json.dumps(schema))
    task.train.to_csv(folder / "train.csv", index=False)
    task.test.to_csv(folder / "test.csv", index=False)
    files = "--data", folder / "train.csv", "--schema", folder / "schema.json"
    return Server(*files, "--epsilon", 50, "--delta", DELTA)


def ours(server, folder, learner, epsilon):
    model = folder / "model.json"
    learn = "learn", learner, "--label", "y", "--epsilon", epsilon, "--out", model
    seconds, _ = timed(lambda: server.privsq(*learn))
    predictions = pd.read_csv(io.StringIO(server.privsq("predict", model, folder / "test.csv")))
    return predictions.probability, seconds


def row(task, name, fit, epsilons, runs):
    cells, times = [name], []
    for epsilon in epsilons:
        fits = [fit(epsilon) for _ in range(runs)]
        auc = np.mean([roc_auc_score(task.test.y, chances) for chances, _ in fits])
        accuracy = np.mean([accuracy_score(task.test.y, chances > 0.5) for chances, _ in fits])
        cells.append(f"{auc:.3f} / {accuracy:.3f}")
        times += [seconds for _, seconds in fits]
    return [*cells, duration(np.median(times))]


def compare(task, epsilons, runs, peers):
    with tempfile.TemporaryDirectory() as name, serve(task, Path(name)) as server:
        fits = {
            learner: lambda epsilon, learner=learner: ours(server, Path(name), learner, epsilon)
            for learner in ("boosted", "logistic")
        }
        fits |= {each: lambda epsilon, each=each: PEERS[each](task, epsilon) for each in peers}
        rows = [row(task, each, fit, epsilons, runs) for each, fit in fits.items()]
    if len(epsilons) > 1:
        exact = peer(task, HistGradientBoostingClassifier(), as_matrix)
        rows.append(row(task, "No privacy (scikit-learn)", lambda _: exact, epsilons, 1))
    print(f"{task.name}, {len(task.train):,} rows: AUC / accuracy, mean of {runs}\n")
    print_table(["Learner", *(f"ε = {epsilon}" for epsilon in epsilons), "Fit"], rows)


def run(quick):
    warnings.simplefilter("ignore")
    peers = [] if "--ours" in sys.argv else list(PEERS)
    tasks = [task for task in (adult(), magic(), acs()) if task]
    for task in tasks:
        compare(task, EPSILONS, 3 if quick else 10, peers)
    if tasks and not quick:
        large = tasks[0].train.sample(1_000_000, replace=True, random_state=0)
        compare(
            Task(f"{tasks[0].name}, resampled", tasks[0].fields, large, tasks[0].test),
            [1],
            1,
            peers[:2],
        )
    trials = 20 if quick else 200
    print(f"95% coefficient intervals on generated rows, {trials} trials\n")
    lines = command(driver("coverage_bench"), trials).split()
    header = ["Rows", "ε", "δ", "linear: held", "width", "logistic: held", "width"]
    print_table(header, [line.split(",") for line in lines])
