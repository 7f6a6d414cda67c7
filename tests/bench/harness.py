"""What the benchmark suites share: a real server, timing and tables."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
# Outside the checkout: for generated inputs and slow peers' results.
CACHE = Path(os.environ.get("PRIVSQ_CACHE", Path.home() / ".cache" / "privsq")) / "bench-data"


def shared_data(name):
    """A public table in ../shared/data, or None after saying that its part is skipped."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        print(f"Skipped: {name} is not in ../shared/data.")
        return None
    return path


def command(*words, **options):
    """Runs a program and returns its output. A failure raises, with what it printed."""
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(
            f"{words[0]} exited with {done.returncode}: {done.stderr or done.stdout}"
        )
    return done.stdout


def driver(target):
    """Builds a C++ driver and returns its path."""
    command("cmake", "--build", ROOT / "build", "--target", target)
    return BIN / target


class Server:
    """`with Server("--data", path, "--epsilon", 3) as server:` serves it, with all granted."""

    def __init__(self, *init_flags):
        self.init_flags = init_flags

    def __enter__(self):
        # Not in /tmp, which may be in memory, where the ledger's syncs would be free.
        CACHE.mkdir(parents=True, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory(dir=CACHE)
        self.scratch = Path(self._folder.name)
        self.directory = self.scratch / "curator"
        self.profile = self.scratch / "analyst.json"
        privsqd = BIN / "privsqd"
        command(privsqd, "init", self.directory, *self.init_flags)
        command(privsqd, "grant", self.directory, "analyst", "--share", 1, "--out", self.profile)
        log = self.scratch / "serve.log"
        with log.open("w") as errors:
            serve = [privsqd, "serve", self.directory, "--listen", "127.0.0.1:0"]
            self.process = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=errors, text=True)
        for line in self.process.stdout:
            if line.startswith("listening on "):
                self.address = line.split()[2]
                break
        else:
            raise RuntimeError(f"privsqd did not start: {log.read_text()}")
        profile = json.loads(self.profile.read_text())
        self.profile.write_text(json.dumps(profile | {"server": self.address}))
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait()
        self._folder.cleanup()

    def privsq(self, *words):
        """Runs the analyst's command and returns its output."""
        return command(
            BIN / "privsq", *words, env=os.environ | {"PRIVSQ_PROFILE": str(self.profile)}
        )

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def timed(work):
    """The seconds that `work()` takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_seconds(work, runs=5):
    """The median time of `work()`, after one run to warm up."""
    work()
    return statistics.median(timed(work)[0] for _ in range(runs))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_table(header, rows):
    """Prints aligned Markdown, as the docs hold it."""
    lines = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(len(line[i]) for line in lines) for i in range(len(header))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(c.ljust(w) for c, w in zip(line, widths, strict=True)) + " |")
    print(flush=True)
