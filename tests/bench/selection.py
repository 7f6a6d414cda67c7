"""Select, Quantile, Frequent and views: their time, and whether it shows what the rows hold."""

import harness


def run(quick: bool) -> None:
    for rows in [10_000] if quick else [10_000, 1_000_000]:
        table = []
        for line in harness.command(harness.driver("selection_bench"), rows).splitlines():
            case, *seconds = line.split(";")
            table.append([case, *(harness.duration(float(one)) for one in seconds)])
        harness.print_table([f"{rows:,} rows", "All alike", "All different"], table)
