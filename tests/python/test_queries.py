import ast
import datetime
import os
import signal
import threading
import time
from importlib import resources

import numpy as np
import pandas as pd
import privsq
import pytest
from privsq import col

SURE = {"confidence": 1 - 1e-7}


def covers(frame, name, truth):
    low, high = ("low", "high") if name == "value" else (f"{name}_low", f"{name}_high")
    return bool(((frame[low] <= np.asarray(truth)) & (np.asarray(truth) <= frame[high])).all())


def test_sql_gives_a_frame_with_intervals_and_a_rerun_is_free(oracle, people):
    sql = "SELECT sex, AVG(age), COUNT(*) AS n FROM people GROUP BY sex"
    before = oracle.budget().spent
    quote = oracle.sql(sql, tolerance=0.01, quote=True, **SURE)
    first = oracle.sql(sql, tolerance=0.01, **SURE)
    assert isinstance(first, pd.DataFrame)
    assert list(first) == ["sex", "avg", "avg_low", "avg_high", "n", "n_low", "n_high"]
    assert covers(first, "avg", people.groupby("sex")["age"].mean())
    assert first.receipt.cost == quote.cost
    again = oracle.sql(sql, tolerance=0.01, **SURE)
    assert again.equals(first) and again.receipt.replayed
    assert oracle.budget().spent.rho - before.rho == pytest.approx(quote.cost.rho)
    assert oracle.history(1)["rho"].tolist() == [quote.cost.rho]
    assert not oracle.sql(sql, tolerance=0.01, fresh=True, **SURE).equals(first)


def test_expressions_mean_what_pandas_means(people, schema):
    exact = privsq.public(people, schema)
    age, female = people["age"], people["sex"] == "Female"
    cases = [
        ((col("age") > 40) & (col("sex") == "Female"), (age > 40) & female),
        (~(col("age") <= np.int64(30)) | col("rich"), (age > 30) | people["rich"]),
        (np.float64(30.5) < col("age"), age > 30.5),
        (col("rich") ^ (col("age") >= 50), people["rich"] ^ (age >= 50)),
        (col("job").isin({"Farm"}), people["job"] == "Farm"),
        (col("weight").isna(), people["weight"].isna()),
        (col("seen") >= datetime.date(2022, 1, 1), people["seen"].dt.year == 2022),
        (col("seen").month == 3, people["seen"].dt.month == 3),
        (
            col("seen").between(pd.Timestamp("2021-01-01"), "2021-01-31"),
            people["seen"] < "2021-02-01",
        ),
        ((100 - col("age")) // 10, (100 - age) // 10),
        (privsq.when(col("rich"), col("age").clip(0, 60), 0), age.clip(0, 60) * people["rich"]),
        ("age % 2 = 1", age % 2 == 1),
    ]
    shares = exact.query([expr for expr, _ in cases])
    assert shares["value"].tolist() == pytest.approx([series.mean() for _, series in cases])


def test_query_gives_shares_within_the_tolerance(oracle, people):
    shares = oracle.query({"old": col("age") > 40, "rich": "rich"}, tolerance=0.01, **SURE)
    assert list(shares.index) == ["old", "rich"]
    assert covers(shares, "value", [(people["age"] > 40).mean(), people["rich"].mean()])
    assert ((shares["high"] - shares["low"]) <= 0.02 + 1e-12).all()
    assert oracle.select([col("age") < 20, col("age") > 20], epsilon=1) == 1


def test_summaries_keep_their_types(oracle, people):
    aggregates = {"seen": col("seen").median(), "n": privsq.count().where(col("rich"))}
    table = oracle.summarize(aggregates, by=col("age").bins([50]), epsilon=2, **SURE)
    assert table["age"].tolist() == ["< 50", ">= 50"]
    assert table["seen"].dtype.kind == "M" and table["n"].dtype.kind == "i"
    assert covers(table, "n", people.groupby(people["age"] >= 50)["rich"].sum())
    years = oracle.count(col("seen").year, epsilon=1)
    assert years.iloc[:, 0].tolist() == [2021, 2022, pd.NA]


def test_a_batch_and_describe_have_one_receipt(oracle, people):
    batch = oracle.sql("SELECT COUNT(job); SELECT SUM(age)", epsilon=0.5)
    assert [list(table)[0] for table in batch] == ["count", "sum"]
    assert batch.receipt.cost.epsilon == pytest.approx(0.5)
    overview, values = oracle.describe(["age", "job", "seen"], epsilon=2, **SURE)
    assert covers(overview[:1], "mean", people["age"].mean())
    assert values["value"].tolist() == ["<b>", "$x^$", "Farm"]


def test_text_stays_text_in_notebooks_and_plots(oracle):
    jobs = oracle.count("job", epsilon=0.5)
    for shown in (jobs, oracle, oracle.describe("job", epsilon=0.5)):
        assert "&lt;b&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_()
    ax = jobs.sort_values("count").plot()
    ax.figure.canvas.draw()
    assert len(ax.patches) == 4 and len(ax.collections) == 1
    assert len(oracle.count(["job", "sex"], epsilon=0.5).plot().get_legend().get_texts()) == 2
    assert len(oracle.cdf("age", epsilon=0.5).plot().lines[0].get_xdata()) == 64
    assert len(jobs.plot.bar(y="count").patches) == 4


def test_errors_are_specific_and_free(oracle):
    before = oracle.budget()
    with pytest.raises(privsq.BadRequest, match="no column"):
        oracle.query([col("agee") > 1], epsilon=1)
    with pytest.raises(privsq.BadRequest, match="exactly one"):
        oracle.count()
    with pytest.raises(TypeError, match="epsilom"):
        oracle.count(epsilom=1)
    with pytest.raises(privsq.NotEnoughBudget):
        oracle.count("sex", epsilon=5000)
    with pytest.raises(TypeError, match="parentheses"):
        col("age") > 40 and col("rich")
    with pytest.raises(TypeError, match="not a list"):
        oracle.query(col("age") == [1], epsilon=1)
    assert not oracle.count("sex", epsilon=5000, quote=True).affordable
    assert oracle.budget() == before


def test_connects_by_profile_and_names_what_went_wrong(served, monkeypatch):
    monkeypatch.setenv("PRIVSQ_PROFILE", str(served.profile))
    oracle = privsq.connect()
    assert oracle.name == "people"
    served.privsqd("revoke", "alice")
    with pytest.raises(privsq.AccessDenied):
        oracle.count("sex", epsilon=0.1, fresh=True)
    served.stop()
    with pytest.raises(privsq.Unavailable):
        privsq.connect()


def test_a_waiting_call_frees_the_gil_and_obeys_ctrl_c(served):
    oracle = privsq.connect(served.profile)
    # A background job starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    served.process.send_signal(signal.SIGSTOP)
    # This thread can run only if the call below has let go of the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        oracle.count("sex", epsilon=0.1)
    assert time.monotonic() - start < 10
    served.process.send_signal(signal.SIGCONT)
    assert len(oracle.count("sex", epsilon=0.1)) == 2


def test_the_stubs_name_what_the_module_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(body):
        return public(getattr(node, "name", "_") for node in body)

    stubs = ast.parse(resources.files("privsq").joinpath("_core.pyi").read_text()).body
    assert declared(stubs) == public(vars(privsq._core))
    for node in stubs:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == public(vars(getattr(privsq._core, node.name)))
