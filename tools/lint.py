"""Runs the formatters' checks and the linters on the given files, or on all of them.

clang-tidy is slow, so a clean result is remembered by the content of the file, of the project's
headers that it reaches, and of the settings.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLEAN = Path(os.environ["PRIVSQ_CACHE"]) / "tidy"
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def project_files(names: list[str]) -> list[Path]:
    found: list[Path] = []
    for top in [ROOT / name for name in names] or ROOT.iterdir():
        if names or not top.name.startswith((".", "build", "dist")):
            found += top.rglob("*") if top.is_dir() else [top]
    return sorted(path.relative_to(ROOT) for path in found if path.is_file())


@cache
def includes(path: Path) -> list[Path]:
    names = INCLUDE.findall((ROOT / path).read_text())
    paths = [Path(re.sub(r"^(privsq/v1/\w+).*", r"proto/\1.proto", name)) for name in names]
    return [path for path in paths if (ROOT / path).is_file()]


def reached(path: Path) -> list[Path]:
    seen, waiting = {path}, [path]
    while waiting:
        fresh = set(includes(waiting.pop())) - seen
        seen |= fresh
        waiting += fresh
    return sorted(seen)


def compiler_flags() -> dict[Path, list[str]]:
    """Each source's flags, without the precompiled header, which hides missing includes."""
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        command = re.sub(r" (-include \S*cmake_pch\S*|-o \S+|-c \S+)", "", entry["command"])
        flags[Path(os.path.relpath(entry["file"], ROOT))] = shlex.split(command)[1:]
    return flags


def tidy(path: Path, flags: list[str], settings: str) -> bool:
    digest = hashlib.sha256(f"{settings} {path} {flags}".replace(str(ROOT), "").encode())
    for source in reached(path):
        digest.update((ROOT / source).read_bytes())
    stamp = CLEAN / digest.hexdigest()
    if stamp.exists():
        return True
    for_clang = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    command = ["clang-tidy", "--quiet", str(path), "--", *flags, *for_clang]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def tidy_all(sources: list[Path]) -> bool:
    CLEAN.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output(["clang-tidy", "--version"], text=True).splitlines()[:2]
    config = f"{settings} {(ROOT / '.clang-tidy').read_text()}"
    flags = compiler_flags()
    # The examples are built by projects of their own, against the installed headers.
    plain = ["-std=c++20", f"-I{ROOT}"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda path: tidy(path, flags.get(path, plain), config), sources)))


def passes(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *map(str, files)], check=False).returncode == 0


def main() -> int:
    os.chdir(ROOT)
    files = project_files(sys.argv[1:])
    cpp = [path for path in files if path.suffix in (".h", ".cc")]
    python = [path for path in files if path.suffix in (".py", ".pyi", ".ipynb")]
    typed = [path for path in python if path.parts[0] != "tests" and path.suffix != ".ipynb"]
    results = {
        "clang-format": passes(["clang-format", "--dry-run", "--Werror"], cpp),
        "ruff format": passes(["ruff", "format", "--check", "--quiet"], python),
        "ruff check": passes(["ruff", "check", "--quiet"], python),
        "mypy": passes(["mypy", "--no-error-summary"], typed),
        "clang-tidy": tidy_all([path for path in cpp if path.suffix == ".cc"]),
    }
    for name, passed in results.items():
        print(f"{name}: {'clean' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
