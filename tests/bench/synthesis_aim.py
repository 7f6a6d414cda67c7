"""Runs AIM (McKenna et al., 2022) from the dpmm package, and keeps its slow results on disk."""

import time
import uuid
from dataclasses import dataclass

import harness
import numpy as np
from dpmm.models.aim import AIM
from synthesis_tables import CodedTable

CACHE = harness.CACHE.parent / "aim"
STEPS_A_ROUND = 100
FINAL_STEPS = 1000


@dataclass(frozen=True)
class Run:
    codes: np.ndarray
    seconds: float
    cpu_seconds: float


def cached_runs(case: str) -> list[Run]:
    files = [np.load(path) for path in sorted((CACHE / case).glob("*.npz"))]
    return [Run(f["codes"].astype(np.int64), float(f["seconds"]), float(f["cpu"])) for f in files]


def add_run(case: str, table: CodedTable, rho: float, way: int) -> None:
    """Runs AIM once on the workload of all `way`-column tables of at most 10,000 cells."""
    frame = table.frame()
    start, cpu_start = time.perf_counter(), time.process_time()
    domain = {column.name: column.size for column in table.columns}
    aim = AIM(n_iters=STEPS_A_ROUND, degree=way, domain=domain, n_jobs=1)
    aim.rho = rho
    aim.fit(frame, marginals_only=True)
    # dpmm would end with a short fit from a cold start. A long warm one has less error.
    aim.engine.iters = FINAL_STEPS
    rows = aim.engine.estimate(aim.measures).synthetic_data().df
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    (CACHE / case).mkdir(parents=True, exist_ok=True)
    codes = rows[frame.columns].to_numpy(np.int16)
    np.savez_compressed(CACHE / case / uuid.uuid4().hex, codes=codes, seconds=seconds, cpu=cpu)
