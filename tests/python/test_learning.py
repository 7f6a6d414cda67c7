import pickle
import sys

import numpy as np
import pandas as pd
import privsq
import pytest
import sklearn.base
import sklearn.metrics
from privsq import col

CLASSIFIERS = [
    privsq.BoostedClassifier,
    privsq.LogisticRegression,
    privsq.ConjunctionClassifier,
    privsq.DisjunctionClassifier,
    privsq.ParityClassifier,
    privsq.StumpClassifier,
    privsq.DecisionListClassifier,
    privsq.ThresholdClassifier,
]


@pytest.fixture(scope="module")
def boosted(oracle):
    return privsq.BoostedClassifier(epsilon=2).fit(oracle, label=col("rich"))


def best_cut(oracle, label, allowance):
    rules = [col("age") >= age for age in range(18, 82, 4)]
    rules += [~rule for rule in rules]
    agreement = oracle.query([rule == label for rule in rules], allowance=allowance.part(1))
    return rules[agreement["value"].argmax()]


def test_every_learner_has_an_estimator():
    kinds = [*CLASSIFIERS, privsq.PointClassifier, privsq.LinearRegression]
    assert {kind._learner for kind in kinds} == set(privsq._core.learner_names())


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classifiers_learn(kind, oracle, people):
    model = kind(epsilon=2, features=["age"])
    assert model.quote(oracle, "rich").cost.epsilon == pytest.approx(2)
    assert model.fit(oracle, "rich").score(people, people["rich"]) > 0.85
    assert model.receipt_.cost.epsilon <= 2 + 1e-9


def test_the_point_learner_finds_its_value():
    frame = pd.DataFrame({"key": np.arange(9000) % 3 * 10**12})
    frame["hit"] = frame["key"] == 10**12
    schema = {"fields": [{"name": "key", "type": "integer"}, {"name": "hit", "type": "boolean"}]}
    with privsq.local(frame, epsilon=5, schema=schema) as oracle:
        model = privsq.PointClassifier(epsilon=2).fit(oracle, "hit")
    assert model.score(frame, frame["hit"]) == 1


def test_regression_and_several_classes(oracle, people):
    line = privsq.LinearRegression(epsilon=5, features=["age"]).fit(oracle, "weight")
    assert line.coefficients_.loc["age", "value"] == pytest.approx(0.5, abs=0.05)
    assert line.score(people.dropna(), people.dropna()["weight"]) > 0.9
    assert line.evaluate(oracle, epsilon=20)["rmse"][0] < 5
    assert len(line.plot().axes) == 1
    jobs = privsq.BoostedClassifier(epsilon=1, features=["sex"]).fit(oracle, "job")
    assert list(jobs.classes_) == ["<b>", "$x^$", "Farm"]
    assert jobs.predict_proba(people).sum(axis=1) == pytest.approx(1)
    jobs.plot().canvas.draw()


def test_follows_scikit_learn(boosted, people):
    copy = sklearn.base.clone(boosted).set_params(epsilon=3)
    assert repr(copy) == "BoostedClassifier(epsilon=3)"
    assert sklearn.base.is_classifier(copy)
    with pytest.raises(privsq.NotFitted):
        copy.predict(people)
    assert sklearn.metrics.get_scorer("roc_auc")(boosted, people, people["rich"]) > 0.9
    assert list(boosted.classes_) == [False, True]
    assert "age" in boosted.effects_ and len(boosted.plot().axes) >= len(boosted.effects_)


def test_a_model_survives_saving_and_pickling(boosted, people, tmp_path):
    boosted.save(tmp_path / "model.json")
    for copy in (privsq.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(boosted))):
        assert type(copy) is privsq.BoostedClassifier
        assert (copy.predict_proba(people) == boosted.predict_proba(people)).all()


