"""The image and the Compose demo. Run by `./run test deploy`."""

import json

import pytest
from engines import ANALYSTS, Buildah, Docker, configuration, docker_runs


@pytest.fixture(scope="module")
def engine():
    chosen = Docker if docker_runs() else Buildah
    print(f"Testing with {chosen.__name__}")
    chosen.build()
    return chosen


@pytest.fixture
def stack(engine, tmp_path):
    running = engine(tmp_path)
    yield running
    running.remove()


def spent(stack):
    status = stack.execute("curator", "privsqd", "status", "/var/lib/privsq/curator", "--json")
    return json.loads(status[status.index("{") :])["datasets"][0]["spent"]["rho"]


def test_an_analyst_mounts_only_their_own_profile():
    services = configuration({"PRIVSQ_DATA": __file__})["services"]
    for name in ANALYSTS:
        assert [(m["source"], m["read_only"]) for m in services[name]["volumes"]] == [(name, True)]
    assert not any("ports" in service for service in services.values())


def test_the_demo_runs_and_a_second_up_keeps_the_ledger(stack):
    first = stack.up({})
    assert "Postgraduate" in first["alice"] and "logistic model" in first["alice"]
    assert "age,sex,region" in first["bob"] and "budget" in first["bob"].lower()
    before = spent(stack)

    second = stack.up({})
    assert "age,sex,region" not in second["bob"]  # His budget ended in the first run.
    assert spent(stack) > before
    assert stack.execute("alice", "id", "-u").split()[-1] == "7373"
    assert (
        stack.execute("alice", "find", "/var/lib/privsq", "/profiles", "-type", "f").count("/") == 0
    )


def test_ones_own_file_is_one_setting(stack, tmp_path):
    file = tmp_path / "visits.csv"
    file.write_text("ward,days\n" + "".join(f"{'AB'[i % 2]},{i % 17}\n" for i in range(20_000)))
    file.chmod(0o644)
    printed = stack.up({"PRIVSQ_DATA": str(file)})
    assert "visits" in printed["alice"] and "ward,days" in printed["bob"]
