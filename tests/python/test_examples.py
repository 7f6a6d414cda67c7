import ast
import json
import re
import shutil
import subprocess
from pathlib import Path

import privsq
import pytest

ROOT = Path(__file__).resolve().parents[2]


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_notebook_runs_and_displays():
    names = {}
    pages = []
    for cell in json.loads((ROOT / "examples/tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            *statements, last = ast.parse("".join(cell["source"])).body
            exec(compile(ast.Module(statements, []), "tour", "exec"), names)
            shown = eval(compile(ast.Expression(last.value), "tour", "eval"), names)
            pages.append(getattr(shown, "_repr_html_", shown.__repr__)())
    assert "avg_low" in pages[1]
    assert names["model"].score(names["people"], names["people"]["owns_home"]) > 0.7


def test_a_separate_project_links_the_installed_client(served, tmp_path):
    output(
        "cmake",
        "--install",
        ROOT / "build",
        "--component",
        "development",
        "--prefix",
        tmp_path / "prefix",
    )
    source = shutil.copytree(ROOT / "examples/own_learner", tmp_path / "source")
    output(
        "cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    )
    output("cmake", "--build", tmp_path / "build")
    printed = output(tmp_path / "build/own_learner", served.profile, "rich", "age")
    assert float(printed.split("accuracy: ")[1]) > 0.75


@pytest.mark.skipif(shutil.which("grpcurl") is None, reason="grpcurl is not on PATH")
def test_the_grpcurl_calls_are_answered_and_charged_once(served):
    printed = output(ROOT / "examples/grpcurl/calls.sh", served.profile, "people")
    _, _, quote, first, again = re.split(r"^# \w+$", printed, flags=re.MULTILINE)
    assert "values" not in quote
    assert len(json.loads(first)["answers"][0]["values"]) == 2
    assert json.loads(again)["answers"] == json.loads(first)["answers"]
    assert privsq.connect(served.profile).budget().spent.epsilon == pytest.approx(0.1)


def test_the_package_and_the_programs_have_one_version():
    assert f'version = "{privsq.__version__}"' in (ROOT / "pyproject.toml").read_text()
    assert output(ROOT / "build/bin/privsq", "--version").split() == ["privsq", privsq.__version__]
