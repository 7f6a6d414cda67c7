"""Rows that the private learners need, against the bits of the domain: a table and a plot."""

import math
from pathlib import Path

import harness
import matplotlib
from matplotlib.figure import Figure

# For each problem and method, the size needed at each number of bits.
Sizes = dict[str, dict[str, dict[int, int]]]

TITLES = {"Labels": "Thresholds, labels only"}


def measure(trials: int, all_bits: list[int]) -> Sizes:
    sizes: Sizes = {}
    output = harness.command(harness.driver("sample_complexity_bench"), trials, *all_bits)
    for line in output.splitlines():
        problem, method, bits, size = line.split(";")
        sizes.setdefault(TITLES.get(problem, problem), {}).setdefault(method, {})[int(bits)] = int(
            size
        )
    return sizes


def overtakes(flat: dict[int, int], growing: dict[int, int]) -> str:
    """Where `flat` starts to need fewer rows, read off straight lines on log scales."""
    leads = [(bits, math.log(growing[bits] / flat[bits])) for bits in flat]
    for (low, behind), (high, ahead) in zip(leads, leads[1:], strict=False):
        if behind <= 0 < ahead:
            return f"at about {low * (high / low) ** (behind / (behind - ahead)):.0f} bits"
    return "nowhere in this range"


def plot(sizes: Sizes, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure = Figure(figsize=(9, 6), layout="constrained")
    for axes, (problem, methods) in zip(figure.subplots(2, 2).flat, sizes.items(), strict=True):
        for method, needed in methods.items():
            axes.loglog(list(needed), list(needed.values()), marker="o", label=method)
            axes.set_xticks(list(needed), [str(bits) for bits in needed])
        axes.set(title=problem, xlabel="bits of the domain", ylim=(5, 1e5))
        axes.set_ylabel("labels needed" if problem in TITLES.values() else "rows needed")
        axes.minorticks_off()
        axes.legend(frameon=False, loc="upper left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def run(quick: bool) -> None:
    all_bits = [8, 64, 1024] if quick else [8, 16, 32, 64, 256, 1024, 4096]
    sizes = measure(10 if quick else 50, all_bits)
    harness.print_table(
        ["Problem", "Method", *(f"{bits} bits" for bits in all_bits)],
        [
            [problem, method, *(f"{size:,}" for size in needed.values())]
            for problem, methods in sizes.items()
            for method, needed in methods.items()
        ],
    )
    for problem in ["Thresholds", "Interior point"]:
        for rival, needed in sizes[problem].items():
            if rival.startswith("exponential"):
                place = overtakes(sizes[problem]["prefix"], needed)
                print(f"{problem}: the prefix method overtakes '{rival}' {place}.")
    path = harness.ROOT / "build" / "sample-complexity.svg"
    plot(sizes, path)
    print(f"\nThe plot is in {path.relative_to(harness.ROOT)}.")
