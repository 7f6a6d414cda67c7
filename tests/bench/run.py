"""Runs one benchmark suite: `./run bench SUITE [--quick]`. A suite may read more flags."""

import importlib
import sys

if __name__ == "__main__":
    print(f"\n# {sys.argv[1]}\n", flush=True)
    importlib.import_module(sys.argv[1]).run("--quick" in sys.argv[2:])
