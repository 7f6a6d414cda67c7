"""The scan alone, on the batches that queries, learners and releases send."""

import harness


def run(quick: bool) -> None:
    output = harness.command(harness.driver("scan_driver"), 10 if quick else 1)
    rows = []
    for line in output.splitlines():
        work, size, statistics, wall, processor = line.split("\t")
        times = [harness.duration(float(seconds)) for seconds in (wall, processor)]
        rows.append([work, f"{int(size):,}", f"{int(statistics):,}", *times])
    harness.print_table(["Work", "Rows", "Statistics", "Time", "Processor time"], rows)
