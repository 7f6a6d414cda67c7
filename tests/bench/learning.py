"""Rule learners and multiplicative-weights releases, through `privsq` and a real server."""

import csv
import io
import itertools
import json
import statistics
import sys

import numpy as np
import pandas as pd
from harness import CACHE, Server, duration, print_table, shared_data, timed
from learning_peer import fit_mwem


def serve(data, schema, epsilon, *flags):
    """A server whose cap is little more than one run: a larger one would buy a better size."""
    return Server("--data", data, "--schema", schema, "--epsilon", 1.2 * epsilon, *flags)


def write_schema(name, levels):
    path = CACHE / f"{name}.schema.json"
    kinds = {int: "integer", str: "string"}
    fields = [
        {
            "name": column,
            "type": kinds[type(values[0])],
            "constraints": {"required": True, "enum": values},
        }
        for column, values in levels.items()
    ]
    path.write_text(json.dumps({"fields": fields}))
    return path


def generate_bits(bits, rows, target, noise):
    """A generated file of uniform bits, labelled by `target` and flipped with chance `noise`."""
    random = np.random.default_rng(1)
    x = random.integers(0, 2, (rows, bits), dtype=np.uint8)
    text = np.full((rows, 2 * bits + 2), ord(","), dtype=np.uint8)
    text[:, :-2:2] = x + ord("0")
    text[:, -2] = (target(x) ^ (random.random(rows) < noise)) + ord("0")
    text[:, -1] = ord("\n")
    names = [f"x{i}" for i in range(bits)] + ["y"]
    path = CACHE / "generated-bits.csv"
    path.write_bytes(",".join(names).encode() + b"\n" + text.tobytes())
    return path, write_schema("generated-bits", {name: [0, 1] for name in names})


def learn(server, learner, label):
    words = ["--label", label, "--epsilon", 1, "--out", server.scratch / "model.json", "--json"]
    seconds, output = timed(lambda: server.privsq("learn", learner, *words))
    return seconds, json.loads(output)["model"]


def planted_rules(runs, quick):
    conjunction = (lambda x: x[:, 2] & (1 - x[:, 7]) & x[:, 15]), "x2 = 1 AND x7 = 0 AND x15 = 1"
    parity = (lambda x: x[:, 2] ^ x[:, 7] ^ x[:, 15]), "parity(x2 = 1, x7 = 1, x15 = 1)"
    many = 100_000 if quick else 1_000_000
    table = []
    for learner, (target, rule), bits, rows, noise, count in [
        ("conjunction", conjunction, 20, 100_000, 0.1, runs),
        ("parity", parity, 20, 100_000, 0.1, runs),
        ("conjunction", conjunction, 100, many, 0.1, 1),
        ("conjunction", conjunction, 100, many, 0.5, 1),  # Coin flips: nothing can be pruned.
    ]:
        data, schema = generate_bits(bits, rows, target, noise)
        results = []
        for _ in range(count):
            with serve(data, schema, 1) as server:
                results.append(learn(server, learner, "y = 1"))
        data.unlink()
        found = sum(model["rule"] == rule for _, model in results)
        seconds = statistics.median(seconds for seconds, _ in results)
        recovered = f"{found} of {count}" if noise < 0.5 else "no rule"
        table.append([learner, bits, f"{rows:,}", f"{noise:.0%}", recovered, duration(seconds)])
    print_table(["Learner", "Bits", "Rows", "Labels flipped", "Recovered", "Time"], table)


def least_errors(features, labels):
    """By brute force, the least error of any conjunction, and any disjunction, of three tests."""
    tests = []
    for _, column in features.items():
        values = np.unique(column)
        if not pd.api.types.is_numeric_dtype(column):
            tests += [column == value for value in values]
        else:
            cuts = values if len(values) < 200 else np.quantile(column, np.linspace(0, 1, 33))
            tests += [column >= cut for cut in cuts[1:]]
    x = np.array(tests, dtype=np.float32).T
    signs = np.where(labels, 1, -1).astype(np.float32)
    pairs = (x * signs[:, None]).T @ x
    highest = lowest = 0
    for first in range(x.shape[1]):
        side = x[:, first] == (x[:, first].mean() < 0.5)
        rest = x[side, first:]
        inside = (rest * signs[side, None]).T @ rest
        total = signs[side].sum()
        for both, whole in [(inside, total), (pairs[first:, first:] - inside, signs.sum() - total)]:
            one = np.diag(both)[:, None]
            cells = [both, one - both, whole - one - one.T + both]
            highest, lowest = max(highest, np.max(cells)), min(lowest, np.min(cells))
    return {
        "conjunction": (labels.sum() - highest) / len(labels),
        "disjunction": ((~labels).sum() + lowest) / len(labels),
    }


