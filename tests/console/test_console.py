"""The console, metrics and logs of a real server. The page is driven in headless Chromium."""

import http.client
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"
MARKER = "only-in-the-rows"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
COUNT = "SELECT COUNT(*) FROM people WHERE age > 40"
SCHEMA = [
    {"name": "age", "type": "integer", "constraints": {"minimum": 0, "maximum": 99}},
    {"name": "team", "type": "string", "constraints": {"enum": ["red", "<i>blue</i>"]}},
    {"name": "note", "type": "string"},
]


def run(program, *words, check=True):
    command = [BIN / program, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=check, timeout=60)


class Server:
    def __init__(self, folder):
        self.folder, self.directory, self.log = folder, folder / "curator", folder / "log"
        data, schema = folder / "people.csv", folder / "schema.json"
        data.write_text(
            "age,team,note\n" + "".join(f"{i % 90},red,{MARKER}\n" for i in range(9000))
        )
        schema.write_text(json.dumps({"fields": SCHEMA}))
        flags = ["--data", data, "--schema", schema, "--no-draft", "--epsilon", 3]
        run("privsqd", "init", self.directory, *flags)
        serve = ["serve", self.directory, "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "privsqd", *serve], stdout=subprocess.PIPE, stderr=log, text=True
            )
        _, self.url, self.metrics = (self.process.stdout.readline().split()[-1] for _ in range(3))
        self.origin, secret = self.url.split("/#")
        self.secret = {"Authorization": f"Bearer {secret}"}
        profile = folder / "alice.json"
        run("privsqd", "grant", self.directory, "alice", "--share", 0.25, "--out", profile)

    def query(self, sql, analyst="alice"):
        flags = ["--epsilon", 0.2, "--profile", self.folder / f"{analyst}.json"]
        return run("privsq", "query", sql, *flags, check=False)

    def grants(self):
        status = json.loads(run("privsqd", "status", self.directory, "--json").stdout)
        return {grant["analyst"]: grant for grant in status["datasets"][0]["grants"]}

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        assert self.process.wait(timeout=30) == 0


def fetch(url, headers=None, form=None):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    connection.request("POST" if form else "GET", f"{parts.path}?{parts.query}", form, headers)
    with connection.getresponse() as response:
        reply = response.status, response.read().decode()
    connection.close()
    return reply


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    expect.set_options(timeout=30_000)
    with browser.new_page() as page:
        yield page


def test_shows_the_ledger_and_keeps_text_as_text(server, page):
    assert server.query(f"SELECT COUNT(*) FROM people WHERE note = '{MARKUP}'").returncode == 0
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.goto(server.url)

    expect(page.locator("#history")).to_contain_text(MARKUP)
    expect(page.locator("#schema")).to_contain_text("<i>blue</i>")
    expect(page.locator("#history img, #history b, #schema i")).to_have_count(0)
    expect(page.locator("#figures")).to_contain_text("ε = 3")
    expect(page.locator("#meaning")).to_contain_text("at most 95.3% of the time")
    expect(page.locator("#meaning")).to_contain_text("separate counts, each within 1%")
    expect(page.locator("#grants")).to_contain_text("25%")
    expect(page.locator("#chart path.line")).to_be_visible()
    page.select_option("#whose", "")
    expect(page.locator("#history")).to_contain_text("25% of the cap to alice")
    assert MARKER not in page.content()
    assert page.url == server.origin + "/"
    assert [url for url in requests if not url.startswith(server.origin + "/")] == []
    assert complaints == []


def test_grants_and_revokes(server, page):
    page.goto(server.url)
    page.fill("[name=analyst]", "../bob")
    page.click("#grant button")
    expect(page.locator("#grant-result")).to_contain_text("cannot name an analyst")

    page.fill("[name=analyst]", "bob")
    page.fill("[name=percent]", "12.5")
    with page.expect_download() as download:
        page.click("#grant button")
    download.value.save_as(server.folder / "bob.json")
    assert server.grants()["bob"]["granted"]["share"] == pytest.approx(0.125)
    assert server.query(COUNT, "bob").returncode == 0

    page.on("dialog", lambda dialog: dialog.accept())
    row = page.locator("#grants tr", has_text="bob")
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("revoked")
    assert "revoked" in server.query(COUNT, "bob").stderr


def test_shows_nothing_without_the_secret(server, page):
    page.goto(server.origin)
    expect(page.locator("#problem")).to_contain_text("privsqd serve")
    expect(page.locator("main")).to_be_hidden()
    for path in ["/api/status", "/api/history?dataset=people", "/metrics"]:
        assert fetch(server.origin + path, {"Authorization": "Bearer " + "0" * 32})[0] == 401
        assert fetch(server.origin + path, server.secret)[0] == 200


def test_refuses_other_sites_even_with_the_secret(server):
    url, form = server.origin + "/api/revoke", "analyst=alice&dataset=people"
    for header in [
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "site.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert fetch(url, server.secret | header, form)[0] == 403
    assert not server.grants()["alice"]["revoked"]
    assert fetch(url, server.secret | {"Origin": server.origin}, form)[0] == 200
    assert server.grants()["alice"]["revoked"]


def test_listens_on_loopback_alone(server):
    server.stop()
    flags = ["--listen", "127.0.0.1:0", "--console", "0.0.0.0:0"]
    refused = run("privsqd", "serve", server.directory, *flags, check=False)
    assert refused.returncode == 2
    assert "loopback" in refused.stderr


def test_metrics_logs_and_audit_agree_and_hold_no_rows(server):
    for sql in [COUNT, COUNT, "SELECT AVG(age) FROM people"]:
        assert server.query(sql).returncode == 0
    metrics = fetch(server.metrics)[1]
    samples = dict(line.rsplit(" ", 1) for line in metrics.splitlines() if line[0] != "#")
    server.stop()
    log = server.log.read_text()
    audit = run("privsqd", "audit", server.directory).stdout

    spent = server.grants()["alice"]["spent"]
    events = [json.loads(line) for line in log.splitlines()]
    lines = [json.loads(line) for line in audit.splitlines()]
    assert samples['privsq_requests_total{analyst="alice",call="query",outcome="answered"}'] == "2"
    measured = float(samples['privsq_grant_spent{dataset="people",analyst="alice"}'])
    assert measured == pytest.approx(spent["rho"])
    assert sum(event.get("loss", 0) for event in events) == pytest.approx(spent["rho"])
    charges = [line["charged"]["units"][0] for line in lines if line["analyst"] == "alice"]
    assert sum(charges) == spent["units"][0] > 0
    assert MARKER not in metrics + log + audit
    assert server.url.split("#")[1] not in log