def test_predictions_do_not_depend_on_dtypes(boosted, people):
    rows = people.head(500)
    expected = boosted.predict_proba(rows)
    for other in (
        rows.convert_dtypes(),
        rows.astype(object),
        rows.astype("category"),
        rows.astype({"age": float}).iloc[:, ::-1].set_axis(rows.index[::-1]),
        rows.assign(sex=" " + rows["sex"].str.upper(), seen=rows["seen"].dt.strftime("%Y-%m-%d")),
    ):
        assert (boosted.predict_proba(other) == expected).all()
    assert (boosted.predict(rows.assign(age=500)) == boosted.predict(rows.assign(age=81))).all()
    assert boosted.predict_proba(rows.head(0)).shape == (0, 2)
    with pytest.warns(privsq.PrivsqWarning, match="Pilot"):
        boosted.predict(rows.assign(job="Pilot"))
    with pytest.raises(privsq.BadRequest, match="row 0 has no value"):
        boosted.predict(rows.assign(age=None))
    with pytest.raises(privsq.BadRequest, match="lacks them: .'age'"):
        boosted.predict(rows.drop(columns="age"))


def test_predicting_makes_no_python_call_for_a_row(boosted, people):
    def calls(frame):
        events = []
        sys.setprofile(lambda *event: events.append(1))
        try:
            boosted.predict_proba(frame)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(pd.concat([people] * 10)) < calls(people) + 2000


def test_an_exception_in_a_run_comes_out_and_returns_the_unspent_budget(oracle):
    def stop(done, stage):
        if done > 0:
            raise KeyboardInterrupt

    before = oracle.budget().spent.rho
    with pytest.raises(KeyboardInterrupt):
        privsq.BoostedClassifier(rho=1).fit(oracle, "rich", progress=stop)
    assert oracle.budget().spent.rho - before < 0.9
    assert oracle.history(1)["state"][0] == "closed"


def test_your_own_learner_is_an_estimator(oracle, people):
    model = privsq.CustomClassifier(learner=best_cut, epsilon=2).fit(oracle, "rich")
    assert model.rule_ == repr(col("age") >= 50)
    assert model.score(people, people["rich"]) > 0.9

    lent = []
    with pytest.raises(ZeroDivisionError):
        privsq.CustomClassifier(learner=lambda o, *_: lent.append(o) or 1 / 0, epsilon=1).fit(
            oracle, "rich"
        )
    with pytest.raises(privsq.BadRequest, match="lent"):
        lent[0].count(epsilon=1)


def test_your_own_learner_makes_a_release(people, schema):
    with privsq.local(people[people["age"] < 40], epsilon=20, schema=schema) as oracle:
        release = privsq.release(oracle, learner=best_cut, columns=["age"], epsilon=10)
    assert (release.sample()["age"] < 42).mean() > 0.85


@pytest.mark.parametrize("method", privsq._core.release_method_names())
def test_releases_keep_a_relation(method, oracle):
    options = {"method": method, "columns": ["age", "sex", "rich"], "way": 2, "epsilon": 5}
    assert privsq.release_quote(oracle, **options).cost.epsilon == pytest.approx(5)
    rows = privsq.release(oracle, **options).sample(5000)
    assert len(rows) == 5000
    assert (rows["rich"] == (rows["age"] >= 50)).mean() > 0.7


def test_a_release_is_free_to_sample_save_and_query(oracle, people, tmp_path):
    release = privsq.release(oracle, way=2, epsilon=2)
    spent = oracle.budget().spent
    rows = release.sample(seed=1)
    assert [rows[name].dtype.kind for name in ("age", "weight", "seen", "rich")] == list("ifMb")
    assert rows["job"].isna().mean() == pytest.approx(0.25, abs=0.03)
    release.save(tmp_path / "release.json")
    release.report(tmp_path / "report.html")
    loaded = privsq.load_release(tmp_path / "release.json")
    assert loaded.sample(seed=1).equals(rows)
    assert pickle.loads(pickle.dumps(release)).sample(seed=1).equals(rows)
    answer = loaded.sql("SELECT AVG(age), MEDIAN(age) FROM people")
    assert answer["avg"][0] == pytest.approx(people["age"].mean(), abs=1)
    assert answer["median"][0] == pytest.approx(people["age"].median(), abs=2)
    assert oracle.budget().spent == spent