def real_tables():
    if path := shared_data("mushroom.data"):
        frame = pd.read_csv(path, header=None, keep_default_na=False).add_prefix("c")
        schema = write_schema("mushroom", {name: sorted(set(frame[name])) for name in frame})
        yield path, schema, frame, "c0", "p"
    if (path := shared_data("adult.data")) and (schema := shared_data("adult.schema.json")):
        names = [field["name"] for field in json.loads(schema.read_text())["fields"]]
        yield path, schema, pd.read_csv(path, names=names, skipinitialspace=True), "income", ">50K"


def real_rules(runs):
    table = []
    for path, schema, frame, column, value in real_tables():
        labels = (frame[column] == value).to_numpy()
        best = least_errors(frame.drop(columns=column), labels)
        for learner in ["conjunction", "disjunction", "stump", "decision-list"]:
            errors, times, promises = [], [], []
            for _ in range(runs):
                with serve(path, schema, 1, "--no-header") as server:
                    seconds, model = learn(server, learner, f"{column} = '{value}'")
                    output = server.privsq(
                        "predict", server.scratch / "model.json", path, "--no-header"
                    )
                predictions = pd.read_csv(io.StringIO(output))["prediction"].to_numpy()
                errors.append(np.mean(predictions != labels))
                times.append(seconds)
                promises.append(model["excess_error"])
            figures = [best.get(learner), np.mean(errors), max(errors), np.mean(promises)]
            cells = ["" if figure is None else f"{figure:.4f}" for figure in figures]
            table.append([path.name, learner, *cells, duration(statistics.median(times))])
    header = ["Table", "Learner", "Best error", "Mean error", "Worst", "Promised excess", "Time"]
    print_table(header, table)


def three_way_errors(rows, other, weights=None):
    """The mean L1 distance between the three-way tables as shares, and the worst cell's error."""
    gaps = []
    for columns in itertools.combinations(range(rows.shape[1]), 3):
        true = np.bincount(rows[:, columns] @ [1, 2, 4], minlength=8)
        made = np.bincount(other[:, columns] @ [1, 2, 4], weights, minlength=8)
        gaps.append(np.abs(true / true.sum() - made / made.sum()))
    return np.sum(gaps, axis=1).mean(), np.max(gaps)


def releases(runs, quick):
    data, schema = shared_data("nltcs.csv"), shared_data("nltcs.schema.json")
    if not data or not schema:
        return
    frame = pd.read_csv(data)
    table = []
    for method, columns, epsilon, delta in [
        ("from-learner", 10, 3, 1e-9),
        ("mw", 16, 1, 1e-9),
        ("mwem", 16, 1, 1e-9),
        ("mwem", 16, 1, 0),
    ]:
        names = io.StringIO()
        csv.writer(names, lineterminator="").writerow(frame.columns[:columns])
        words = ["--method", method, "--columns", names.getvalue(), "--epsilon", epsilon]
        results = []
        for _ in range(runs):
            with serve(data, schema, epsilon, "--delta", delta) as server:
                out = server.scratch / "synthetic.csv"
                seconds, _ = timed(lambda: server.privsq("release", *words, "--out", out))  # noqa: B023
                made = pd.read_csv(out).to_numpy()
            results.append([*three_way_errors(frame.to_numpy()[:, :columns], made), seconds])
        l1, worst, times = zip(*results, strict=True)
        figures = [f"{np.mean(l1):.4f}", f"{max(worst):.4f}", duration(statistics.median(times))]
        table.append([method, columns, epsilon, delta, *figures])

    if not quick:
        seconds, weights = fit_mwem(frame.to_numpy(), 1.0)
        cells = np.indices(weights.shape).reshape(weights.ndim, -1).T
        l1, worst = three_way_errors(frame.to_numpy(), cells, weights.ravel())
        time = f"{duration(seconds)} ({seconds / statistics.median(times):.0f}x)"
        table.append(["smartnoise-synth MWEM", 16, 1, 0, f"{l1:.4f}", f"{worst:.4f}", time])
    print_table(["Method", "Columns", "ε", "δ", "Mean L1", "Worst cell", "Time"], table)


def run(quick):
    """`--planted`, `--real` or `--releases` runs one part."""
    CACHE.mkdir(parents=True, exist_ok=True)
    runs = 1 if quick else 5
    parts = {
        "--planted": lambda: planted_rules(runs, quick),
        "--real": lambda: real_rules(runs),
        "--releases": lambda: releases(runs, quick),
    }
    for name in [name for name in parts if name in sys.argv] or parts:
        parts[name]()
