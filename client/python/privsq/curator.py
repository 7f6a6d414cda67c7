"""A real curator that lives as long as this process needs it."""

import os
import shutil
import subprocess
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Any

import _privsq_programs
import pandas as pd

from . import _core, _frames
from .errors import BadRequest, Error, NotEnoughBudget, PrivsqWarning
from .oracle import Oracle

_PROFILE = "local-analyst.json"

# The shell stops the server and removes the scratch folder ($0) on a line or the end of its input.
# So both go even if Python is killed.
_KEEPER = '"$@" </dev/null & exec >/dev/null 2>&1; read -r _; kill $!; wait; rm -rf -- "$0"'


def _privsqd(*words: object) -> list[str]:
    return [str(word) for word in (_privsq_programs.path("privsqd"), *words)]


def _failure(status: int, text: str) -> Error:
    return {2: BadRequest, 3: NotEnoughBudget}.get(status, Error)(text.strip())


def _run(*words: object) -> str:
    done = subprocess.run(
        _privsqd(*words), stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode != 0:
        raise _failure(done.returncode, done.stderr)
    return done.stdout + done.stderr


def _stop(keeper: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's server alone.
        keeper.communicate("\n")


def _write(frame: pd.DataFrame, path: Path) -> None:
    if frame.shape[1] == 0:
        raise BadRequest("the frame has no columns")
    columns = [_frames.column(series) for _, series in frame.items()]
    _core.write_rows(str(path), [str(name) for name in frame.columns], columns)


class LocalOracle(Oracle):
    """An oracle whose curator runs until `close()`, the end of a `with` block, or Python's exit."""

    report: str  # What the curator was told about the rows. It is exact, and so not private.

    def __init__(self, directory: Path, scratch: Path, report: str, any_table: bool) -> None:
        log = scratch / "serve.log"
        with log.open("w") as errors:
            keeper = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    _KEEPER,
                    scratch,
                    *_privsqd("serve", directory, "--listen", "127.0.0.1:0"),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,  # Ctrl-C stops a call, and not the server.
            )
        self._finalizer = weakref.finalize(self, _stop, keeper, os.getpid())
        self.report = report
        try:
            ready = next(
                (line for line in keeper.stdout or () if line.startswith("listening on ")), None
            )
            if ready is None:
                raise _failure(1, log.read_text(errors="replace"))
            super().__init__(
                _core.connect(str(directory / _PROFILE), ready.split()[2], ""), any_table=any_table
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stops the curator. A throwaway directory is removed, and a lasting one is kept."""
        self._finalizer()

    def __enter__(self) -> "LocalOracle":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def local(
    frame: pd.DataFrame | _frames.FilePath | None = None,
    epsilon: float | None = None,
    *,
    delta: float | None = None,
    schema: _frames.Schema | None = None,
    name: str | None = None,
    person: str | None = None,
    max_rows: int | None = None,
    directory: _frames.FilePath | None = None,
) -> LocalOracle:
    """Starts a real curator on a DataFrame or a file, with a lifetime budget of `epsilon`.

    Without `directory` the ledger is thrown away at the end, so the budget protects this run only:
    every new run spends more of the same people's privacy, and nothing adds it up. With one, the
    ledger and the table last, and later calls serve them as they are.

    Without `schema`, one is drafted privately from part of the budget. Dtypes and categories are
    not trusted as public, though the columns' names are. If one person may have several rows, name
    the `person` column and the `max_rows` to keep of each. Without `name`, FROM may say anything.
    """
    scratch = Path(tempfile.mkdtemp(prefix="privsq-"))
    home = scratch / "curator" if directory is None else Path(directory).expanduser().absolute()
    try:
        stored = (home / _PROFILE).exists()
        flags: dict[str, Any] = {
            "epsilon": epsilon,
            "delta": delta,
            "name": name or "data",
            "person": person,
            "max-rows": max_rows,
        }
        report = "" if stored else _create(home, scratch, frame, schema, flags)
        oracle = LocalOracle(home, scratch, report, any_table=name is None)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    facts = oracle._handle.facts()
    if stored and any(flags[key] not in (None, facts[key]) for key in ("epsilon", "delta")):
        oracle.close()
        raise BadRequest(
            f"{home} has a lifetime budget of epsilon {facts['epsilon']:g} "
            f"and delta {facts['delta']:g}, which cannot change"
        )
    if stored and frame is not None:
        message = f"serving the rows stored in {home}, not these; `privsqd reload` replaces them"
        warnings.warn(message, PrivsqWarning, stacklevel=2)
    if directory is None:
        message = "this ledger is thrown away, so it protects this run only; directory= keeps it"
        warnings.warn(message, PrivsqWarning, stacklevel=2)
    return oracle


def _create(
    home: Path, scratch: Path, data: Any, schema: _frames.Schema | None, flags: dict[str, Any]
) -> str:
    if data is None or flags["epsilon"] is None:
        raise BadRequest("a new curator needs its rows and its lifetime epsilon=")
    words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    rows = scratch / "rows.csv"
    if isinstance(data, str | os.PathLike):
        words += ["--data", os.path.abspath(os.path.expanduser(data))]
    else:
        _write(pd.DataFrame(data), rows)
        words += [
            "--data",
            str(rows),
            "--header",
            "--skip=0",
            "--delimiter=comma",
            "--decimal=point",
        ]
    if schema is not None:
        (scratch / "schema.json").write_text(_frames.schema_text(schema), encoding="utf-8")
        words += ["--schema", str(scratch / "schema.json")]
    report = _run("init", home, *words)
    rows.unlink(missing_ok=True)
    _run("grant", home, "local", "--share", 1, "--out", home / _PROFILE)
    return report
